package dev.rekindle.api.peer;

import dev.rekindle.api.restore.PrepareDataConfig;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import org.jspecify.annotations.Nullable;

/** What a KubeBlocks ComponentDefinition says about a scale-out: its bounds, and where Pods may run by default. */
public record ComponentDefinition(
        @Nullable ReplicasLimit replicasLimit, PrepareDataConfig.@Nullable Scheduling runtime) {
    public static final ComponentDefinition UNKNOWN = new ComponentDefinition(null, null);

    public record ReplicasLimit(int minReplicas, int maxReplicas) {}

    public static ComponentDefinition of(GenericKubernetesResource definition) {
        return Views.section(definition, "spec", ComponentDefinition.class);
    }
}
