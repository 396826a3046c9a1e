package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.model.JobDiagnosis;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds out why a Job is not moving, or why it failed. */
public final class JobReports {

    private JobReports() {}

    /** What an unfinished Job is doing or waiting for. */
    public static Problem progress(Pass pass, Job job) {
        List<Trimmed<Pod>> pods = new Caches(pass).tagged(Kind.POD, Watched.about(Meta.uid(job)));
        return JobDiagnosis.of(job, Trimmed.keptFieldsOf(pods), surroundings(pass));
    }

    /** The claims, StorageClasses and warnings around a Job, as the caches know them. */
    public static JobDiagnosis.Surroundings surroundings(Pass pass) {
        Caches caches = new Caches(pass);
        return new JobDiagnosis.Surroundings() {
            @Override
            public Optional<PersistentVolumeClaim> claim(String name) {
                return caches.get(Kind.CLAIM, name).map(Trimmed::keptFields);
            }

            @Override
            public boolean hasStorageClass(String name) {
                return caches.get(Kind.STORAGE_CLASS, name).isPresent() || caches.blind(Kind.STORAGE_CLASS);
            }

            @Override
            public List<Event> warningsAbout(HasMetadata object) {
                return Trimmed.keptFieldsOf(caches.tagged(Kind.EVENT, Watched.about(Meta.uid(object))));
            }
        };
    }

    /** The Job's Pod that succeeded, or else its newest, read afresh. Empty if all have been removed. */
    @CheckReturnValue
    public static Uni<Optional<Pod>> lastPod(Pass pass, Job job) {
        return pass.api()
                .list(
                        Kind.POD,
                        Query.in(pass.namespace()).labelled("batch.kubernetes.io/controller-uid", Meta.uid(job)))
                .map(pods -> pods.stream()
                        .filter(pod -> "Succeeded".equals(pod.getStatus().getPhase()))
                        .findFirst()
                        .or(() -> Pods.newest(pods)));
    }

    /**
     * The exit code and the last log lines of a failed Job.
     *
     * @param shown the variables whose values people may see; all others are masked in the log
     * @param execTarget the Pod that the command really ran in, whose variables it could print too
     */
    @CheckReturnValue
    public static Uni<String> failure(Pass pass, Job job, Set<String> shown, Optional<Pod> execTarget) {
        return lastPod(pass, job).chain(found -> {
            Optional<ContainerStatus> container = found.flatMap(Pods::failedContainer);
            return container.isPresent()
                    ? containerFailure(pass, found.orElseThrow(), container.get(), shown, execTarget)
                    : just(Jobs.failureText(job)
                            + found.map(Pods::failureText).orElse(" Its Pod is gone, so there is no log."));
        });
    }

    /** The masked last log lines of one container of a Job, however it ended. The text is empty if the Pod is gone. */
    @CheckReturnValue
    public static Uni<String> output(Pass pass, Job job, String container, Set<String> shown) {
        return lastPod(pass, job)
                .chain(found -> found.map(pod -> new MaskedLog(pass, pod, shown, Optional.empty()).tail(container))
                        .orElse(just("")))
                .map(tail -> tail.replace(MaskedLog.HEADING, ""));
    }

    private static Uni<String> containerFailure(
            Pass pass, Pod pod, ContainerStatus container, Set<String> shown, Optional<Pod> execTarget) {
        return new MaskedLog(pass, pod, shown, execTarget)
                .tail(container.getName())
                .map(tail -> exit(container) + Pods.failureText(pod) + " " + tail);
    }

    /**
     * The exit code and the last log lines of the last run of a container that the kubelet restarts. That run must have
     * ended.
     */
    @CheckReturnValue
    public static Uni<String> lastRun(Pass pass, Pod pod, ContainerStatus container, Set<String> shown) {
        MaskedLog log = new MaskedLog(pass, pod, shown, Optional.empty());
        Uni<String> lastLines =
                Pods.end(container).isPresent() ? log.tail(container.getName()) : log.previousTail(container.getName());
        return lastLines.map(tail -> exit(container) + " " + tail);
    }

    private static String exit(ContainerStatus container) {
        ContainerStateTerminated end = Pods.lastEnd(container).orElseThrow();
        String why = end.getReason() == null || end.getReason().equals("Error") ? "" : " (" + end.getReason() + ")";
        // The container runtime writes the message of a StartError. Any other message may come from the script, and is
        // left out because it is not masked.
        String detail = "StartError".equals(end.getReason()) ? " " + end.getMessage() + "." : "";
        return "Container %s ended with exit code %d%s.%s"
                .formatted(container.getName(), end.getExitCode(), why, detail);
    }
}
