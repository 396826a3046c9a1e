package dev.rekindle.kube.watch;

import dev.rekindle.kube.Kind;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What to watch of one kind, and how much of each object to keep.
 *
 * @param trim drops the fields that no reader of the cache uses
 * @param tags names, beside its own, under which an object is found and announced within its namespace
 */
public record WatchSpec<T extends HasMetadata>(
        Kind<T> kind, String labels, String fields, Consumer<T> trim, Function<T, List<String>> tags) {

    /** Whole objects. */
    public static <T extends HasMetadata> WatchSpec<T> whole(Kind<T> kind) {
        return new WatchSpec<>(kind, "", "", object -> {}, object -> List.of());
    }

    public WatchSpec<T> selecting(String labelSelector, String fieldSelector) {
        return new WatchSpec<>(kind, labelSelector, fieldSelector, trim, tags);
    }

    /** Without annotations, and without whatever else the function drops. */
    public WatchSpec<T> trimmed(Consumer<T> drop) {
        return new WatchSpec<>(
                kind,
                labels,
                fields,
                drop.andThen(object -> object.getMetadata().setAnnotations(Map.of())),
                tags);
    }

    public WatchSpec<T> tagged(Function<T, List<String>> newTags) {
        return new WatchSpec<>(kind, labels, fields, trim, newTags);
    }
}
