package dev.rekindle.kube.model;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Follows an unfinished Job down to the thing that holds it up. */
public final class JobDiagnosis {
    /** The objects around a Job, as far as they are known. */
    public interface Surroundings {
        Optional<PersistentVolumeClaim> claim(String name);

        boolean hasStorageClass(String name);

        List<Event> warningsAbout(HasMetadata object);
    }

    private static final Set<String> IMAGE_FAULTS =
            Set.of("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull");
    private static final Set<String> ON_ITS_WAY = Set.of("ContainerCreating", "PodInitializing");

    private JobDiagnosis() {}

    public static Problem of(Job job, List<Pod> pods, Surroundings around) {
        String name = "Job " + Meta.name(job);
        if (Jobs.suspended(job)) {
            return Reason.JobSuspended.because(name + " is suspended. Resume it, or cancel the request.");
        }
        List<PersistentVolumeClaim> unbound = Pods.claimNames(
                        job.getSpec().getTemplate().getSpec())
                .stream()
                .flatMap(claim -> around.claim(claim).stream())
                .filter(claim -> !Claims.bound(claim))
                .toList();
        return unbound.stream()
                .flatMap(claim -> claimFault(claim, around).stream())
                .findFirst()
                .or(() -> Pods.newest(pods.stream()
                                .filter(pod -> !"Failed".equals(pod.getStatus().getPhase()))
                                .toList())
                        .map(pod -> ofPod(pod, unbound, around)))
                .orElseGet(() -> withoutPod(job, around))
                .within(name);
    }

    /** A known reason why a claim does not bind. */
    public static Optional<Problem> claimFault(PersistentVolumeClaim claim, Surroundings around) {
        String storageClass = claim.getSpec().getStorageClassName();
        if (storageClass != null && !storageClass.isEmpty() && !around.hasStorageClass(storageClass)) {
            return Optional.of(Reason.StorageClassMissing.because(
                    "claim %s asks for StorageClass %s, which does not exist. Create it, or a matching volume."
                            .formatted(Meta.name(claim), storageClass)));
        }
        return lastWarning(claim, around)
                .map(warning ->
                        Reason.ClaimUnbound.because("claim %s has no volume: %s".formatted(Meta.name(claim), warning)));
    }

    private static Problem withoutPod(Job job, Surroundings around) {
        return lastWarning(job, around)
                // Each attempt names another Pod, which would make a new message of the same news.
                .map(warning -> warning.replaceFirst("^.*pods \"[^\"]*\" is forbidden: ", ""))
                .map(warning -> (warning.contains("quota") ? Reason.QuotaExceeded : Reason.WaitingForPod)
                        .because("its Pod cannot be created: " + warning))
                .orElseGet(
                        () -> Reason.WaitingForPod.because(
                                "waiting for the Job controller to create a Pod. If this lasts, check kube-controller-manager."));
    }

    private static Problem ofPod(Pod pod, List<PersistentVolumeClaim> unbound, Surroundings around) {
        String name = "Pod " + Meta.name(pod);
        if (Meta.terminating(pod)) {
            return Reason.PodTerminating.because(
                    "%s is being deleted, and no other starts until node %s confirms that it has stopped. If this lasts, check that node."
                            .formatted(name, pod.getSpec().getNodeName()));
        }
        if (pod.getSpec().getNodeName() == null) {
            return unscheduled(pod, unbound);
        }
        for (ContainerStatus container :
                Pods.containers(pod).filter(status -> status.getState() != null).toList()) {
            ContainerStateWaiting waiting = container.getState().getWaiting();
            if (waiting != null && waiting.getReason() != null && !ON_ITS_WAY.contains(waiting.getReason())) {
                return IMAGE_FAULTS.contains(waiting.getReason())
                        ? Reason.ImagePullFailed.because("%s cannot pull image %s. Check the name and the registry. %s"
                                .formatted(name, container.getImage(), requireNonNullElse(waiting.getMessage(), "")))
                        : notStarting(name, requireNonNullElse(waiting.getMessage(), waiting.getReason()));
            }
            if (container.getName().equals(Jobs.PROBE_CONTAINER)
                    && container.getState().getRunning() != null) {
                return Reason.WaitingForReadinessProbe.because(
                        "the readinessProbe has not passed yet; see the log of container %s in %s."
                                .formatted(Jobs.PROBE_CONTAINER, name));
            }
        }
        if (!"Pending".equals(pod.getStatus().getPhase())) {
            return Reason.JobRunning.because(name + " is running.");
        }
        return lastWarning(pod, around)
                .map(warning -> notStarting(name, warning))
                .orElseGet(() -> Reason.WaitingForPod.because(
                        name + " is starting on node " + pod.getSpec().getNodeName() + "."));
    }

    private static Problem unscheduled(Pod pod, List<PersistentVolumeClaim> unbound) {
        Optional<String> refusal = Pods.condition(pod, "PodScheduled")
                .filter(scheduled -> "False".equals(scheduled.getStatus()))
                .map(PodCondition::getMessage);
        if (refusal.isPresent() && (unbound.isEmpty() || !refusal.get().contains("unbound"))) {
            return Reason.Unschedulable.because("Pod %s fits no node: %s".formatted(Meta.name(pod), refusal.get()));
        }
        if (unbound.isEmpty()) {
            return Reason.WaitingForPod.because("Pod " + Meta.name(pod) + " is waiting for the scheduler.");
        }
        String storageClass = unbound.get(0).getSpec().getStorageClassName();
        return storageClass == null
                ? Reason.StorageClassMissing.because(
                        "claim %s names no StorageClass, and the cluster has no default. Set a default, or create a matching volume."
                                .formatted(Meta.name(unbound.get(0))))
                : Reason.ClaimUnbound.because(
                        "claim %s is waiting for a volume of StorageClass \"%s\". If this lasts, check its provisioner."
                                .formatted(Meta.name(unbound.get(0)), storageClass));
    }

    private static Problem notStarting(String pod, String why) {
        return (why.contains("secret \"") || why.contains(" in Secret ")
                        ? Reason.SecretMissing
                        : Reason.ContainerNotStarting)
                .because(pod + " cannot start: " + why);
    }

    private static Optional<String> lastWarning(HasMetadata object, Surroundings around) {
        // A scheduling failure is read from the Pod's condition, which unlike an Event is withdrawn when it passes.
        return around.warningsAbout(object).stream()
                .filter(event -> !"FailedScheduling".equals(event.getReason()))
                .max(comparing((Event event) -> requireNonNullElse(event.getLastTimestamp(), ""))
                        .thenComparing(Meta::name))
                .map(Event::getMessage);
    }
}
