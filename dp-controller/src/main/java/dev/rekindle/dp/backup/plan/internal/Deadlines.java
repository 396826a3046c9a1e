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
    private static final Duration TO_START = Duration.ofMinutes(30);

    /** By the Backup's annotation, else its policy's. A value that cannot be read does not stop a Backup that has begun. */
    public static Deadlines of(Backup backup, Optional<BackupPolicy> policy) {
        return new Deadlines(setting(backup, policy).flatMap(Deadlines::parse).orElse(DEFAULT));
    }

    public static Optional<Problem> objection(Backup backup, BackupPolicy policy) {
        return setting(backup, Optional.of(policy))
                .filter(text -> parse(text).isEmpty())
                .map(text -> Reason.InvalidSpec.because(
                        "The annotation %s is \"%s\", which is no length of time. Write it like 90m, 36h or 3d."
                                .formatted(Labels.BACKUP_TIMEOUT, Text.shorten(text, 60))));
    }

    private static Optional<String> setting(Backup backup, Optional<BackupPolicy> policy) {
        return Meta.annotation(backup, Labels.BACKUP_TIMEOUT)
                .or(() -> policy.flatMap(found -> Meta.annotation(found, Labels.BACKUP_TIMEOUT)));
    }

    private static Optional<Duration> parse(String text) {
        return GoDuration.parse(text.strip())
                .or(() -> Retention.period(text.strip())
                        .<Optional<Duration>>match(
                                period -> period, wait -> Optional.empty(), refusal -> Optional.empty()))
                .filter(length -> !length.isZero());
    }

    public Instant after(Instant start) {
        return Meta.after(start, timeout.toSeconds());
    }

    /** The failure of work that began then, if its time is up. */
    public Optional<String> missed(Instant start, Instant now, String state) {
        return now.isBefore(after(start))
                ? Optional.empty()
                : Optional.of(
                        "The Backup did not end within %s. If it needs longer, set the annotation %s on its BackupPolicy. It was at: %s"
                                .formatted(
                                        GoDuration.between(start, after(start)).replaceAll("(?<=h)0m0s$|(?<=m)0s$", ""),
                                        Labels.BACKUP_TIMEOUT,
                                        state));
    }

    /** The failure of a Job whose Pod, be it the first or a retry, has not come up in time. */
    public static Optional<String> notStarted(
            Instant began, Job job, List<Pod> pods, List<Event> warnings, Problem state, Instant now) {
        return waitingSince(job, pods, warnings)
                .map(since -> since.isAfter(began) ? since : began)
                .filter(since -> state.reason() != Reason.JobRunning && now.isAfter(since.plus(TO_START)))
                .map(since ->
                        "It did not start within %d minutes. %s".formatted(TO_START.toMinutes(), state.message()));
    }

    /** Empty if the earlier Pods have been removed and nothing shows when: the Job controller may only be pausing. */
    private static Optional<Instant> waitingSince(Job job, List<Pod> pods, List<Event> warnings) {
        boolean first = !hasHadAPod(job);
        return pods.stream()
                .flatMap(Deadlines::moments)
                .max(Instant::compareTo)
                .or(() -> first
                        ? Optional.of(Meta.created(job))
                        : warnings.stream()
                                .flatMap(warning -> Stream.ofNullable(warning.getFirstTimestamp()))
                                .map(Instant::parse)
                                .min(Instant::compareTo));
    }

    private static Stream<Instant> moments(Pod pod) {
        return Stream.concat(
                        Stream.of(
                                pod.getMetadata().getCreationTimestamp(),
                                pod.getMetadata().getDeletionTimestamp()),
                        Stream.concat(
                                pod.getStatus().getConditions().stream()
                                        .filter(condition -> Pods.ended(pod))
                                        .map(PodCondition::getLastTransitionTime),
                                Pods.containers(pod)
                                        .flatMap(container -> Pods.end(container).stream())
                                        .map(ContainerStateTerminated::getFinishedAt)))
                .filter(Objects::nonNull)
                .map(Instant::parse);
    }

    /** The Job controller lets a Pod go before it counts it as failed. */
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
