package dev.rekindle.dp.restore.internal;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Receipts;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Move;
import dev.rekindle.dp.plan.Report;
import dev.rekindle.dp.plan.WantedClaim;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Makes one {@link Move} of a Restore, and gives the report that records it.
 *
 * @param running the Jobs that are on record as running
 */
record RestoreMoves(Pass pass, Report report, RestorePlan plan, List<ObservedJob> running)
        implements MoveHandler<Step<Report>> {
    @Override
    public Step<Report> makeClaims(Move.MakeClaims move) {
        List<WantedClaim> wanted = WantedClaim.of(restore().getSpec());
        return Step.each(
                        IntStream.range(0, wanted.size()).boxed().toList(),
                        index -> ensureClaim(wanted.get(index), plan.claims().get(index)))
                .map(uids -> report.with(report.status().withClaimUids(uids)))
                .thenAwait(this::withFirstJobs);
    }

    /** Gives the claim's UID. A claim that existed when the plan was made is used as it is. */
    private Step<String> ensureClaim(WantedClaim wanted, RestorePlan.PlannedClaim planned) {
        if (planned.existingUid() != null) {
            return Step.go(planned.existingUid());
        }
        Predicate<PersistentVolumeClaim> own =
                found -> Meta.hasLabel(found, Labels.RESTORE_UID, restore().uid());
        return Step.of(Children.ensure(
                        pass, Kind.CLAIM, wanted.toClaim(restore(), planned.snapshot()), own, Reason.ClaimExists))
                .map(Meta::uid);
    }

    /** A Job cannot run before it is on record, so one status write can record both the claims and their first Jobs. */
    private Uni<Report> withFirstJobs(Report claimed) {
        return Move.next(restore().getSpec(), plan, claimed.status()) instanceof Move.Fill first
                ? RestoreExecutor.reportOf(claimed, new RestoreMoves(pass, claimed, plan, List.of()).fill(first))
                : just(claimed);
    }

    @Override
    public Step<Report> awaitSnapshots(Move.AwaitSnapshots move) {
        return snapshots()
                .checkUsable()
                .then(snapshots()::awaitVolumes)
                .check(provisioned -> new DriftChecks(pass, restore(), plan).checkAfterWork(DriftChecks.ALL_CLAIMS))
                .map(report::snapshotsRestored);
    }

    @Override
    public Step<Report> fill(Move.Fill move) {
        return snapshots().checkUsable().then(() -> orders().toFill(move)).then(this::createJobs);
    }

    @Override
    public Step<Report> load(Move.Load move) {
        return orders().readSources(move.step())
                .then(sources -> orders().toLoad(move.step(), sources))
                .then(this::createJobs);
    }

    /** Dispatch creates the Jobs suspended. They are released only after this report has put them on record. */
    private Step<Report> createJobs(StepOrder order) {
        return Step.of(pass.kube().bus().ask(Address.CREATE_JOBS, order)).map(this::recordJobs);
    }

    private Report recordJobs(List<RestoreAction> actions) {
        return report.with(report.status()
                        .withAllActions(Receipts.append(report.status().allActions(), actions)))
                .waiting(Reason.Starting.because(
                        "Job %s: created.".formatted(actions.get(0).jobName())));
    }

    @Override
    public Step<Report> awaitJobs(Move.AwaitJobs move) {
        return running.stream().anyMatch(ObservedJob::awaitsRelease)
                ? releaseJobs(move).onWait(held -> Step.go(JobProgress.whileHeld(pass, report, running, held)))
                : Step.from(new ProgressReader(pass)
                                .read(running, report.status().progress()))
                        .map(progress -> JobProgress.report(
                                pass, report.with(report.status().withProgress(progress)), running));
    }

    private Step<Report> releaseJobs(Move.AwaitJobs move) {
        return new DriftChecks(pass, restore(), plan)
                .checkBeforeRelease(DriftChecks.claimsOf(move.running()))
                .then(() -> orders().toRelease(move))
                .then(order -> Step.of(pass.kube().bus().ask(Address.RELEASE_JOBS, order)))
                .replaceWith(report);
    }

    @Override
    public Step<Report> fail(Move.Fail move) {
        return Step.go(report.stopped(RestorePhase.Failed, JobResults.problemOf(move.cause())));
    }

    @Override
    public Step<Report> complete(Move.Complete move) {
        return Step.go(report.completed());
    }

    private Restore restore() {
        return report.restore();
    }

    private StepOrders orders() {
        return new StepOrders(pass, restore(), plan, PlanMode.LIVE);
    }

    private SnapshotClaims snapshots() {
        return new SnapshotClaims(pass, plan);
    }
}
