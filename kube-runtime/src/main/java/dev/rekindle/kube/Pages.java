package dev.rekindle.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Json;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.net.URLEncoder;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads a list a page at a time, and keeps no page for longer than it takes to hand it over. */
final class Pages {
    private static final String LIMIT = "&limit=250";

    private final Channel transport;

    Pages(Channel transport) {
        this.transport = transport;
    }

    static boolean isPage(String path) {
        return path.contains(LIMIT);
    }

    /**
     * Hands over every item, and gives the resource version of the list. Only one item at a time is in memory as a
     * tree.
     */
    @CheckReturnValue
    Uni<String> all(String list, Consumer<JsonNode> onItem) {
        // This is a loop because a chain of Unis would keep every page in memory until the last page.
        return Uni.createFrom()
                .item(() -> new AtomicReference<>(""))
                .chain(token -> Multi.createBy()
                        .repeating()
                        .uni(() -> page(list, requireNonNull(token.get()), onItem)
                                .invoke(metadata -> token.set(nextToken(metadata))))
                        .whilst(metadata -> !nextToken(metadata).isEmpty())
                        .collect()
                        .last())
                .map(metadata -> metadata.path("resourceVersion").asString(""));
    }

    private Uni<JsonNode> page(String list, String token, Consumer<JsonNode> onItem) {
        return transport
                .send("GET", list + LIMIT + "&continue=" + URLEncoder.encode(token, UTF_8), null)
                .map(text -> parse(text, onItem));
    }

    private static String nextToken(JsonNode metadata) {
        return metadata.path("continue").asString("");
    }

    /** Hands over the page's items, and gives the page's own metadata. */
    private static JsonNode parse(String text, Consumer<JsonNode> onItem) {
        ObjectNode rest = Json.MAPPER.createObjectNode();
        try (JsonParser parser = Json.MAPPER.createParser(text)) {
            parser.nextToken();
            for (String field = parser.nextName(); field != null; field = parser.nextName()) {
                if (parser.nextToken() == JsonToken.START_ARRAY && field.equals("items")) {
                    while (parser.nextToken() != JsonToken.END_ARRAY) {
                        ObjectNode item = parser.readValueAsTree();
                        item.withObjectProperty("metadata").remove("managedFields");
                        onItem.accept(item);
                    }
                } else {
                    rest.set(field, parser.<JsonNode>readValueAsTree());
                }
            }
        }
        // An answer that is no list must not pass for an empty one.
        return rest.required("metadata");
    }
}
