package dev.rekindle.ops.plan;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.InstanceSetStatus;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The progress of one new instance towards Ready, after replicas were raised or the Cluster was created. */
public record Arrival(OpsStatus.State state, String message) {
    /** What becomes of an instance that its InstanceSet reports as failed. A failed image pull never fails it. */
    public enum OnReportedFailure {
        FAIL,
        KEEP_WAITING
    }

    /**
     * Judges one instance as the request's type would.
     *
     * @deprecated Each operation now says what a reported failure means. Use the method that takes {@link
     *     OnReportedFailure}.
     */
    @Deprecated
    public static Arrival of(
            OpsRequest request,
            ScaleOutPlan.NewInstance instance,
            Optional<Pod> found,
            Map<String, PersistentVolumeClaim> claims,
            InstanceSetStatus instanceSet) {
        boolean waits = instanceSet.failed(instance.name()) && request.getSpec().restore() != null;
        OnReportedFailure rule = waits ? OnReportedFailure.KEEP_WAITING : OnReportedFailure.FAIL;
        return of(request, instance, found, claims, instanceSet, rule);
    }

    /**
     * Judges one instance. A Pod that does not run on the restored claims has failed, even if it is Ready.
     *
     * @param claims the plan's claims that exist, by name
     */
    public static Arrival of(
            OpsRequest request,
            ScaleOutPlan.NewInstance instance,
            Optional<Pod> found,
            Map<String, PersistentVolumeClaim> claims,
            InstanceSetStatus instanceSet,
            OnReportedFailure onReportedFailure) {
        String name = "Pod " + instance.name();
        Set<String> restoredClaims = new TreeSet<>(instance.claims().values());
        Optional<String> replaced = restoredClaims.stream()
                .filter(claim -> !wasRestoredBy(request, claims.get(claim)))
                .findFirst();
        if (replaced.isPresent()) {
            return failed("Claim %s is no longer the one that was restored, so %s lacks the Backup's data."
                    .formatted(replaced.get(), name));
        }
        if (found.isEmpty()) {
            return new Arrival(
                    OpsStatus.State.Pending,
                    name
                            + " does not exist yet. If this lasts, check the workload's Events, and that its earlier Pods are Ready.");
        }
        Pod pod = found.get();
        if (!Pods.claimNames(pod.getSpec()).containsAll(restoredClaims)) {
            return failed("%s does not mount the restored claim %s, so it lacks the Backup's data."
                    .formatted(name, Text.list(restoredClaims)));
        }

        if (instanceSet.failed(instance.name())
                && onReportedFailure == OnReportedFailure.FAIL
                && !hasOnlyLackedImages(pod)) {
            return failed(name + " is reported as failed by its InstanceSet. "
                    + whyNotReady(pod).orElse("See its log."));
        }
        return Pods.available(pod) && !instanceSet.unavailable(instance.name())
                ? new Arrival(OpsStatus.State.Succeed, name + " is Ready.")
                : new Arrival(
                        OpsStatus.State.Processing,
                        name + " is not Ready. " + whyNotReady(pod).orElse("If this lasts, see its log."));
    }

    /**
     * An InstanceSet reports a Pod as failed after one failed image pull, and still does for a moment after the next pull
     * has succeeded. So its report is ignored while the Pod's containers show no other fault.
     */
    private static boolean hasOnlyLackedImages(Pod pod) {
        return !Pods.ended(pod)
                && Pods.containers(pod).findAny().isPresent()
                && Pods.containers(pod).noneMatch(Arrival::hasFailed);
    }

    private static boolean hasFailed(ContainerStatus container) {
        boolean crashed =
                Pods.lastEnd(container).filter(end -> end.getExitCode() != 0).isPresent();
        boolean stuck = Pods.waiting(container)
                .filter(state -> !Pods.startsNormally(state))
                .isPresent();
        return crashed || (stuck && !Pods.lacksImage(container));
    }

    private static boolean wasRestoredBy(OpsRequest request, @Nullable PersistentVolumeClaim claim) {
        return claim != null && Meta.hasLabel(claim, Labels.OPS_UID, request.uid());
    }

    private static Arrival failed(String message) {
        return new Arrival(OpsStatus.State.Failed, message);
    }

    private static Optional<String> whyNotReady(Pod pod) {
        return Pods.condition(pod, "PodScheduled")
                .filter(scheduled -> "False".equals(scheduled.getStatus()))
                .map(scheduled -> "It fits no node: " + scheduled.getMessage())
                .or(() ->
                        Pods.containers(pod).flatMap(Arrival::describeIfWaiting).findFirst());
    }

    private static Stream<String> describeIfWaiting(ContainerStatus container) {
        String advice = Pods.lacksImage(container) && container.getImage() != null
                ? " The kubelet keeps trying to pull image %s. If this lasts, check the name and the registry."
                        .formatted(container.getImage())
                : "";
        return Pods.waiting(container).stream()
                .map(state -> "Container %s is in %s.%s".formatted(container.getName(), state.getReason(), advice));
    }

    /** Tells whether the instance has reached a final state. */
    public boolean done() {
        return switch (state) {
            case Succeed, Failed -> true;
            case Pending, Processing -> false;
        };
    }
}
