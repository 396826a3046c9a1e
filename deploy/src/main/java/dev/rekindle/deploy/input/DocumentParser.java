package dev.rekindle.deploy.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.Json;
import dev.rekindle.kube.model.Text;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MappingIterator;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Parses the YAML or JSON documents of one file. It builds the trees from the parser's events itself, because the
 * library's composer limits neither depth nor the expansion of aliases, and does not read {@code yes} as kubectl
 * does.
 */
final class DocumentParser {
    static final int MAX_DEPTH = 100;
    static final int MAX_VALUES = 1_000_000;

    static final int MAX_CHARACTERS = 16 << 20;

    private static final String LIMITS =
            "the limit is %d values and %d Mi characters, nested %d deep, with aliases expanded. No manifest needs more"
                    .formatted(MAX_VALUES, MAX_CHARACTERS >> 20, MAX_DEPTH);

    /** A value and its key, or a value's two brackets, are two tokens. */
    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxTokenCount(2L * MAX_VALUES)
                            .maxNestingDepth(MAX_DEPTH)
                            .build())
                    .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .build())
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    /** An anchor's value, and how much each alias of it adds towards the limits. */
    private record Anchored(JsonNode node, int values, int characters, int depth) {}

    private final String file;
    private final Iterator<Event> events;
    private final Map<String, Anchored> anchors = new HashMap<>();
    private int values;
    private int characters;
    private int deepest;

    private DocumentParser(String file, String text) {
        this.file = file;
        this.events = new Parse(LoadSettings.builder()
                        .setCodePointLimit(Integer.MAX_VALUE)
                        .setBufferSize(1 << 20)
                        .build())
                .parseString(text)
                .iterator();
    }

    static List<JsonNode> parse(String file, byte[] bytes) {
        String text = decode(file, bytes);
        try {
            return json(file, text).orElseGet(() -> new DocumentParser(file, text).documents());
        } catch (MarkedYamlEngineException e) {
            // The parser's whole message is not passed on, because it quotes the line, which may hold a secret.
            String line = e.getProblemMark()
                    .map(mark -> ", line " + (mark.getLine() + 1) + ",")
                    .orElse("");
            throw new InputException("%s%s is not valid YAML or JSON: %s.%s"
                    .formatted(file, line, Text.shorten(e.getProblem(), 150), pasteHint(text)));
        } catch (YamlEngineException e) {
            throw new InputException(file + " holds characters that are not text. Save it as UTF-8.");
        }
    }

    /** Advice for the damage that pasting from a web page or a chat does, if the text shows any. */
    private static String pasteHint(String text) {
        if (text.stripLeading().startsWith("```")) {
            return " Remove the Markdown fence around it.";
        }
        if (text.indexOf(0xA0) >= 0) {
            return " It holds no-break spaces: replace them with plain ones.";
        }
        return text.lines().anyMatch(line -> line.strip().startsWith("//"))
                ? " If it is JSON, remove its comments."
                : "";
    }

    private static String decode(String file, byte[] bytes) {
        Charset charset = UTF_8;
        // Without a byte-order mark, UTF-16 is recognised by the zero byte in the first character.
        if (bytes.length > 1 && (bytes[0] == (byte) 0xFE || bytes[0] == 0)) {
            charset = StandardCharsets.UTF_16BE;
        } else if (bytes.length > 1 && (bytes[0] == (byte) 0xFF || bytes[1] == 0)) {
            charset = StandardCharsets.UTF_16LE;
        }
        try {
            // Concatenated files have a byte-order mark at the start of each part, and some Windows files end in
            // Ctrl-Z.
            return charset.newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString()
                    .replaceAll("(?m)^\\x{FEFF}+|\\x1A\\z", "");
        } catch (CharacterCodingException e) {
            throw new InputException(file + " is neither UTF-8 nor UTF-16. Save it as UTF-8.");
        }
    }

    /** Parses the text as JSON, if it is JSON. The YAML parser would reject tabs, and several values in a row. */
    private static Optional<List<JsonNode>> json(String file, String text) {
        if (!text.stripLeading().startsWith("{") && !text.stripLeading().startsWith("[")) {
            return Optional.empty();
        }
        try (MappingIterator<JsonNode> parsed = JSON.readerFor(JsonNode.class).readValues(text)) {
            return Optional.of(parsed.readAll());
        } catch (StreamConstraintsException tooMuch) {
            throw new InputException("%s: %s.".formatted(file, LIMITS));
        } catch (JacksonException maybeYaml) {
            return Optional.empty();
        }
    }

    private List<JsonNode> documents() {
        List<JsonNode> documents = new ArrayList<>();
        while (events.hasNext()) {
            if (events.next() instanceof NodeEvent start) {
                documents.add(node(start, 1));
            }
        }
        return documents;
    }

    private JsonNode node(NodeEvent start, int depth) {
        if (start instanceof AliasEvent alias) {
            return expand(alias, depth);
        }
        int valuesBefore = values;
        int charactersBefore = characters;
        characters += start instanceof ScalarEvent text ? text.getValue().length() : 0;
        int deepestBefore = deepest;
        deepest = 0;
        countValues(start, 1, depth);
        JsonNode node = start instanceof ScalarEvent scalar
                ? scalar(scalar)
                : start.getEventId() == Event.ID.MappingStart ? mapping(depth) : sequence(depth);
        Anchored anchored = new Anchored(node, values - valuesBefore, characters - charactersBefore, deepest - depth);
        start.getAnchor().ifPresent(anchor -> anchors.put(anchor.getValue(), anchored));
        deepest = Math.max(deepest, deepestBefore);
        return node;
    }

    private JsonNode expand(AliasEvent alias, int depth) {
        Anchored anchored = anchors.get(alias.getAlias().getValue());
        if (anchored == null) {
            throw errorAt(alias, "an alias refers to no finished anchor. Define the anchor above it");
        }
        characters += anchored.characters();
        countValues(alias, anchored.values(), depth + anchored.depth());
        return anchored.node().deepCopy();
    }

    private void countValues(Event event, int more, int depth) {
        values += more;
        deepest = Math.max(deepest, depth);
        if (values > MAX_VALUES || characters > MAX_CHARACTERS || depth > MAX_DEPTH) {
            throw errorAt(event, LIMITS);
        }
    }

    private JsonNode sequence(int depth) {
        ArrayNode items = Json.MAPPER.createArrayNode();
        while (events.next() instanceof NodeEvent item) {
            items.add(node(item, depth + 1));
        }
        return items;
    }

    private JsonNode mapping(int depth) {
        ObjectNode fields = Json.MAPPER.createObjectNode();
        Set<String> ownKeys = new HashSet<>();
        while (events.next() instanceof NodeEvent key) {
            if (!(key instanceof ScalarEvent name)) {
                throw errorAt(key, "a key is not plain text. If this is a template, render it first");
            }
            characters += name.getValue().length();
            JsonNode value = node((NodeEvent) events.next(), depth + 1);
            if (name.isPlain() && name.getValue().equals("<<")) {
                (value.isArray() ? value.valueStream() : Stream.of(value))
                        .forEach(merged -> merged.forEachEntry(fields::putIfAbsent));
            } else if (ownKeys.add(name.getValue())) {
                fields.set(name.getValue(), value);
            } else {
                throw errorAt(
                        key,
                        "the key %s appears twice. Keep one, or put --- between two objects"
                                .formatted(Text.shorten(name.getValue(), 80)));
            }
        }
        return fields;
    }

    private static JsonNode scalar(ScalarEvent scalar) {
        JsonNodeFactory nodes = JsonNodeFactory.instance;
        String text = scalar.getValue();
        if (!scalar.isPlain()
                || scalar.getTag().filter(tag -> tag.endsWith(":str")).isPresent()) {
            return nodes.stringNode(text);
        }
        return switch (text) {
            case "", "~", "null", "Null", "NULL" -> nodes.nullNode();
            case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON", "y", "Y" -> nodes.booleanNode(true);
            case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF", "n", "N" -> nodes.booleanNode(false);
            default -> number(text).orElseGet(() -> nodes.stringNode(text));
        };
    }

    private static Optional<JsonNode> number(String text) {
        if (text.matches("[-+]?(0[0-7]{0,18}|0x\\p{XDigit}{1,15}|[1-9]\\d{0,17})")) {
            return Optional.of(
                    JsonNodeFactory.instance.numberNode(Long.decode(text).longValue()));
        }
        return text.matches("[-+]?\\d{1,18}\\.\\d{1,18}")
                ? Optional.of(JsonNodeFactory.instance.numberNode(Double.parseDouble(text)))
                : Optional.empty();
    }

    private InputException errorAt(Event event, String fault) {
        return new InputException("%s, line %d: %s."
                .formatted(
                        file,
                        event.getStartMark().map(mark -> mark.getLine() + 1).orElse(0),
                        fault));
    }
}
