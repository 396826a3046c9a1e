package dev.rekindle.dp.backup.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.backup.plan.ScriptReport;
import dev.rekindle.dp.backup.plan.Timetable;
import dev.rekindle.dp.backup.plan.internal.ArchiverLag;
import dev.rekindle.dp.backup.plan.internal.Succession;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One pass over a Continuous Backup that is Running. It keeps the {@link Archivers} running, records how far they have
 * come, and stops them when the Backup is no longer wanted. If archiving fails, the Backup stays Running and {@code
 * status.failureReason} gives the error, since what has been archived can still be restored.
 */
record ContinuousBackupReconciler(Pass pass, Backup backup, Optional<BackupPolicy> policy, JobImages images) {
    /** An archiver that is stopping makes a last report, which can be read only for a few seconds. */
    private static final Next SOON = new Next.After(Duration.ofSeconds(1));

    private static final Next WHILE_STALLED = new Next.After(Duration.ofSeconds(10));

    /** The Backup's next status or what it waits for, and when it needs another pass. */
    record Result(Verdict<BackupStatus> verdict, Next next) {}

    Uni<Result> advance() {
        return readSchedules()
                .map(schedules -> Timetable.keeping(backup, schedules))
                .chain(this::follow);
    }

    /** A schedule that cannot be decoded must not pass for a schedule that was deleted. */
    private Uni<List<BackupSchedule>> readSchedules() {
        Optional<String> name = Meta.label(backup, Labels.SCHEDULE);
        if (name.isEmpty() || Meta.terminating(backup)) {
            return just(List.of());
        }
        // The label holds a shortened name if the schedule's own is too long.
        return pass.fresh(Kind.BACKUP_SCHEDULE, name.get())
                .chain(found -> found.isPresent()
                        ? just(List.of(found.get()))
                        : pass.freshListBeyondDoubt(
                                Kind.BACKUP_SCHEDULE,
                                Query.in(pass.namespace()),
                                schedule -> Names.fit(KubeApi.keyOf(schedule).name())
                                        .equals(name.get())));
    }

    private Uni<Result> follow(Optional<BackupSchedule.Entry> entry) {
        Optional<History> next = Succession.supersededBy(backup, policy);
        if (next.isPresent() && isWanted(backup, entry)) {
            // The successor comes first, so that no crash leaves the database without a log.
            return Children.ensure(
                            pass,
                            Kind.BACKUP,
                            Succession.nextLog(backup, next.get()),
                            existing -> true,
                            Reason.NameTaken)
                    .chain(this::stop);
        }
        if (mustStop(backup, entry)) {
            return stop();
        }
        Optional<String> newPeriod = entry.map(BackupSchedule.Entry::retentionPeriod)
                .filter(period -> !period.equals(backup.getSpec().retentionPeriod()));
        if (newPeriod.isPresent()) {
            return setRetentionPeriod(newPeriod.get());
        }
        return archive(Timetable.interval(
                entry.map(BackupSchedule.Entry::cronExpression).orElse("")));
    }

    /**
     * A stop that has begun is carried through, even if the schedule wants the Backup again.
     *
     * @param entry the schedule entry that wants the Backup to keep running, if there is one
     */
    static boolean mustStop(Backup backup, Optional<BackupSchedule.Entry> entry) {
        boolean stopBegun =
                backup.status().actions().stream().anyMatch(action -> Backup.COMPLETED.equals(action.phase()));
        return stopBegun || !isWanted(backup, entry);
    }

    private static boolean isWanted(Backup backup, Optional<BackupSchedule.Entry> entry) {
        return !Meta.terminating(backup) && (Meta.label(backup, Labels.SCHEDULE).isEmpty() || entry.isPresent());
    }

    private Uni<Result> setRetentionPeriod(String period) {
        return pass.api()
                .patch(Kind.BACKUP, backup, Map.of("spec", Map.of("retentionPeriod", period)))
                .replaceWith(new Result(
                        waitFor(Reason.Starting, "The retention period follows the schedule's."), Next.ON_CHANGE));
    }

    /** The Backup ends only after its archivers have ended, so that its time range includes what they store last. */
    private Uni<Result> stop() {
        return new JobRunner(pass)
                .deleteOwned(Meta.uid(backup), any -> true)
                .chain(() -> ArchiverPods.read(pass, backup))
                .chain(pods ->
                        lastReports(pods).map(status -> endOnceStopped(status, pods.liveAndReachable(pass.now()))));
    }

