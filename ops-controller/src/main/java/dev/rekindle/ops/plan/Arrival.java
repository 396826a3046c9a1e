package dev.rekindle.ops.plan;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.InstanceSetStatus;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;

/** How far one new instance has come since replicas rose. */
public record Arrival(OpsStatus.State state, String message) {

    /** {@code claims} holds those of the plan that exist, by name. */
    public static Arrival of(
            OpsRequest request,
            ScaleOutPlan.NewInstance instance,
            Optional<Pod> found,
            Map<String, PersistentVolumeClaim> claims,
            InstanceSetStatus instanceSet) {
        String name = "Pod " + instance.name();
        Optional<String> lost = instance.claims().values().stream()
                .sorted()
                .filter(claim -> Optional.ofNullable(claims.get(claim))
                        .filter(ours -> Meta.hasLabel(ours, Labels.OPS_UID, request.uid()))
                        .isEmpty())
                .findFirst();
        if (lost.isPresent()) {
            return new Arrival(
                    OpsStatus.State.Failed,
                    "Claim %s is no longer the one that was restored, so %s lacks the Backup's data."
                            .formatted(lost.get(), name));
        }
        if (found.isEmpty()) {
            return new Arrival(
                    OpsStatus.State.Pending,
                    name
                            + " does not exist yet. If this lasts, check the workload's Events, and that its earlier Pods are Ready.");
        }
        Pod pod = found.get();
        if (!Pods.claimNames(pod.getSpec()).containsAll(instance.claims().values())) {
            return new Arrival(
                    OpsStatus.State.Failed,
                    "%s does not mount the restored claim %s, so it lacks the Backup's data."
                            .formatted(
                                    name,
                                    Text.list(new TreeSet<>(instance.claims().values()))));
        }
        // In a new Cluster that can be one slow pull, and giving up would leave it to start without its load.
        if (instanceSet.failed(instance.name()) && request.getSpec().restore() == null) {
            return new Arrival(OpsStatus.State.Failed, name + " has failed, its InstanceSet says. " + hindrance(pod));
        }
        return Pods.available(pod) && !instanceSet.unavailable(instance.name())
                ? new Arrival(OpsStatus.State.Succeed, name + " is Ready.")
                : new Arrival(OpsStatus.State.Processing, name + " is not Ready. " + hindrance(pod));
    }

    private static String hindrance(Pod pod) {
        return Pods.condition(pod, "PodScheduled")
                .filter(scheduled -> "False".equals(scheduled.getStatus()))
                .map(scheduled -> "It fits no node: " + scheduled.getMessage())
                .or(() -> Pods.containers(pod)
                        .flatMap(container -> Stream.ofNullable(container.getState())
                                .map(ContainerState::getWaiting)
                                .filter(Objects::nonNull)
                                .map(waiting ->
                                        "Container %s is in %s.".formatted(container.getName(), waiting.getReason())))
                        .findFirst())
                .orElse("See its log.");
    }

    public boolean done() {
        return state == OpsStatus.State.Succeed || state == OpsStatus.State.Failed;
    }
}
