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

/** Checks parameters against an ActionSet's schema. Messages quote the schema and never a value, which may be secret. */
public final class Parameters {
    private Parameters() {}

    /** {@code accepted} is the {@code withParameters} list of the steps that will run. */
    public static Optional<Problem> objection(
            List<Parameter> given, List<String> accepted, Optional<ActionSet> actionSet) {
        JsonNode properties = actionSet
                .map(set -> set.getSpec().parametersSchema())
                .map(ActionSet.ParametersSchema::openAPIV3Schema)
                .orElseGet(Json.MAPPER::createObjectNode)
                .path("properties");
        Set<String> seen = new HashSet<>();
        for (Parameter parameter : given) {
            Optional<String> fault;
            if (!accepted.contains(parameter.name())) {
                fault = Optional.of("is not one that the ActionSet takes. It takes: " + Text.list(accepted));
            } else if (!seen.add(parameter.name())) {
                fault = Optional.of("is given twice. Keep one");
            } else {
                fault = misfit(parameter.value(), properties.path(parameter.name()));
            }
            if (fault.isPresent()) {
                return Optional.of(
                        Reason.InvalidParameters.because("Parameter " + parameter.name() + " " + fault.get() + "."));
            }
        }
        // As in KubeBlocks, giving no parameter at all leaves every choice to the script.
        return given.isEmpty()
                ? Optional.empty()
                : required(actionSet)
                        .filter(name -> accepted.contains(name) && !seen.contains(name))
                        .findFirst()
                        .map(name -> Reason.InvalidParameters.because(
                                "Parameter " + name + " is required by the ActionSet's schema. Add it."));
    }

    private static Stream<String> required(Optional<ActionSet> actionSet) {
        return actionSet
                .map(set -> set.getSpec().parametersSchema())
                .map(ActionSet.ParametersSchema::openAPIV3Schema)
                .stream()
                .flatMap(schema -> schema.path("required").valueStream())
                .map(name -> name.asString(""));
    }

    private static Optional<String> misfit(String value, JsonNode schema) {
        if (!schema.isObject()) {
            return Optional.of("is missing from the ActionSet's parametersSchema. Correct the ActionSet");
        }
        try {
            // Draft 4 is the one that Kubernetes' OpenAPI schemas follow.
            Validator validator = Validator.create(
                    JsonSchema.of(new JsonObject(Json.write(schema))),
                    new JsonSchemaOptions().setDraft(Draft.DRAFT4).setBaseUri("app://rekindle"));
            return Boolean.TRUE.equals(validator.validate(typed(value, schema)).getValid())
                    ? Optional.empty()
                    : Optional.of("does not fit the ActionSet's schema. Give a value that satisfies "
                            + Text.shorten(
                                    Json.write(((ObjectNode) schema).deepCopy().without("description")), 500));
        } catch (SchemaException | PatternSyntaxException e) {
            return Optional.of("has a schema that cannot be applied. Correct the ActionSet's parametersSchema");
        }
    }

    /** A value that is not of the declared type stays text, which the schema then rejects. */
    private static Object typed(String value, JsonNode schema) {
        return switch (schema.path("type").asString("")) {
            case "integer" -> value.matches("[-+]?\\d{1,18}") ? Long.valueOf(value) : value;
            case "number" ->
                value.matches("[-+]?\\d{1,30}(\\.\\d{1,30})?([eE][-+]?\\d{1,2})?") ? Double.valueOf(value) : value;
            case "boolean" -> value.matches("true|false|True|False|TRUE|FALSE") ? Boolean.valueOf(value) : value;
            case "array" ->
                new JsonArray(Stream.of(value.split(",", -1))
                        .map(item -> typed(item, schema.path("items")))
                        .toList());
            default -> value;
        };
    }
}
