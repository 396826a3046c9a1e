package dev.rekindle.kube.model;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Comparator.comparing;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.dataprotection.PodSelector;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimVolumeSource;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Volume;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Questions about Pods. */
public final class Pods {
    private static final Set<String> IMAGE_FAULTS =
            Set.of("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "RegistryUnavailable");

    private static final Set<String> STARTING_NORMALLY = Set.of("ContainerCreating", "PodInitializing");

    private Pods() {}

    /** Whether the Pod is Ready and is not being deleted. */
    public static boolean available(Pod pod) {
        return !Meta.terminating(pod)
                && condition(pod, "Ready")
                        .filter(ready -> "True".equals(ready.getStatus()))
                        .isPresent();
    }

    /** Whether the Pod has succeeded or failed, so that none of its containers will run again. */
    public static boolean ended(Pod pod) {
        return "Succeeded".equals(pod.getStatus().getPhase())
                || "Failed".equals(pod.getStatus().getPhase());
    }

    public static Optional<PodCondition> condition(Pod pod, String type) {
        return pod.getStatus().getConditions().stream()
                .filter(condition -> type.equals(condition.getType()))
                .findFirst();
    }

    /** The condition of a Pod that the cluster is stopping or has stopped, as by a node drain or a preemption. */
    public static Optional<PodCondition> disruption(Pod pod) {
        return condition(pod, "DisruptionTarget").filter(target -> "True".equals(target.getStatus()));
    }

    public static Optional<ContainerStateWaiting> waiting(ContainerStatus container) {
        return Optional.ofNullable(container.getState()).map(ContainerState::getWaiting);
    }

    /** Whether the container waits only as every container does before it starts. */
    public static boolean startsNormally(ContainerStateWaiting waiting) {
        return waiting.getReason() != null && STARTING_NORMALLY.contains(waiting.getReason());
    }

    /** Whether the container waits because its image cannot be pulled. */
    public static boolean lacksImage(ContainerStatus container) {
        return waiting(container)
                .map(ContainerStateWaiting::getReason)
                .filter(IMAGE_FAULTS::contains)
                .isPresent();
    }

    public static List<String> claimNames(PodSpec spec) {
        return spec.getVolumes().stream()
                .map(Volume::getPersistentVolumeClaim)
                .filter(Objects::nonNull)
                .map(PersistentVolumeClaimVolumeSource::getClaimName)
                .toList();
    }

    /** The claims that a Pod mounts, read from its raw JSON. */
    public static List<String> claimNames(JsonNode pod) {
        return pod.path("spec").path("volumes").findValuesAsString("claimName");
    }

    public static Optional<Pod> newest(List<Pod> pods) {
        return pods.stream().max(comparing(Meta::created).thenComparing(Meta::name));
    }

    public static Stream<ContainerStatus> containers(Pod pod) {
        return Stream.concat(
                pod.getStatus().getInitContainerStatuses().stream(), pod.getStatus().getContainerStatuses().stream());
    }

    public static Optional<ContainerStateTerminated> end(ContainerStatus container) {
        return Optional.ofNullable(container.getState()).map(ContainerState::getTerminated);
    }

    /** The end of the container's last finished run, even if the kubelet has restarted it since. */
    public static Optional<ContainerStateTerminated> lastEnd(ContainerStatus container) {
        return end(container)
                .or(() -> Optional.ofNullable(container.getLastState()).map(ContainerState::getTerminated));
    }

    public static Optional<ContainerStatus> failedContainer(Pod pod) {
        return containers(pod)
                .filter(container ->
                        end(container).filter(end -> end.getExitCode() != 0).isPresent())
                .findFirst();
    }

    /** The kubelet's message about a Pod that failed as a whole, such as by eviction, after a space. Empty if there is none. */
    public static String failureText(Pod pod) {
        return pod.getStatus().getMessage() == null
                ? ""
                : " Pod " + Meta.name(pod) + ": " + pod.getStatus().getMessage();
    }

    /**
     * Chooses Pods by a selector. Strategy All gives every match that has not ended, in name order. Otherwise the choice is
     * the first available match, or else the first available match of the fallback selector.
     */
    public static Verdict<List<Pod>> choose(PodSelector selector, List<Pod> pods) {
        List<Pod> matching = matching(selector.labelSelector(), pods);
        List<Pod> fallback =
                selector.fallbackLabelSelector() == null ? List.of() : matching(selector.fallbackLabelSelector(), pods);
        List<Pod> chosen = selector.selectsAll()
                ? matching
                : Stream.concat(matching.stream(), fallback.stream())
                        .filter(Pods::available)
                        .limit(1)
                        .toList();
        return chosen.isEmpty() ? waitFor(Reason.TargetPodNotReady, whyNoneIsChosen(selector, matching)) : go(chosen);
    }

    private static String whyNoneIsChosen(PodSelector selector, List<Pod> matching) {
        String wanted = Selectors.describe(selector.labelSelector());
        if (matching.isEmpty()) {
            return "Waiting for a Pod that matches %s; there is none. Start one, or correct the selector."
                    .formatted(wanted);
        }
        String notReady = Text.list(matching.stream().map(Meta::name).toList());
        return "Waiting for a Pod that matches %s to be Ready; not Ready: %s.".formatted(wanted, notReady);
    }

    /** The matches that have not ended, in name order. Pods of Rekindle's Jobs can carry a workload's labels, so they never match, except for a drill's scratch server that is asked for as such. */
    public static List<Pod> matching(LabelSelector selector, List<Pod> pods) {
        boolean ofScratchServer =
                DrillQuestions.SCRATCH_SERVER.equals(selector.getMatchLabels().get(Labels.JOB_ROLE));
        return pods.stream()
                .filter(pod -> !ended(pod)
                        && (ofScratchServer || Meta.label(pod, Labels.JOB_ROLE).isEmpty())
                        && Selectors.matches(selector, pod.getMetadata().getLabels()))
                .sorted(comparing(Meta::name))
                .toList();
    }
}
