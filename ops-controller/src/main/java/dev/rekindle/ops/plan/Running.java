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

/** Waits for KubeBlocks to report a Cluster or a Component as Running, for the current generation of its spec. */
public final class Running {
    private static final String POST_PROVISION_DONE = "kubeblocks.io/post-provision-done";

    private Running() {}

    public static Verdict<GenericKubernetesResource> of(GenericKubernetesResource object) {
        String phase = requireNonNullElse(object.get("status", "phase"), "new");
        Number observed = object.get("status", "observedGeneration");
        boolean current = observed != null
                && Long.valueOf(observed.longValue())
                        .equals(object.getMetadata().getGeneration());
        if (current && phase.equals("Running")) {
            return go(object);
        }
        String state = current ? phase : phase + ", and KubeBlocks has not observed its spec";
        return waitFor(
                Reason.WorkloadNotReady,
                "Waiting for %s %s to be Running; it is %s. If this lasts, see its conditions and Events."
                        .formatted(object.getKind(), Meta.name(object), state));
    }

    /**
     * Returns the Component once postReady steps can run in it: it is Running, and its postProvision action is done.
     */
    public static Verdict<GenericKubernetesResource> toLoad(
            NewClusterPlan.Load load, Optional<GenericKubernetesResource> component) {
        if (component.isEmpty()) {
            return waitFor(
                    Reason.WorkloadNotReady,
                    "Waiting for KubeBlocks to create component %s. If this lasts, see the Cluster's conditions."
                            .formatted(load.component()));
        }
        return of(component.get()).then(running -> awaitPostProvision(load, running));
    }

    private static Verdict<GenericKubernetesResource> awaitPostProvision(
            NewClusterPlan.Load load, GenericKubernetesResource component) {
        return load.awaitsProvision()
                        && Meta.annotation(component, POST_PROVISION_DONE).isEmpty()
                ? waitFor(
                        Reason.WorkloadNotReady,
                        "Waiting for the postProvision action of Component %s.".formatted(Meta.name(component)))
                : go(component);
    }
}