    private Result endOnceStopped(BackupStatus status, List<Pod> stopping) {
        return stopping.isEmpty()
                ? new Result(go(ended(status, backup.getSpec(), pass.now())), Next.ON_CHANGE)
                : awaitPods(
                        withActionsIn(Backup.COMPLETED, status), ArchiverPods.notStoppedYet(stopping), Duration.ZERO);
    }

    /** A Backup that never reported a time range fails. Otherwise its start and its end would pass for such a range. */
    static BackupStatus ended(BackupStatus status, Backup.Spec spec, Instant now) {
        boolean archived = status.timeRange() != null;
        Optional<String> failure =
                archived ? Optional.empty() : Optional.of("It was stopped before it had archived anything.");
        return Retention.ended(withActionsIn(archived ? Backup.COMPLETED : Backup.FAILED, status), spec, failure, now);
    }

    private static BackupStatus withActionsIn(String phase, BackupStatus status) {
        return status.withActions(
                status.actions().stream().map(action -> action.withPhase(phase)).toList());
    }

    private Uni<Result> archive(Duration interval) {
        Uni<Verdict<BackupJobs>> jobs = new RecipeReader(pass, backup.getSpec())
                .toContinue(backup, policy, images)
                .verdict();
        return Uni.combine()
                .all()
                .unis(jobs, ArchiverPods.read(pass, backup))
                .withUni((recipe, pods) -> archive(recipe, pods, interval));
    }

    private Uni<Result> archive(Verdict<BackupJobs> recipe, ArchiverPods pods, Duration interval) {
        Duration reportInterval = reportInterval(recipe);
        Duration round = interval.plus(reportInterval);
        Next next = pods.liveAndReachable(pass.now()).stream().anyMatch(Meta::terminating)
                ? SOON
                : new Next.After(reportInterval);
        return Step.of(recipe)
                .check(jobs -> new RepositoryCopies(pass, jobs.repo()).ensureFor(backup))
                .then(jobs -> new Archivers(pass, jobs, pods, interval, round).keepRunning())
                .map(status -> new Result(go(status), next))
                .orElseAwait(problem -> blocked(problem, pods, next, round));
    }

    private static Duration reportInterval(Verdict<BackupJobs> recipe) {
        return ArchiverLag.reportInterval(
                recipe instanceof Verdict.Go<BackupJobs> jobs
                        ? Optional.of(jobs.value().actionSet())
                        : Optional.empty());
    }

    /**
     * An archiver outlives its database to store what it has received, so its report is read whatever the problem is.
     */
    private Uni<Result> blocked(Problem problem, ArchiverPods pods, Next next, Duration round) {
        boolean beingReplaced = problem.reason() == Reason.PodTerminating;
        if (beingReplaced) {
            return lastReports(pods).map(status -> awaitPods(status, problem.message(), round));
        }
        // The kubelet would hand a running archiver the settings of a repository that has moved.
        boolean repositoryMoved = problem.reason() == Reason.BackupUnusable;
        JobRunner runner = new JobRunner(pass);
        return runner.deleteOwned(Meta.uid(backup), job -> repositoryMoved || runner.holdsDeletedClaim(job))
                .chain(() -> lastReports(pods))
                .map(status -> new Result(go(status.withFailureReason(problem.message())), next));
    }

    /** Waiting for an archiver's Pod to stop is routine, and counts as a failure only once it lasts. */
    private Result awaitPods(BackupStatus status, String why, Duration round) {
        Instant began = requireNonNullElse(status.startTimestamp(), pass.now());
        return Archivers.overdue(status.timeRange(), began, round, why, pass.now())
                .map(stall -> new Result(go(status.withFailureReason(stall)), WHILE_STALLED))
                .orElseGet(() -> new Result(go(status), SOON));
    }

    private Uni<BackupStatus> lastReports(ArchiverPods pods) {
        BackupStatus before = backup.status();
        return each(before.actions(), new ArchiverReports(pass, pods.all())::withReport)
                .map(actions -> actions.equals(before.actions())
                        ? before
                        : ScriptReport.overlapped(before.withActions(actions)));
    }
}
