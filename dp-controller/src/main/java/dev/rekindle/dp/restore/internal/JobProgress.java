package dev.rekindle.dp.restore.internal;

import static java.util.Comparator.comparingInt;
import static java.util.function.Predicate.not;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.dp.plan.Move;
import dev.rekindle.dp.plan.Report;
import dev.rekindle.dp.plan.internal.Transfers;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Chooses what the Ready condition of a Restore says while its Jobs run. */
final class JobProgress {
    /**
     * A healthy Pod is created, scheduled and started within this time. A status write for each of those stages would
     * tell nobody anything.
     */
    static final Duration QUIET_START = Duration.ofSeconds(2);

    /** The reasons of a Job that is doing well, the less advanced first. */
    private static final List<Reason> HEALTHY = List.of(Reason.WaitingForPod, Reason.JobRunning);

    private JobProgress() {}

    static Report report(Pass pass, Report report, List<ObservedJob> jobs) {
        JobRunner runner = new JobRunner(pass);
        boolean justCreated = starting(report.restore().status())
                && jobs.stream().allMatch(job -> Meta.within(QUIET_START, job.created(), pass.now()));
        List<Problem> states = jobs.stream().map(runner::progress).toList();
        // A blocked Job explains a standstill better.
        Stream<Problem> stall = Transfers.stall(report.status().progress(), pass.now()).stream();
        return mostUrgent(report.status(), Stream.concat(states.stream(), stall))
                .filter(problem -> problem.reason() != Reason.WaitingForPod || !justCreated)
                .map(report::waiting)
                .orElse(report);
    }

    /** A Job may be held because an earlier Job has no node yet. Whatever blocks that earlier Job then says more. */
    static Report whileHeld(Pass pass, Report report, List<ObservedJob> jobs, Problem held) {
        return report.waiting(jobs.stream()
                .filter(not(ObservedJob::awaitsRelease))
                .map(new JobRunner(pass)::progress)
                .filter(problem -> !HEALTHY.contains(problem.reason()))
                .findFirst()
                .orElse(held));
    }

    /** A Job that has failed outranks a Job that is blocked, and that outranks a Job that is doing well. */
    static Optional<Problem> mostUrgent(RestoreStatus status, Stream<Problem> ofRunningJobs) {
        return Move.firstFailure(status)
                .map(JobResults::problemOf)
                .map(problem -> problem.within("The Restore will fail once its other Jobs have ended"))
                .or(() -> ofRunningJobs.min(comparingInt(problem -> HEALTHY.indexOf(problem.reason()))));
    }

    /** Whether the last news of the Restore is that a step is starting. */
    static boolean starting(RestoreStatus status) {
        return hasReason(status, Reason.Starting);
    }

    /** When to read the scripts' progress again. No watch reports a new line in a log. */
    static Optional<Instant> nextReading(Report report) {
        RestoreStatus status = report.status();
        boolean scriptRuns = !status.progress().isEmpty() || hasReason(status, Reason.JobRunning);
        return status.allActions().stream()
                .filter(action -> scriptRuns)
                .flatMap(action -> Stream.ofNullable(action.startTime()))
                .max(Instant::compareTo)
                .map(start -> Transfers.nextReading(status.progress(), start, report.now()));
    }

    private static boolean hasReason(RestoreStatus status, Reason reason) {
        return Conditions.find(status.conditions(), Conditions.READY)
                .filter(ready -> ready.getReason().equals(reason.name()))
                .isPresent();
    }
}
