package dev.rekindle.dp.plan;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.model.Text;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.json.schema.Draft;
import io.vertx.json.schema.JsonSchema;
import io.vertx.json.schema.JsonSchemaOptions;
import io.vertx.json.schema.SchemaException;
import io.vertx.json.schema.Validator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Checks parameters against an ActionSet's schema. Messages quote the schema and never a value, because a value may be
 * secret.
 */
public final class Parameters {
    private Parameters() {}

    /**
     * Returns the first problem with the given parameters.
     *
     * @param accepted the {@code withParameters} list of the steps that will run
     */
    public static Optional<Problem> objection(
            List<Parameter> given, List<String> accepted, Optional<ActionSet> actionSet) {
        JsonNode schema = actionSet
                .map(set -> set.getSpec().parametersSchema())
                .map(ActionSet.ParametersSchema::openAPIV3Schema)
                .orElseGet(Json.MAPPER::createObjectNode);
        Set<String> seen = new HashSet<>();
        for (Parameter parameter : given) {
            String name = parameter.name();
            if (!accepted.contains(name)) {
                return Optional.of(
                        invalid(name, "is not one that the ActionSet takes. It takes: " + Text.list(accepted)));
            }
            if (!seen.add(name)) {
                return Optional.of(invalid(name, "is given twice. Keep one"));
            }
            Optional<String> violation =
                    schemaViolation(parameter.value(), schema.path("properties").path(name));
            if (violation.isPresent()) {
                return Optional.of(invalid(name, violation.get()));
            }
        }
        // As in KubeBlocks, required parameters are not enforced when no parameter is given at all.
        return given.isEmpty() ? Optional.empty() : checkRequired(schema, accepted, seen);
    }

    private static Optional<Problem> checkRequired(JsonNode schema, List<String> accepted, Set<String> given) {
        return schema.path("required")
                .valueStream()
                .map(name -> name.asString(""))
                .filter(name -> accepted.contains(name) && !given.contains(name))
                .findFirst()
                .map(name -> invalid(name, "is required by the ActionSet's schema. Add it"));
    }

    private static Problem invalid(String name, String fault) {
        return Reason.InvalidParameters.because("Parameter " + name + " " + fault + ".");
    }

    private static Optional<String> schemaViolation(String value, JsonNode schema) {
        if (!schema.isObject()) {
            return Optional.of("is missing from the ActionSet's parametersSchema. Correct the ActionSet");
        }
        try {
            // Kubernetes' OpenAPI schemas follow JSON Schema draft 4.
            Validator validator = Validator.create(
                    JsonSchema.of(new JsonObject(Json.write(schema))),
                    new JsonSchemaOptions().setDraft(Draft.DRAFT4).setBaseUri("app://rekindle"));
            if (Boolean.TRUE.equals(
                    validator.validate(toDeclaredType(value, schema)).getValid())) {
                return Optional.empty();
            }
            String rules = Json.write(((ObjectNode) schema).deepCopy().without("description"));
            return Optional.of(
                    "does not fit the ActionSet's schema. Give a value that satisfies " + Text.shorten(rules, 500));
        } catch (SchemaException | PatternSyntaxException e) {
            return Optional.of("has a schema that cannot be applied. Correct the ActionSet's parametersSchema");
        }
    }

    /**
     * Converts a value to the type that the schema declares. A value that does not convert stays text, which the schema
     * then rejects.
     */
    private static Object toDeclaredType(String value, JsonNode schema) {
        return switch (schema.path("type").asString("")) {
            case "integer" -> value.matches("[-+]?\\d{1,18}") ? Long.valueOf(value) : value;
            case "number" ->
                value.matches("[-+]?\\d{1,30}(\\.\\d{1,30})?([eE][-+]?\\d{1,2})?") ? Double.valueOf(value) : value;
            case "boolean" -> value.matches("true|false|True|False|TRUE|FALSE") ? Boolean.valueOf(value) : value;
            case "array" ->
                new JsonArray(Stream.of(value.split(",", -1))
                        .map(item -> toDeclaredType(item, schema.path("items")))
                        .toList());
            default -> value;
        };
    }
}
