package dev.rekindle.kube.model.internal;

import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The end of a Job's script in a Pod that does not end. A service mesh may inject a proxy container that runs for ever,
 * and Kubernetes then never ends the Job.
 */
public record ScriptEnd(int exitCode) {
    /** Finds the end among the Job's Pods. It is empty wherever Kubernetes will end or retry the Job by itself. */
    public static Optional<ScriptEnd> of(Job job, List<Pod> pods) {
        if (Jobs.ended(job)) {
            return Optional.empty();
        }
        boolean kubeletRestarts =
                "OnFailure".equals(job.getSpec().getTemplate().getSpec().getRestartPolicy());
        return pods.stream()
                .filter(pod -> !Pods.ended(pod) && !stopping(pod) && hasInjectedContainer(pod))
                .flatMap(pod -> inPod(pod).filter(end -> end.succeeded() || !kubeletRestarts).stream())
                .findFirst();
    }

    private static boolean hasInjectedContainer(Pod pod) {
        return pod.getStatus().getContainerStatuses().stream()
                .anyMatch(container -> !JobContainers.MAIN.contains(container.getName()));
    }

    private static Optional<ScriptEnd> inPod(Pod pod) {
        return pod.getStatus().getContainerStatuses().stream()
                .filter(container -> JobContainers.MAIN.contains(container.getName()))
                .flatMap(container -> Pods.end(container).stream())
                .map(end -> new ScriptEnd(end.getExitCode()))
                .findFirst();
    }

    /** Such a Pod ends soon, and the Job controller then decides. Its script may have exited with 0 only because it was told to stop. */
    private static boolean stopping(Pod pod) {
        return Meta.terminating(pod) || Pods.disruption(pod).isPresent();
    }

    public boolean succeeded() {
        return exitCode == 0;
    }

    /** Whether the Job's Pod failure policy names this exit code. */
    public boolean failsByPolicyOf(Job job) {
        return Stream.ofNullable(job.getSpec().getPodFailurePolicy())
                .flatMap(policy -> policy.getRules().stream())
                .flatMap(rule -> Stream.ofNullable(rule.getOnExitCodes()))
                .anyMatch(codes -> codes.getValues().contains(exitCode));
    }
}
