package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Optional;

/** Whether KubeBlocks calls a Cluster or a Component Running, as its spec now stands. */
public final class Running {
    private static final String PROVISIONED = "kubeblocks.io/post-provision-done";

    private Running() {}

    public static Verdict<GenericKubernetesResource> of(GenericKubernetesResource object) {
        String phase = requireNonNullElse(object.get("status", "phase"), "new");
        Number observed = object.get("status", "observedGeneration");
        boolean current = observed != null
                && Long.valueOf(observed.longValue())
                        .equals(object.getMetadata().getGeneration());
        return current && phase.equals("Running")
                ? go(object)
                : waitFor(
                        Reason.WorkloadNotReady,
                        "Waiting for %s %s to be Running; it is %s%s. If this lasts, see its conditions and Events."
                                .formatted(
                                        object.getKind(),
                                        Meta.name(object),
                                        phase,
                                        current ? "" : ", and KubeBlocks has not observed its spec"));
    }

    /** The component, once it can take the load. */
    public static Verdict<GenericKubernetesResource> toLoad(
            NewClusterPlan.Load load, Optional<GenericKubernetesResource> component) {
        return component
                .map(Running::of)
                .orElseGet(() -> waitFor(
                        Reason.WorkloadNotReady,
                        "Waiting for KubeBlocks to create component %s. If this lasts, see the Cluster's conditions."
                                .formatted(load.component())))
                .then(running -> load.awaitsProvision()
                                && Meta.annotation(running, PROVISIONED).isEmpty()
                        ? waitFor(
                                Reason.WorkloadNotReady,
                                "Waiting for the postProvision action of Component %s.".formatted(Meta.name(running)))
                        : go(running));
    }
}
