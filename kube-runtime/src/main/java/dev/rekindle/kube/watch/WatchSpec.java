package dev.rekindle.kube.watch;

import dev.rekindle.kube.Kind;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * What to watch of one kind, and how much of each object to keep.
 *
 * @param kept the objects that a reader of the cache can want. A change of any other is only announced
 * @param trim drops the fields that no reader of the cache uses
 * @param tags names, beside its own, under which an object is found and announced within its namespace
 */
public record WatchSpec<T extends HasMetadata>(
        Kind<T> kind,
        String labels,
        String fields,
        Predicate<JsonNode> kept,
        Consumer<T> trim,
        Function<T, List<String>> tags) {

    /** Watches every object of the kind, and keeps each one whole. */
    public static <T extends HasMetadata> WatchSpec<T> whole(Kind<T> kind) {
        return new WatchSpec<>(kind, "", "", json -> true, object -> {}, object -> List.of());
    }

    public WatchSpec<T> selecting(String labelSelector, String fieldSelector) {
        return new WatchSpec<>(kind, labelSelector, fieldSelector, kept, trim, tags);
    }

    public WatchSpec<T> keeping(Predicate<JsonNode> wanted) {
        return new WatchSpec<>(kind, labels, fields, wanted, trim, tags);
    }

    /** Keeps objects without their annotations, and without whatever else the function drops. */
    public WatchSpec<T> trimmed(Consumer<T> drop) {
        return new WatchSpec<>(
                kind,
                labels,
                fields,
                kept,
                drop.andThen(object -> object.getMetadata().setAnnotations(Map.of())),
                tags);
    }

    public WatchSpec<T> tagged(Function<T, List<String>> newTags) {
        return new WatchSpec<>(kind, labels, fields, kept, trim, newTags);
    }
}
