package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.just;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.model.JobDiagnosis;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Masking;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds out why a Job is not moving, or why it failed. */
public final class JobReports {
    private static final int TAIL_LINES = 10;
    private static final int TAIL_CHARS = 1024;
    private static final int READ_BYTES = 64 * 1024;

    private JobReports() {}

    /** What an unfinished Job is doing or waiting for. */
    public static Problem progress(Pass pass, Job job) {
        return JobDiagnosis.of(job, pass.tagged(Kind.POD, Watched.about(Meta.uid(job))), surroundings(pass));
    }

    /** As the caches know them. */
    public static JobDiagnosis.Surroundings surroundings(Pass pass) {
        return new JobDiagnosis.Surroundings() {
            @Override
            public Optional<PersistentVolumeClaim> claim(String name) {
                return pass.cached(Kind.CLAIM, name);
            }

            @Override
            public boolean hasStorageClass(String name) {
                return pass.cached(Kind.STORAGE_CLASS, name).isPresent()
                        || pass.kube().watches().cache(Kind.STORAGE_CLASS).blind();
            }

            @Override
            public List<Event> warningsAbout(HasMetadata object) {
                return pass.tagged(Kind.EVENT, Watched.about(Meta.uid(object)));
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
        String verdict = Jobs.failureText(job);
        return lastPod(pass, job)
                .chain(found -> found.flatMap(pod -> Pods.failedContainer(pod)
                                .map(container -> logTail(
                                                pass,
                                                pod,
                                                pass.api()
                                                        .logTail(
                                                                ObjectKey.of(pod),
                                                                container.getName(),
                                                                TAIL_LINES,
                                                                READ_BYTES),
                                                shown,
                                                execTarget)
                                        .map(tail -> exit(container) + Pods.failureText(pod) + " " + tail)))
                        .orElseGet(() -> just(verdict
                                + found.map(Pods::failureText).orElse(" Its Pod is gone, so there is no log."))));
    }

    /** The exit code and the last log lines of the last run of a container that the kubelet restarts. That run must have ended. */
    @CheckReturnValue
    public static Uni<String> lastRun(Pass pass, Pod pod, ContainerStatus container, Set<String> shown) {
        Uni<String> log = Pods.end(container).isPresent()
                ? pass.api().logTail(ObjectKey.of(pod), container.getName(), TAIL_LINES, READ_BYTES)
                : pass.api().previousLogTail(ObjectKey.of(pod), container.getName(), TAIL_LINES, READ_BYTES);
        return logTail(pass, pod, log, shown, Optional.empty()).map(tail -> exit(container) + " " + tail);
    }

    private static String exit(ContainerStatus container) {
        ContainerStateTerminated end = Pods.lastEnd(container).orElseThrow();
        String why = end.getReason() == null || end.getReason().equals("Error") ? "" : " (" + end.getReason() + ")";
        // Only the runtime writes a StartError's message. Any other may be the script's, and is not masked.
        String detail = "StartError".equals(end.getReason()) ? " " + end.getMessage() + "." : "";
        return "Container %s ended with exit code %d%s.%s"
                .formatted(container.getName(), end.getExitCode(), why, detail);
    }

    private static Uni<String> logTail(
            Pass pass, Pod pod, Uni<String> unmasked, Set<String> shown, Optional<Pod> execTarget) {
        String withheld = "Its log could not be read and masked; try: kubectl logs -n %s %s"
                .formatted(pass.namespace(), Meta.name(pod));
        // What cannot be looked up any more cannot be masked.
        if (execTarget.isEmpty() && Meta.hasLabel(pod, Labels.JOB_ROLE, PlanStep.Action.PostReadyExec.name())) {
            return just(withheld);
        }
        List<PodSpec> specs = Stream.concat(Stream.of(pod), execTarget.stream())
                .map(Pod::getSpec)
                .toList();
        return Uni.combine()
                .all()
                .unis(
                        Async.found(
                                specs.stream().flatMap(Masking::secretNames),
                                name -> pass.api()
                                        .get(Kind.SECRET, ObjectKey.of(pod).sibling(name))),
                        Async.found(
                                specs.stream().flatMap(Masking::configMapNames),
                                name -> pass.api()
                                        .get(Kind.CONFIG_MAP, ObjectKey.of(pod).sibling(name))),
                        unmasked)
                .with((secrets, configMaps, log) -> {
                    if (!specs.stream().flatMap(Masking::secretNames).allMatch(secrets::containsKey)) {
                        return withheld;
                    }
                    // A line cut off by the byte limit could end in half a credential, which no mask would match.
                    String whole =
                            log.getBytes(UTF_8).length < READ_BYTES ? log : log.substring(0, log.lastIndexOf('\n') + 1);
                    String masked = Masking.of(specs, shown, secrets.values(), configMaps.values())
                            .apply(whole)
                            .strip();
                    return masked.isEmpty()
                            ? "Its log is empty, or one overlong line."
                            : "Last log lines:\n" + Text.tail(masked, TAIL_CHARS);
                })
                .onFailure()
                .recoverWithItem(withheld);
    }
}
