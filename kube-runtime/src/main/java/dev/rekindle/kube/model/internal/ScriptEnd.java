package dev.rekindle.kube.model.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The end of a Job's script in a Pod that has not ended yet, or never will. A service mesh may inject a proxy container that runs for ever,
 * and Kubernetes then never ends the Job.
 */
public record ScriptEnd(int exitCode) {
    /** Finds the end among the Job's Pods. It is empty wherever the outcome is for Kubernetes to decide. */
    public static Optional<ScriptEnd> of(Job job, List<Pod> pods) {
        if (Jobs.ended(job)) {
            return Optional.empty();
        }
        boolean kubeletRestarts =
                "OnFailure".equals(job.getSpec().getTemplate().getSpec().getRestartPolicy());
        return pods.stream()
                .filter(pod -> !stopping(pod) && (outlivesScript(pod) || hasPassedItsCheck(job, pod)))
                .flatMap(pod -> inPod(pod).filter(end -> end.succeeded() || !kubeletRestarts).stream())
                .findFirst();
    }

    /**
     * Whether a script that fills claims has succeeded. Kubernetes takes two more seconds to say so, and the Restore would
     * wait for that. Only a Job whose claims are checked counts, since its check never exits with 0 when it is stopped.
     */
    private static boolean hasPassedItsCheck(Job job, Pod pod) {
        return Meta.label(pod, Labels.RESTORE_UID).isPresent()
                && exitCodesOfPolicy(job).findAny().isPresent()
                && !"Failed".equals(pod.getStatus().getPhase())
                && inPod(pod).filter(ScriptEnd::succeeded).isPresent();
    }

    private static boolean outlivesScript(Pod pod) {
        return !Pods.ended(pod)
                && pod.getStatus().getContainerStatuses().stream()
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
        return exitCodesOfPolicy(job).anyMatch(code -> code == exitCode);
    }

    private static Stream<Integer> exitCodesOfPolicy(Job job) {
        return Stream.ofNullable(job.getSpec().getPodFailurePolicy())
                .flatMap(policy -> policy.getRules().stream())
                .flatMap(rule -> Stream.ofNullable(rule.getOnExitCodes()))
                .flatMap(codes -> codes.getValues().stream());
    }
}
