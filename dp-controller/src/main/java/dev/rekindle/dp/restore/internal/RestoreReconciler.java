package dev.rekindle.dp.restore.internal;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.dp.backup.plan.Task.Stage;
import dev.rekindle.dp.plan.Report;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.control.internal.Reconciler;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Takes a Restore through its life: {@link RestorePlanFlow} pins the plan, {@link RestoreExecutor} carries it out, and
 * {@link RestoreCleanup} removes what is left.
 */
public final class RestoreReconciler implements Reconciler<Restore, RestoreStatus> {
    @Override
    public Kind<Restore> kind() {
        return Kind.RESTORE;
    }

    @Override
    public boolean usesFinalizer() {
        return true;
    }

    /**
     * The clean-up of a Completed Restore can wait. The clean-up after any other end cannot, since it may have a Job to
     * stop.
     */
    public static boolean hasLowPriority(Pass pass) {
        return cached(pass)
                .filter(restore -> settled(restore) || restore.status().phase() == RestorePhase.Completed)
                .isPresent();
    }

    private static Optional<Restore> cached(Pass pass) {
        return new Caches(pass).peekOwn(Kind.RESTORE).map(Trimmed::keptFields);
    }

    private static boolean settled(Restore restore) {
        return Meta.settled(restore, restore.status().ended());
    }

    /** A settled Restore never changes again, so the cache is enough until its time to live has passed. */
    @Override
    public Optional<Uni<Next>> withoutReading(Pass pass) {
        return cached(pass)
                .filter(restore -> settled(restore) && !hasExpired(pass, restore))
                .map(restore -> deleteJobsOfDeletedClaims(pass, restore)
                        .replaceWith(Next.atLatest(expiry(restore), pass.now())));
    }

    /**
     * A new Restore first gets its finalizer, and the answer to that write is fresh. A Completed one stays so. One whose
     * Jobs have all been released can only record their progress or their ends.
     */
    @Override
    public boolean mayUseCached(Pass pass, Restore cached) {
        if (cached.status().ended()) {
            return cached.status().phase() == RestorePhase.Completed && !settled(cached);
        }
        List<RestoreAction> running = cached.status().allActions().stream()
                .filter(action -> action.status() == RestoreAction.State.Processing)
                .toList();
        return !Meta.terminating(cached)
                && (!Records.hasFinalizer(cached)
                        || (!running.isEmpty() && running.stream().allMatch(action -> isReleased(pass, action))));
    }

    private static boolean isReleased(Pass pass, RestoreAction action) {
        return new JobRunner(pass)
                .cached(action.jobName())
                .filter(job -> job.uid().equals(action.jobUid()) && !job.idle())
                .isPresent();
    }

    @Override
    public Uni<Next> whenSettled(Pass pass, Restore restore) {
        return hasExpired(pass, restore)
                ? pass.api().deleteUnchanged(Kind.RESTORE, restore).replaceWith(Next.ON_CHANGE)
                : just(Next.atLatest(expiry(restore), pass.now()));
    }

    private static boolean hasExpired(Pass pass, Restore restore) {
        return expiry(restore).filter(at -> !pass.now().isBefore(at)).isPresent();
    }

    private static Optional<Instant> expiry(Restore restore) {
        Long seconds = restore.getSpec().ttlSecondsAfterFinished();
        return Optional.ofNullable(restore.status().completionTimestamp())
                .filter(end -> !Meta.terminating(restore))
                .flatMap(end -> Optional.ofNullable(seconds).map(ttl -> Meta.after(end, ttl)));
    }

    /** A failed Job is kept for its log, but only until someone deletes a claim that the Job mounts. */
    private static Uni<?> deleteJobsOfDeletedClaims(Pass pass, Restore restore) {
        JobRunner jobs = new JobRunner(pass);
        return restore.status().phase() == RestorePhase.Failed
                ? jobs.deleteOwned(restore.uid(), jobs::holdsDeletedClaim)
                : done();
    }

