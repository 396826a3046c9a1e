package dev.rekindle.dp.backup.plan.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** How long a Full or Selective Backup may take. Without a limit, one hung script would stop every later run. */
public record Deadlines(Duration timeout) {
    private static final Duration DEFAULT = Duration.ofHours(24);
    private static final Duration TIME_TO_START = Duration.ofMinutes(30);

    /**
     * Reads the timeout from the Backup's annotation, or else from its policy's. An unreadable value gives the default,
     * so that it does not stop a Backup that has begun.
     */
    public static Deadlines of(Backup backup, Optional<BackupPolicy> policy) {
        return new Deadlines(setting(backup, policy).flatMap(Deadlines::parse).orElse(DEFAULT));
    }

    /** Refuses to start a Backup whose timeout annotation cannot be read. */
    public static Optional<Problem> objection(Backup backup, BackupPolicy policy) {
        return setting(backup, Optional.of(policy))
                .filter(text -> parse(text).isEmpty())
                .map(text -> Reason.InvalidSpec.because(
                        "The annotation %s is \"%s\", which is not a length of time. Write it like 90m, 36h or 3d."
                                .formatted(Labels.BACKUP_TIMEOUT, Text.shorten(text, 60))));
    }

    private static Optional<String> setting(Backup backup, Optional<BackupPolicy> policy) {
        return Meta.annotation(backup, Labels.BACKUP_TIMEOUT)
                .or(() -> policy.flatMap(found -> Meta.annotation(found, Labels.BACKUP_TIMEOUT)));
    }

    private static Optional<Duration> parse(String text) {
        return GoDuration.parse(text.strip())
                .or(() -> parseRetentionPeriod(text.strip()))
                .filter(length -> !length.isZero());
    }

    private static Optional<Duration> parseRetentionPeriod(String text) {
        return Retention.period(text).match(period -> period, wait -> Optional.empty(), refusal -> Optional.empty());
    }

    public Instant after(Instant start) {
        return Meta.after(start, timeout.toSeconds());
    }

    /** Returns the failure message for a Backup that began at {@code start}, if its time is up. */
    public Optional<String> missed(Instant start, Instant now, String state) {
        if (now.isBefore(after(start))) {
            return Optional.empty();
        }
        String limit = GoDuration.between(start, after(start)).replaceAll("(?<=h)0m0s$|(?<=m)0s$", "");
        return Optional.of(
                "The Backup did not end within %s. If it needs longer, set the annotation %s on its BackupPolicy. It was at: %s"
                        .formatted(limit, Labels.BACKUP_TIMEOUT, state));
    }

    /**
     * Returns the failure message for a Job whose Pod has not started in time, whether that is its first Pod or a
     * retry.
     */
    public static Optional<String> notStarted(
            Instant began, Job job, List<Pod> pods, List<Event> warnings, Problem state, Instant now) {
        return waitingSince(job, pods, warnings)
                .map(since -> since.isAfter(began) ? since : began)
                .filter(since -> state.reason() != Reason.JobRunning && now.isAfter(since.plus(TIME_TO_START)))
                .map(since ->
                        "It did not start within %d minutes. %s".formatted(TIME_TO_START.toMinutes(), state.message()));
    }

    /**
     * Returns since when the Job has been waiting for a Pod to start. The result is empty if the Job's earlier Pods
     * have been removed and nothing shows when, because the Job controller may only be backing off.
     */
    private static Optional<Instant> waitingSince(Job job, List<Pod> pods, List<Event> warnings) {
        return pods.stream()
                .flatMap(Deadlines::timesOfChange)
                .max(Instant::compareTo)
                .or(() -> hasHadAPod(job) ? firstWarningTime(warnings) : Optional.of(Meta.created(job)));
    }

    private static Optional<Instant> firstWarningTime(List<Event> warnings) {
        return warnings.stream()
                .flatMap(warning -> Stream.ofNullable(warning.getFirstTimestamp()))
                .map(Instant::parse)
                .min(Instant::compareTo);
    }

    /** Returns when the Pod was created, when it was deleted, and when it or any of its containers ended. */
    private static Stream<Instant> timesOfChange(Pod pod) {
        Stream<String> createdAndDeleted = Stream.of(
                pod.getMetadata().getCreationTimestamp(), pod.getMetadata().getDeletionTimestamp());
        Stream<String> podEnded = pod.getStatus().getConditions().stream()
                .filter(condition -> Pods.ended(pod))
                .map(PodCondition::getLastTransitionTime);
        Stream<String> containersEnded = Pods.containers(pod)
                .flatMap(container -> Pods.end(container).stream())
                .map(ContainerStateTerminated::getFinishedAt);
        return Stream.concat(createdAndDeleted, Stream.concat(podEnded, containersEnded))
                .filter(Objects::nonNull)
                .map(Instant::parse);
    }

    /** A Pod can be gone before the Job controller counts it as failed, so uncounted Pods are checked too. */
    private static boolean hasHadAPod(Job job) {
        JobStatus status = requireNonNullElse(job.getStatus(), new JobStatus());
        return Stream.of(status.getFailed(), status.getSucceeded(), status.getActive(), status.getTerminating())
                        .anyMatch(count -> count != null && count > 0)
                || Optional.ofNullable(status.getUncountedTerminatedPods())
                        .filter(pods -> !pods.getFailed().isEmpty()
                                || !pods.getSucceeded().isEmpty())
                        .isPresent();
    }
}
