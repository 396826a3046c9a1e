package dev.rekindle.api.peer;

import dev.rekindle.api.restore.PrepareDataConfig;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a KubeBlocks ComponentDefinition says about a scale-out: its bounds, and where Pods may run by default. */
public record ComponentDefinition(
        @Nullable ReplicasLimit replicasLimit,
        PrepareDataConfig.@Nullable Scheduling runtime,
        Map<String, Object> lifecycleActions) {
    public static final ComponentDefinition UNKNOWN = new ComponentDefinition(null, null, Map.of());

    public record ReplicasLimit(int minReplicas, int maxReplicas) {}

    /** Whether KubeBlocks streams a peer's data into every new replica. */
    public boolean loadsNewReplicas() {
        return lifecycleActions.containsKey("dataDump") && lifecycleActions.containsKey("dataLoad");
    }

    public static ComponentDefinition of(GenericKubernetesResource definition) {
        return Views.section(definition, "spec", ComponentDefinition.class);
    }
}
