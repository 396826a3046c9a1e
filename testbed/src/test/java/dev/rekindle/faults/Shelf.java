package dev.rekindle.faults;

import dev.rekindle.api.Json;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The objects of one kind, with the API server's rules for versions, generations and finalizers. */
final class Shelf {
    /** Before is null for a creation, and after for a removal. */
    record Change(Shelf shelf, long version, Stored before, Stored after) {
        Stored object() {
            return after == null ? before : after;
        }
    }

    private final MemoryApi api;
    private final String plural;
    private final SortedMap<String, Stored> objects = new TreeMap<>();
    final List<Change> history = new ArrayList<>();

    private int lastUid;

    Shelf(MemoryApi api, String apiVersion, String plural) {
        this.api = api;
        this.plural = plural;
        this.lastUid = (apiVersion + plural).hashCode();
    }

    /** Each kind counts by itself, which the API allows. */
    long version() {
        return history.size() + 1;
    }

    Collection<Stored> all() {
        return objects.values();
    }

    Optional<Stored> find(String namespace, String name) {
        return Optional.ofNullable(objects.get(namespace + "/" + name));
    }

    /** In the namespace of every flow. */
    Optional<Stored> find(String name) {
        return find(Flow.NAMESPACE, name);
    }

    /** It takes over the given node, status and all. */
    Stored create(ObjectNode object) {
        ObjectNode metadata = object.withObjectProperty("metadata")
                .put("uid", HexFormat.of().toHexDigits(++lastUid) + "-0000-4000-8000-000000000000")
                .put("creationTimestamp", api.now())
                .put("generation", 1);
        if (plural.equals("persistentvolumeclaims")) {
            metadata.putArray("finalizers").add(World.PROTECTION);
        }
        if (Set.of("persistentvolumeclaims", "pods").contains(plural) && !object.has("status")) {
            object.putObject("status").put("phase", "Pending");
        }
        return store(null, object);
    }

    Stored edit(Stored before, Consumer<ObjectNode> edit) {
        ObjectNode after = before.json.deepCopy();
        edit.accept(after);
        return replace(before, after);
    }

    Stored setStatus(Stored before, JsonNode status) {
        ObjectNode after = Json.MAPPER.createObjectNode().setAll(before.json);
        return replace(
                before, after.set("metadata", before.at("metadata").deepCopy()).set("status", status));
    }

    /** A write that changes nothing makes no new version. */
    Stored replace(Stored before, ObjectNode after) {
        if (after.equals(before.json)) {
            return before;
        }
        if (!after.path("spec").equals(before.at("spec"))) {
            nextGeneration(after);
        }
        return store(before, after);
    }

    void delete(Stored object) {
        if (!object.terminating()) {
            ObjectNode marked = object.json.deepCopy();
            nextGeneration(marked).put("deletionTimestamp", api.now());
            store(object, marked);
        }
    }

    private static ObjectNode nextGeneration(ObjectNode object) {
        ObjectNode metadata = object.withObjectProperty("metadata");
        return metadata.put("generation", metadata.path("generation").asInt() + 1);
    }

    private Stored store(Stored before, ObjectNode object) {
        long version = version() + 1;
        object.withObjectProperty("metadata").put("resourceVersion", Long.toString(version));
        Stored after = new Stored(object);
        String key = after.text("metadata", "namespace") + "/" + after.name;
        objects.compute(key, (same, old) -> after.terminating() && after.finalized() ? null : after);
        Change change = new Change(this, version, before, objects.get(key));
        history.add(change);
        api.announce(change);
        return after;
    }
}
