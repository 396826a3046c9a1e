package dev.rekindle.ops.plan.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.restore.ReadyConfig;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** How a postReady Job finds a KubeBlocks component's Pods, and logs in to them. */
public final class ComponentLoads {
    private ComponentLoads() {}

    /** The name that KubeBlocks gives the Secret of a component's account. */
    public static String secretName(String cluster, String component, String user) {
        return "%s-%s-account-%s".formatted(cluster, component, user.replace('_', '-'));
    }

    /** It gives only the labels of the target Pods. Dispatch finds out the rest. */
    public static ReadyConfig readyConfig(String cluster, NewClusterPlan.Load load) {
        Map<String, String> component = Map.of(
                Labels.MANAGED_BY, "kubeblocks", Labels.INSTANCE, cluster, Labels.COMPONENT_NAME, load.component());
        Map<String, String> leader = new HashMap<>(component);
        Optional.ofNullable(load.role()).ifPresent(role -> leader.put(Labels.ROLE, role));
        return ReadyConfig.of(leader, component, load.copyPerPod(), load.mounts(), load.secretName());
    }
}