    @Override
    public Stage stageOf(Restore restore) {
        if (settled(restore)) {
            return Stage.SETTLED;
        }
        return restore.status().ended() ? Stage.CLEANING_UP : Stage.ACTIVE;
    }

    /** Restores that reserve a timeline among the Backups of one namespace take turns. */
    @Override
    public Optional<ObjectKey> lockOf(Restore restore) {
        return restore.getSpec().primaryClaim() != null && restore.status().plan() == null
                ? Optional.of(new ObjectKey(restore.getSpec().backup().namespace(), "timelines"))
                : Optional.empty();
    }

    @Override
    public Uni<Outcome<RestoreStatus>> advance(Pass pass, Restore restore) {
        return nextReport(pass, Report.on(restore, pass.now())).map(report -> outcomeOf(pass, report));
    }

    private static Uni<Report> nextReport(Pass pass, Report report) {
        Optional<Report> interrupted = interrupted(report);
        RestorePlan plan = report.status().plan();
        if (plan == null) {
            return interrupted.map(Async::just).orElseGet(() -> pinPlan(pass, report));
        }
        RestoreExecutor executor = new RestoreExecutor(pass, report, plan);
        return interrupted.map(executor::stop).orElseGet(executor::advance);
    }

    private static Uni<Report> pinPlan(Pass pass, Report report) {
        return RestoreExecutor.reportOf(
                report,
                new RestorePlanFlow(pass, report.restore()).plan(PlanMode.LIVE).map(report::pinned));
    }

    /** The report of a Restore that has been deleted, cancelled or has timed out. */
    static Optional<Report> interrupted(Report report) {
        Restore restore = report.restore();
        if (Meta.terminating(restore)) {
            return Optional.of(report.stopped(
                    RestorePhase.Cancelled, Reason.Deleted.because("The Restore was deleted before it ended.")));
        }
        if (Boolean.TRUE.equals(restore.getSpec().cancel())) {
            return Optional.of(report.stopped(
                    RestorePhase.Cancelled, Reason.Cancelled.because("The Restore was cancelled by spec.cancel.")));
        }
        if (deadline(restore).filter(at -> !report.now().isBefore(at)).isPresent()) {
            Problem timeout = Conditions.timedOut(
                    "Restore",
                    requireNonNull(restore.getSpec().timeoutSeconds()),
                    restore.status().conditions());
            return Optional.of(report.stopped(RestorePhase.Failed, timeout));
        }
        return Optional.empty();
    }

    private static Optional<Instant> deadline(Restore restore) {
        return Optional.ofNullable(restore.getSpec().timeoutSeconds())
                .map(seconds -> Meta.after(Meta.created(restore), seconds));
    }

    private static Outcome<RestoreStatus> outcomeOf(Pass pass, Report report) {
        Outcome<RestoreStatus> outcome = Outcome.save(report.status());
        if (report.status().ended()) {
            return outcome;
        }
        return JobProgress.starting(report.status())
                ? outcome.requeueAfter(JobProgress.QUIET_START)
                : outcome.requeueAt(
                        pass,
                        Stream.concat(deadline(report.restore()).stream(), JobProgress.nextReading(report).stream())
                                .min(Instant::compareTo));
    }

    /** After a plan or a change of a Job has been recorded, there is more to do at once. */
    @Override
    public boolean continues(Restore before, Restore saved) {
        RestoreStatus after = saved.status();
        return !after.ended()
                && after.plan() != null
                && (before.status().plan() == null
                        || !before.status().allActions().equals(after.allActions()));
    }

    @Override
    public Uni<Outcome<RestoreStatus>> cleanUp(Pass pass, Restore restore) {
        return new RestoreCleanup(pass, restore).run();
    }

    @Override
    public void announce(Pass pass, Restore before, Restore saved) {
        new RestoreEvents(pass, before.status(), saved).send();
    }

    @Override
    public Uni<?> showFailure(Pass pass, Optional<Restore> restore, Throwable failure) {
        return Records.showFailure(
                pass,
                Kind.RESTORE,
                failure,
                phase -> RestorePhase.valueOf(phase).ended());
    }
}
