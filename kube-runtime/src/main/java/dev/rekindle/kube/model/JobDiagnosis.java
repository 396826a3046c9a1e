package dev.rekindle.kube.model;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Finds what an unfinished Job is waiting for, by looking at its claims, its Pod and their Events. */
public final class JobDiagnosis {
    /** The objects around a Job, as far as they are known. */
    public interface Surroundings {
        Optional<PersistentVolumeClaim> claim(String name);

        boolean hasStorageClass(String name);

        List<Event> warningsAbout(HasMetadata object);
    }

    private static final Duration USUAL_START = Duration.ofMinutes(1);

    private JobDiagnosis() {}

    /** Says what the Job is waiting for, or that it is running. */
    public static Problem of(Job job, List<Pod> pods, Surroundings around) {
        String name = "Job " + Meta.name(job);
        if (Jobs.idle(job)) {
            return Reason.JobSuspended.because(name + whyIdle(job));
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
                .or(() -> currentPod(pods).map(pod -> ofPod(pod, unbound, around)))
                .orElseGet(() -> withoutPod(job, around))
                .within(name + lateStart(job, pods));
    }

    private static String whyIdle(Job job) {
        if (!Jobs.suspended(job)) {
            return " has parallelism 0. Set that to 1, or cancel the request.";
        }
        return Meta.label(job, Labels.KUEUE_QUEUE)
                .map(" waits for Kueue to admit it from queue %s. If this lasts, see its Workload."::formatted)
                .orElse(" is suspended. Resume it, or cancel the request.");
    }

    /**
     * An eviction uses up no retry, and usually leaves no Pod behind. A Job that starts over again and again must still
     * not look as if it were doing well.
     */
    private static String lateStart(Job job, List<Pod> pods) {
        Optional<Instant> began = Optional.ofNullable(job.getStatus())
                .map(JobStatus::getStartTime)
                .map(Instant::parse);
        return began.flatMap(start -> currentPod(pods)
                        .map(Meta::created)
                        .filter(created -> created.isAfter(start.plus(USUAL_START)))
                        .map(created -> " (it began at %s, but this Pod only at %s, as after a retry or an eviction)"
                                .formatted(start, created)))
                .orElse("");
    }

    private static Optional<Pod> currentPod(List<Pod> pods) {
        return Pods.newest(pods.stream()
                .filter(pod -> !"Failed".equals(pod.getStatus().getPhase()))
                .toList());
    }

    /** Why a claim does not bind, if its StorageClass or its Events tell. */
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
                // Each attempt names another Pod. With that name in it, the message would change although the cause has
                // not.
                .map(warning -> warning.replaceFirst("^.*pods \"[^\"]*\" is forbidden: ", ""))
                .map(warning -> (warning.contains("quota") ? Reason.QuotaExceeded : Reason.WaitingForPod)
                        .because("its Pod cannot be created: " + warning + remedy(warning)))
                .orElseGet(
                        () -> Reason.WaitingForPod.because(
                                "waiting for the Job controller to create a Pod. If this lasts, check kube-controller-manager."));
    }

    private static String remedy(String refusal) {
        if (refusal.contains("must specify")) {
            return ". Set these resources in the operator's Job template, and create the request again. A LimitRange also helps this very Job.";
        }
        return refusal.contains("runAsUser")
                ? ". See docs/jobs.md for which Jobs run as root, and how to change their user."
                : "";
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
        return Pods.containers(pod)
                .flatMap(container -> ofContainer(name, container).stream())
                .findFirst()
                .orElseGet(() -> startingOrRunning(name, pod, around));
    }

    private static Optional<Problem> ofContainer(String pod, ContainerStatus container) {
        ContainerState state = container.getState();
        if (state == null) {
            return Optional.empty();
        }
        ContainerStateWaiting waiting = state.getWaiting();
        if (waiting != null && waiting.getReason() != null && !Pods.startsNormally(waiting)) {
            return Optional.of(stuckContainer(pod, container, waiting));
        }
        if (container.getName().equals(Jobs.PROBE_CONTAINER) && state.getRunning() != null) {
            return Optional.of(Reason.WaitingForReadinessProbe.because(
                    "the readinessProbe has not passed yet; see the log of container %s in %s."
                            .formatted(Jobs.PROBE_CONTAINER, pod)));
        }
        return Optional.empty();
    }

    private static Problem stuckContainer(String pod, ContainerStatus container, ContainerStateWaiting waiting) {
        if (Pods.lacksImage(container)) {
            return Reason.ImagePullFailed.because("%s cannot pull image %s. Check the name and the registry. %s"
                    .formatted(pod, container.getImage(), requireNonNullElse(waiting.getMessage(), "")));
        }
        return notStarting(pod, requireNonNullElse(waiting.getMessage(), waiting.getReason()));
    }

    private static Problem startingOrRunning(String name, Pod pod, Surroundings around) {
        if (!"Pending".equals(pod.getStatus().getPhase())) {
            return Reason.JobRunning.because(name + " is running.");
        }
        String node = pod.getSpec().getNodeName();
        return attachedElsewhere(name, pod, around)
                .or(() -> lastWarning(pod, around).map(warning -> notStarting(name, warning)))
                .orElseGet(() -> Reason.WaitingForPod.because(name + " is starting on node " + node + "."));
    }

    /** The warning stays after the volume has been attached, so it counts only until the kubelet has started the Pod. */
    private static Optional<Problem> attachedElsewhere(String name, Pod pod, Surroundings around) {
        boolean mounted = Pods.condition(pod, "PodReadyToStartContainers")
                .filter(ready -> "True".equals(ready.getStatus()))
                .isPresent();
        return around.warningsAbout(pod).stream()
                .map(Event::getMessage)
                .filter(warning -> !mounted && warning != null && warning.contains("Multi-Attach"))
                .max(Comparator.naturalOrder())
                .map(warning -> Reason.VolumeAttachedElsewhere.because(
                        "%s on node %s waits for a ReadWriteOnce volume that another node has. It goes on when that node's Pods have ended. If an archiver holds the repository's claim there, stop its Continuous Backup for now, and then move to a bucket or a ReadWriteMany repository. %s"
                                .formatted(name, pod.getSpec().getNodeName(), warning)));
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
        return unboundClaim(unbound.get(0));
    }

    private static Problem unboundClaim(PersistentVolumeClaim claim) {
        String storageClass = claim.getSpec().getStorageClassName();
        if (storageClass == null) {
            return Reason.StorageClassMissing.because(
                    "claim %s names no StorageClass, and the cluster has no default. Set a default, or create a matching volume."
                            .formatted(Meta.name(claim)));
        }
        return Reason.ClaimUnbound.because(
                "claim %s is waiting for a volume of StorageClass \"%s\". If this lasts, check its provisioner."
                        .formatted(Meta.name(claim), storageClass));
    }

    private static Problem notStarting(String pod, String why) {
        boolean aboutSecret = why.contains("secret \"") || why.contains(" in Secret ");
        Reason reason = aboutSecret ? Reason.SecretMissing : Reason.ContainerNotStarting;
        return reason.because(pod + " cannot start: " + why);
    }

    private static Optional<String> lastWarning(HasMetadata object, Surroundings around) {
        // A scheduling failure is read from the Pod's condition instead, since its Event remains after the Pod is
        // scheduled.
        return around.warningsAbout(object).stream()
                .filter(event -> !"FailedScheduling".equals(event.getReason()))
                .max(comparing((Event event) -> requireNonNullElse(event.getLastTimestamp(), ""))
                        .thenComparing(Meta::name))
                .map(Event::getMessage);
    }
}
