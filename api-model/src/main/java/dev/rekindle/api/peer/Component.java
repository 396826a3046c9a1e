package dev.rekindle.api.peer;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A KubeBlocks Component: one database of a Cluster, or one shard. */
public record Component(ObjectMeta metadata, Spec spec, Status status) {
    public record Spec(@Nullable String serviceVersion, int replicas, List<InstanceTemplate> instances) {}

    public record InstanceTemplate(
            String name,
            @Nullable Integer replicas,
            @Nullable String serviceVersion) {
        public int replicasOrDefault() {
            return requireNonNullElse(replicas, 1);
        }
    }

    public record Status(long observedGeneration, @Nullable String phase) {}

    public static Component of(GenericKubernetesResource component) {
        return new Component(
                component.getMetadata(),
                Views.section(component, "spec", Spec.class),
                Views.section(component, "status", Status.class));
    }
}
