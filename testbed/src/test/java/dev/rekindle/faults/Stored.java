package dev.rekindle.faults;

import dev.rekindle.api.Json;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One version of one object. It never changes, so its text is made once. */
final class Stored {
    final ObjectNode json;
    final String name;
    final String uid;
    private String text;

    Stored(ObjectNode json) {
        this.json = json;
        this.name = text("metadata", "name");
        this.uid = text("metadata", "uid");
    }

    JsonNode at(String... fields) {
        JsonNode node = json;
        for (String field : fields) {
            node = node.path(field);
        }
        return node;
    }

    /** Empty if the field is absent. */
    String text(String... fields) {
        return at(fields).asString("");
    }

    String label(String key) {
        return text("metadata", "labels", key);
    }

    String phase() {
        return text("status", "phase");
    }

    /** The reason of the condition Ready. */
    String reason() {
        return at("status", "conditions")
                .valueStream()
                .filter(condition -> condition.path("type").asString().equals("Ready"))
                .map(condition -> condition.path("reason").asString())
                .findAny()
                .orElse("");
    }

    String owner() {
        return at("metadata", "ownerReferences").path(0).path("uid").asString("");
    }

    boolean terminating() {
        return at("metadata").has("deletionTimestamp");
    }

    boolean finalized() {
        return at("metadata", "finalizers").isEmpty();
    }

    boolean hasFinalizer(String name) {
        return at("metadata", "finalizers")
                .valueStream()
                .anyMatch(finalizer -> finalizer.asString().equals(name));
    }

    boolean ended() {
        return at("status").has("completionTimestamp");
    }

    /** The claims that a Pod mounts, or a Job's Pod would. */
    List<String> claims() {
        return at("spec").findValuesAsString("claimName");
    }

    /** The first container of a Pod. */
    JsonNode container() {
        return at("spec", "containers").path(0);
    }

    String variable(String variableName) {
        return container()
                .path("env")
                .valueStream()
                .filter(variable -> variable.path("name").asString().equals(variableName))
                .map(variable -> variable.path("value").asString(""))
                .reduce("", (earlier, later) -> later);
    }

    @Override
    public String toString() {
        if (text == null) {
            text = Json.write(json);
        }
        return text;
    }
}
