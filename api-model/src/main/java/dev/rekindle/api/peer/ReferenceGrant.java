package dev.rekindle.api.peer;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The spec of a Gateway API ReferenceGrant. */
public record ReferenceGrant(List<From> from, List<To> to) {
    public record From(String group, String kind, String namespace) {}

    public record To(String group, String kind, @Nullable String name) {}

    public static ReferenceGrant of(GenericKubernetesResource grant) {
        return Views.section(grant, "spec", ReferenceGrant.class);
    }
}
