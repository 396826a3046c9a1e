package dev.rekindle.ops.plan.internal.drill;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.ops.plan.internal.Crash;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Judges how far the Cluster that a run has created has come with its recovery. */
public record ClusterProgress(
        PostgresCluster cluster, DrillPlan plan, List<Pod> pods, boolean jobFailed, List<Event> warnings) {
    /** The label by which CloudNativePG names the Cluster of a Pod or a Job. */
    public static final String CLUSTER_LABEL = "cnpg.io/cluster";

    private static final String HEALTHY = "Cluster in healthy state";
    private static final String UNRECOVERABLE = "Cluster is unrecoverable";

    /** The kubelet restarts a container for ever, so a run allows as many retries as a Job does by default. */
    private static final int MOST_RESTARTS = 6;

    /**
     * Gives the name of the Cluster's Pod, once CloudNativePG reports the Cluster as healthy. A Ready Pod is not enough,
     * because CloudNativePG replaces the first Pod to drop the sidecar, which only the recovery needed.
     */
    public static Optional<String> readyInstanceOf(PostgresCluster cluster) {
        boolean ready = !cluster.bootstrapping()
                && cluster.text("/status/phase").equals(HEALTHY)
                && cluster.tree().at("/status/readyInstances").asInt(0) > 0;
        return ready ? Optional.of(cluster.currentPrimary()) : Optional.empty();
    }

    /** Says why a Cluster has no ready instance: its recovery has failed, or is still under way. */
    public <T> Verdict<T> whyNotReady() {
        return hasFailed()
                ? Verdict.refuse(
                        Reason.RestoreFailed,
                        "The recovery of Cluster %s failed. %s%s With keepOnFailure, the Cluster and its logs stay.%s"
                                .formatted(cluster.name(), state(), idleNote(), podNote()))
                : Verdict.waitFor(
                        Reason.RestoreRunning,
                        "Waiting for Cluster %s to recover. %s%s".formatted(cluster.name(), state(), podNote()));
    }

    /** CloudNativePG v1.27.4 and v1.29.1 never report a failed Job, and the kubelet never gives up on a container. */
    private boolean hasFailed() {
        return phase().startsWith(UNRECOVERABLE)
                || jobFailed
                || Crash.worstIn(pods)
                        .filter(crash -> crash.restarts() >= MOST_RESTARTS)
                        .isPresent();
    }

    /** The newest Pod that has failed, after which its Job either starts another or fails too. */
    public Optional<Pod> failedPod() {
        return Pods.newest(pods.stream()
                .filter(pod -> "Failed".equals(pod.getStatus().getPhase()))
                .toList());
    }

    private String podNote() {
        return Crash.worstIn(pods)
                .map(crash -> " Pod %s does not start. %s".formatted(crash.podName(), crash.description()))
                .or(() -> failedPod()
                        .map(pod -> " Pod %s has failed. See why with: kubectl logs -n %s %1$s --all-containers"
                                .formatted(Meta.name(pod), pod.getMetadata().getNamespace())))
                .orElse("");
    }

    private String phase() {
        return cluster.text("/status/phase");
    }

    private String state() {
        return Stream.concat(
                        Stream.of(
                                phase().isEmpty() ? "CloudNativePG has not taken it up" : phase(),
                                cluster.text("/status/phaseReason")),
                        warnings.stream().max(comparing(Meta::created)).map(Event::getMessage).stream())
                .filter(text -> !text.isEmpty())
                .map(text -> text.replaceFirst("\\.?$", "."))
                .collect(joining(" "));
    }

    private String idleNote() {
        return Optional.ofNullable(plan.restoreTime())
                .map(
                        " PostgreSQL reaches %s only if a later commit is archived, so use point: Latest if the database has been idle since then."
                                ::formatted)
                .orElse("");
    }
}
