package dev.rekindle.kube.model.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Lays one object's fields over another's. */
final class Overlay {
    private Overlay() {}

    /** Returns a copy of the lower object, in which each field that the upper object sets is replaced as a whole. */
    static <T> T of(T lower, @Nullable T upper) {
        ObjectNode fields = Json.MAPPER.valueToTree(lower);
        if (upper != null) {
            fields.setAll(Json.MAPPER.<ObjectNode>valueToTree(upper));
        }
        @SuppressWarnings("unchecked") // The class of a T is a T's.
        Class<T> type = (Class<T>) lower.getClass();
        return Json.convert(fields, type);
    }

    /** Returns the entries of both maps. Where both have a key, the upper map's value counts. */
    static Map<String, String> ofMaps(Map<String, String> lower, @Nullable Map<String, String> upper) {
        Map<String, String> both = new TreeMap<>(lower);
        both.putAll(requireNonNullElse(upper, Map.of()));
        return both;
    }
}
