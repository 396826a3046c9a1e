package dev.rekindle.deploy.input;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Crds;
import dev.rekindle.api.Json;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Holds an object against the CRD of its kind, as the API server would, and suggests what a misspelt field meant. */
final class Schemas {
    private static final Map<String, JsonNode> BY_KIND = Stream.concat(Crds.own().stream(), Crds.standalone().stream())
            .map(crd -> Json.readYaml(crd, JsonNode.class))
            .collect(toMap(
                    crd -> crd.at("/spec/names/kind").asString(),
                    crd -> crd.at("/spec/versions/0/schema/openAPIV3Schema")));
    private static final List<String> TOP_LEVEL = List.of("apiVersion", "kind", "metadata", "spec", "status");

    private final boolean complete;
    private final List<String> faults = new ArrayList<>();

    private Schemas(boolean complete) {
        this.complete = complete;
    }

    /**
     * What is wrong with the object. Defaults are filled in on the way.
     *
     * @param complete whether our schema has every field; if not, only a near miss counts as misspelt
     */
    static List<String> faults(ObjectNode object, boolean complete) {
        JsonNode schema = BY_KIND.get(object.path("kind").asString(""));
        if (schema == null) {
            return List.of();
        }
        Schemas check = new Schemas(complete);
        object.propertyNames().stream()
                .filter(name -> !TOP_LEVEL.contains(name))
                .forEach(name -> check.unknown("", name, TOP_LEVEL));
        if (!object.hasNonNull("spec")) {
            check.faults.add("spec is required");
        }
        Stream.of("spec", "status")
                .filter(object::hasNonNull)
                .forEach(part -> check.value(
                        part, object.get(part), schema.path("properties").path(part)));
        return check.faults;
    }

    private void value(String path, JsonNode value, JsonNode schema) {
        String type = schema.path("type").asString("");
        boolean fits = switch (type) {
            case "object" -> value.isObject();
            case "array" -> value.isArray();
            case "string" -> value.isString();
            case "boolean" -> value.isBoolean();
            case "integer" -> value.isNumber() && value.canConvertToExactIntegral() && value.canConvertToLong();
            default -> true;
        };
        if (!fits) {
            faults.add("%s must be of type %s, and is of type %s%s"
                    .formatted(
                            path,
                            type,
                            value.getNodeType().name().toLowerCase(Locale.ROOT),
                            type.equals("string") && value.isValueNode() ? "; put it in quotes" : ""));
        } else if (type.equals("object")) {
            fields(path, (ObjectNode) value, schema);
        } else if (type.equals("array")) {
            IntStream.range(0, value.size())
                    .forEach(index -> value(path + "[" + index + "]", value.get(index), schema.path("items")));
        } else {
            bounds(path, value, schema);
        }
    }

    private void bounds(String path, JsonNode value, JsonNode schema) {
        if (schema.has("enum") && schema.path("enum").valueStream().noneMatch(value::equals)) {
            faults.add(path + " must be one of " + schema.path("enum"));
        }
        if (path.endsWith(".storage") && Claims.bytes(value.asString("")).isEmpty()) {
            faults.add(path + " is no quantity. Write it like 20Gi or 20G");
        }
        if (value.isString()
                && schema.has("pattern")
                && !Pattern.compile(schema.path("pattern").asString())
                        .matcher(value.asString())
                        .find()) {
            faults.add(path + " has the wrong form. "
                    + schema.path("description")
                            .asString("It must match " + schema.path("pattern"))
                            .replaceAll("\\.$", ""));
        }
        double size = value.isString() ? value.asString().length() : value.asDouble(0);
        JsonNode least = schema.path(value.isString() ? "minLength" : "minimum");
        JsonNode most = schema.path(value.isString() ? "maxLength" : "maximum");
        if (size < least.asDouble(size) || size > most.asDouble(size)) {
            faults.add("%s must be %s %d%s"
                    .formatted(
                            path,
                            size < least.asDouble(size) ? "at least" : "at most",
                            (size < least.asDouble(size) ? least : most).longValue(),
                            value.isString() ? " characters long" : ""));
        }
    }

    private void fields(String path, ObjectNode object, JsonNode schema) {
        JsonNode known = schema.path("properties");
        object.removeNulls().forEachEntry((name, value) -> {
            if (known.has(name) || schema.has("additionalProperties")) {
                value(
                        path + "." + name,
                        value,
                        known.has(name) ? known.get(name) : schema.path("additionalProperties"));
            } else {
                unknown(path + ".", name, known.propertyNames());
            }
        });
        known.propertyStream()
                .filter(field -> field.getValue().has("default"))
                .forEach(field ->
                        object.putIfAbsent(field.getKey(), field.getValue().get("default")));
        schema.path("required")
                .valueStream()
                .map(JsonNode::asString)
                .filter(name -> !object.has(name))
                .forEach(name -> faults.add(path + "." + name + " is required"));
    }

    private void unknown(String prefix, String name, Collection<String> known) {
        Optional<String> likely = likely(name, known, complete ? Math.max(2, name.length() / 3) : 1);
        if (complete || likely.isPresent()) {
            faults.add(prefix + Text.shorten(name, 80) + " is no field. "
                    + likely.map(field -> "Did you mean " + field + "?").orElse("Known here: " + Text.list(known)));
        }
    }

    static Optional<String> likely(String name, Collection<String> known, int edits) {
        return known.stream()
                .filter(field -> name.length() < 80 && distance(name, field) <= edits)
                .min(comparing(field -> distance(name, field)));
    }

    /** Levenshtein's, ignoring case. */
    private static int distance(String one, String other) {
        int[] row = IntStream.rangeClosed(0, other.length()).toArray();
        for (int i = 0; i < one.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < other.length(); j++) {
                int replaced = diagonal + (one.regionMatches(true, i, other, j, 1) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
            }
        }
        return row[other.length()];
    }
}
