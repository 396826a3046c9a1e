package dev.rekindle.dp.restore.internal;

import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Move;
import dev.rekindle.dp.plan.Report;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.internal.Step;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * One pass over a Restore whose plan is pinned. The pass either records that Jobs have ended, or makes the next {@link
 * Move} from what is on record.
 */
record RestoreExecutor(Pass pass, Report report, RestorePlan plan) {
    /**
     * Ends a flow with the report that its verdict leads to: the flow's own, a wait that shows in Ready, or a failure.
     */
    static Uni<Report> reportOf(Report before, Step<Report> flow) {
        return flow.match(after -> after, before::waiting, problem -> before.stopped(RestorePhase.Failed, problem));
    }

    Uni<Report> advance() {
        return reportOf(
                report,
                drift().checkFromCaches()
                        .thenAwait(intact -> deleteJobsThatOutliveTheirScripts())
                        .thenAwait(deleted -> results().read())
                        .then(jobs -> hasNews(jobs) ? recordEnds(jobs) : makeNextMove(report, jobs.running())));
    }

    /**
     * Stops the Restore, but first records the Jobs that have ended, since a user who tries again must know what was
     * loaded.
     */
    Uni<Report> stop(Report stopped) {
        return results().read().chain(jobs -> hasNews(jobs) ? reportOf(report, recordEnds(jobs)) : just(stopped));
    }

    private Uni<List<ObservedJob>> deleteJobsThatOutliveTheirScripts() {
        Set<String> recordedAsEnded = restore().status().allActions().stream()
                .filter(action -> action.status() != RestoreAction.State.Processing)
                .map(RestoreAction::jobUid)
                .collect(toSet());
        return new JobRunner(pass).deleteOutlivingScripts(restore().uid(), recordedAsEnded);
    }

    private Restore restore() {
        return report.restore();
    }

    private DriftChecks drift() {
        return new DriftChecks(pass, restore(), plan);
    }

    private JobResults results() {
        return new JobResults(pass, restore(), plan);
    }

    private boolean hasNews(JobResults.Current jobs) {
        return !jobs.actions().equals(restore().status().allActions());
    }

    /**
     * A Job's success counts only if the Backups and the claims are still in order. After the last Job, the same write
     * ends the Restore.
     */
    private Step<Report> recordEnds(JobResults.Current jobs) {
        Report recorded =
                report.with(report.status().withAllActions(jobs.actions()).withResults(jobs.results()));
        Move next = nextMove(recorded);
        boolean last = next instanceof Move.Complete || next instanceof Move.Fail;
        // Each claim is looked at once more when the last Job that fills any has ended.
        boolean stillFilling = next instanceof Move.Fill || next instanceof Move.AwaitJobs;
        List<RestoreAction> before = restore().status().allActions();
        List<RestoreAction> ended = IntStream.range(0, before.size())
                .filter(index ->
                        before.get(index).status() != jobs.actions().get(index).status())
                .mapToObj(before::get)
                .toList();
        return drift().checkAfterWork(stillFilling ? DriftChecks.claimsOf(ended) : DriftChecks.ALL_CLAIMS)
                .then(() -> last ? makeNextMove(recorded, List.of()) : Step.go(recorded));
    }

    private Move nextMove(Report recorded) {
        return Move.next(restore().getSpec(), plan, recorded.status());
    }

    private Step<Report> makeNextMove(Report recorded, List<ObservedJob> running) {
        return new RestoreMoves(pass, recorded, plan, running).handle(nextMove(recorded));
    }
}
