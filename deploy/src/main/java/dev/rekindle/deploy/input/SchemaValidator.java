package dev.rekindle.deploy.input;

import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Crds;
import dev.rekindle.api.Json;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.Spelling;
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

/**
 * Validates an object against the CRD of its kind, as the API server would, and suggests what a misspelt field
 * meant.
 */
final class SchemaValidator {
    private static final Map<String, JsonNode> BY_KIND = Stream.concat(Crds.own().stream(), Crds.standalone().stream())
            .map(crd -> Json.readYaml(crd, JsonNode.class))
            .collect(toMap(
                    crd -> crd.at("/spec/names/kind").asString(),
                    crd -> crd.at("/spec/versions/0/schema/openAPIV3Schema")));
    private static final List<String> TOP_LEVEL = List.of("apiVersion", "kind", "metadata", "spec", "status");

    private final boolean complete;
    private final List<String> faults = new ArrayList<>();

    private SchemaValidator(boolean complete) {
        this.complete = complete;
    }

    /**
     * Returns the object's faults, and fills the schema's defaults into the object.
     *
     * @param complete whether Rekindle's schema lists every field of the kind. If not, an unknown field is a fault
     *     only when it is nearly a known field.
     */
    static List<String> faults(ObjectNode object, boolean complete) {
        JsonNode schema = BY_KIND.get(object.path("kind").asString(""));
        if (schema == null) {
            return List.of();
        }
        SchemaValidator check = new SchemaValidator(complete);
        object.propertyNames().stream()
                .filter(name -> !TOP_LEVEL.contains(name))
                .forEach(name -> check.reportUnknownField("", name, TOP_LEVEL));
        if (!object.hasNonNull("spec")) {
            check.faults.add("spec is required");
        }
        Stream.of("spec", "status")
                .filter(object::hasNonNull)
                .forEach(part -> check.checkValue(
                        part, object.get(part), schema.path("properties").path(part)));
        return check.faults;
    }

    private void checkValue(String path, JsonNode value, JsonNode schema) {
        String type = schema.path("type").asString("");
        boolean fits =
                switch (type) {
                    case "object" -> value.isObject();
                    case "array" -> value.isArray();
                    case "string" -> value.isString();
                    case "boolean" -> value.isBoolean();
                    case "integer" -> value.isNumber() && value.canConvertToExactIntegral() && value.canConvertToLong();
                    default -> true;
                };
        if (!fits) {
            String actual = value.getNodeType().name().toLowerCase(Locale.ROOT);
            String advice = type.equals("string") && value.isValueNode() ? "; put it in quotes" : "";
            faults.add("%s must be of type %s, and is of type %s%s".formatted(path, type, actual, advice));
        } else if (type.equals("object")) {
            checkFields(path, (ObjectNode) value, schema);
        } else if (type.equals("array")) {
            IntStream.range(0, value.size())
                    .forEach(index -> checkValue(path + "[" + index + "]", value.get(index), schema.path("items")));
        } else {
            checkConstraints(path, value, schema);
        }
    }

    private void checkConstraints(String path, JsonNode value, JsonNode schema) {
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
            String expected = schema.path("description").asString("It must match " + schema.path("pattern"));
            faults.add(path + " has the wrong form. " + expected.replaceAll("\\.$", ""));
        }
        checkSize(path, value, schema);
    }

    /** Checks the length of a string, or the value of a number. */
    private void checkSize(String path, JsonNode value, JsonNode schema) {
        double size = value.isString() ? value.asString().length() : value.asDouble(0);
        JsonNode least = schema.path(value.isString() ? "minLength" : "minimum");
        JsonNode most = schema.path(value.isString() ? "maxLength" : "maximum");
        String unit = value.isString() ? " characters long" : "";
        if (size < least.asDouble(size)) {
            faults.add("%s must be at least %d%s".formatted(path, least.longValue(), unit));
        } else if (size > most.asDouble(size)) {
            faults.add("%s must be at most %d%s".formatted(path, most.longValue(), unit));
        }
    }

    private void checkFields(String path, ObjectNode object, JsonNode schema) {
        JsonNode known = schema.path("properties");
        object.removeNulls().forEachEntry((name, value) -> {
            if (known.has(name) || schema.has("additionalProperties")) {
                checkValue(
                        path + "." + name,
                        value,
                        known.has(name) ? known.get(name) : schema.path("additionalProperties"));
            } else {
                reportUnknownField(path + ".", name, known.propertyNames());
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

    private void reportUnknownField(String prefix, String name, Collection<String> known) {
        Optional<String> likely = Spelling.closest(name, known, complete ? Math.max(2, name.length() / 3) : 1);
        if (complete || likely.isPresent()) {
            faults.add(prefix + Text.shorten(name, 80) + " is no field. "
                    + likely.map(field -> "Did you mean " + field + "?").orElse("Known here: " + Text.list(known)));
        }
    }
}
