package dev.rekindle.api;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;

/** Where an object lives. The namespace is empty for a cluster-scoped kind. */
public record ObjectKey(String namespace, String name) {
    public static ObjectKey of(HasMetadata object) {
        return new ObjectKey(
                requireNonNullElse(object.getMetadata().getNamespace(), ""),
                object.getMetadata().getName());
    }

    public static ObjectKey clusterScoped(String name) {
        return new ObjectKey("", name);
    }

    /** Another object in the same namespace. */
    public ObjectKey sibling(String otherName) {
        return new ObjectKey(namespace, otherName);
    }

    @Override
    public String toString() {
        return namespace.isEmpty() ? name : namespace + "/" + name;
    }
}
