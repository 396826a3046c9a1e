package dev.rekindle.kube.control.internal;

import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;

/**
 * An object that may have come from a cache. It can be stale, and can lack every field that {@link Watched} drops, so
 * it is a type of its own: it cannot be written back, or handed to code that expects a whole object, by mistake.
 */
public final class Trimmed<T extends HasMetadata> {
    private final T object;

    private Trimmed(T object) {
        this.object = object;
    }

    /** Wraps a cached object, or a whole object that is to be handled like a cached one. */
    public static <T extends HasMetadata> Trimmed<T> of(T object) {
        return new Trimmed<>(object);
    }

    /** Unwraps the objects. See {@link #keptFields()}. */
    public static <T extends HasMetadata> List<T> keptFieldsOf(List<Trimmed<T>> objects) {
        return objects.stream().map(Trimmed::keptFields).toList();
    }

    public String name() {
        return Meta.name(object);
    }

    public String uid() {
        return Meta.uid(object);
    }

    public boolean terminating() {
        return Meta.terminating(object);
    }

    /** Unwraps the object, for a reader that uses only the fields that {@link Watched} keeps of its kind. */
    public T keptFields() {
        return object;
    }
}
