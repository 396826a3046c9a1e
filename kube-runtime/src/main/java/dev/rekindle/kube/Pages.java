package dev.rekindle.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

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

    /** Only one item is in memory as a tree at a time. Gives the resource version. */
    @CheckReturnValue
    Uni<String> all(String list, Consumer<JsonNode> onItem) {
        // A loop, since a chain would keep every page until the last.
        return Uni.createFrom()
                .item(() -> new AtomicReference<>(""))
                .chain(token -> Multi.createBy()
                        .repeating()
                        .uni(() -> transport
                                .send("GET", list + LIMIT + "&continue=" + URLEncoder.encode(token.get(), UTF_8), null)
                                .map(text -> parse(text, onItem))
                                .invoke(metadata ->
                                        token.set(metadata.path("continue").asString(""))))
                        .whilst(metadata ->
                                !metadata.path("continue").asString("").isEmpty())
                        .collect()
                        .last())
                .map(metadata -> metadata.path("resourceVersion").asString(""));
    }

    /** Gives the page's own metadata. */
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
