package dev.rekindle.ops.plan.internal;

import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A container that the kubelet has restarted, and that is not ready. */
public record Crash(Pod pod, String container, int restarts, int exitCode) {
    /** Finds the container that has been restarted most often, among the Pods that are not Ready. */
    public static Optional<Crash> worstIn(List<Pod> pods) {
        return pods.stream()
                .filter(pod -> !Pods.available(pod))
                .flatMap(pod -> Pods.containers(pod).flatMap(container -> of(pod, container)))
                .max(comparingInt(Crash::restarts));
    }

    private static Stream<Crash> of(Pod pod, ContainerStatus container) {
        int restarts = requireNonNullElse(container.getRestartCount(), 0);
        return Pods.lastEnd(container).stream()
                .filter(end -> restarts > 0 && !Boolean.TRUE.equals(container.getReady()))
                .map(end -> new Crash(pod, container.getName(), restarts, end.getExitCode()));
    }

    public String podName() {
        return Meta.name(pod);
    }

    /** Says how the container ends, and where its log is. */
    public String description() {
        return "Container %s keeps ending with exit code %d. See why with: kubectl logs -n %s %s -c %1$s --previous"
                .formatted(container, exitCode, pod.getMetadata().getNamespace(), podName());
    }
}
