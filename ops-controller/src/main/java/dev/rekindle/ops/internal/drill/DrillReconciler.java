package dev.rekindle.ops.internal.drill;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.api.drill.DrillStatus;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.FailureReports;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.control.internal.Reconciler;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.ops.plan.internal.drill.DrillReport;
import dev.rekindle.ops.plan.internal.drill.DrillRules;
import dev.rekindle.ops.plan.internal.drill.DrillTurn;
import dev.rekindle.ops.plan.internal.drill.RunObjects;
import io.smallrye.mutiny.Uni;
import java.util.Optional;

/**
 * Takes a drill from run to run: a due run waits for its turn, {@link RunPlanning} pins its data, a {@link RunFlow}
 * restores and checks that, and {@link RunCleanup} removes what the run has made.
 *
 * @param limit how many runs may be under way at once, over all drills
 */
record DrillReconciler(int limit) implements Reconciler<RestoreDrill, DrillStatus> {
    @Override
    public Kind<RestoreDrill> kind() {
        return Kind.DRILL;
    }

    @Override
    public boolean usesFinalizer() {
        return true;
    }

    @Override
    public Stage stageOf(RestoreDrill drill) {
        if (!Meta.terminating(drill)) {
            return Stage.ACTIVE;
        }
        return Records.hasFinalizer(drill) ? Stage.CLEANING_UP : Stage.SETTLED;
    }

    /** Each change of one drill wakes all those in the queue. The caches can show that a drill must go on waiting. */
    @Override
    public Optional<Uni<Next>> withoutReading(Pass pass) {
        return new Caches(pass)
                .peekOwn(kind())
                .map(Trimmed::keptFields)
                .filter(drill -> !Meta.terminating(drill))
                .map(drill -> DrillReport.on(drill, pass.now()))
                .filter(report -> isWaiting(report.status()) && RunCleanup.isDone(report))
                .filter(report -> blockerInCaches(pass, report)
                        .map(report::waiting)
                        .map(DrillReport::finished)
                        .equals(Optional.of(report.drill().status())))
                .map(report -> just(Next.atLatest(report.deadline(), pass.now())));
    }

    private static boolean isWaiting(DrillStatus status) {
        return status.current() != null && !status.current().started();
    }

    /** Runs start one after another, so that each sees those before it. */
    @Override
    public Optional<ObjectKey> lockOf(RestoreDrill drill) {
        return Optional.of(ObjectKey.clusterScoped("turn")).filter(any -> isWaiting(drill.status()));
    }

    /** A call that keeps failing must not keep a run from its timeout. */
    @Override
    public Uni<Outcome<DrillStatus>> advance(Pass pass, RestoreDrill drill) {
        DrillReport before = DrillReport.on(drill, pass.now());
        return nextReport(pass, before)
                .onFailure(failure -> before.isLate())
                .recoverWithItem(failure -> before.waiting(FailureReports.problem(failure)))
                .map(after -> Outcome.save(after.finished()).requeueAt(pass, after.deadline()));
    }

    private Uni<DrillReport> nextReport(Pass pass, DrillReport report) {
        if (report.status().current() == null) {
            return report.timetable()
                    .withDueRun()
                    .map(report::with)
                    .map(queued -> just(queued.waiting(
                            blockerInCaches(pass, queued).orElse(Reason.Starting.because("A run is due.")))))
                    .orElseGet(() -> new RunCleanup(pass, report).ofEndedRuns().map(DrillReport::resting));
        }
        return report.run().started()
                ? reportOf(
                        report,
                        RunFlow.of(pass, report)
                                .advance(() -> turn(pass, report).realRestore()))
                : new RunCleanup(pass, report).ofEndedRuns().chain(cleaned -> reportOf(cleaned, start(pass, cleaned)));
    }

    private static Uni<DrillReport> reportOf(DrillReport before, Step<DrillReport> flow) {
        return flow.match(after -> after, before::waiting, before::failed);
    }

    private Step<DrillReport> start(Pass pass, DrillReport report) {
        return Step.unless(DrillRules.objection(report.drill()))
                .then(() -> awaitEnd(RunCleanup.blocker(report).or(() -> blockerInCaches(pass, report))))
                .then(() -> new RunPlanning(
                                pass,
                                new RunObjects(report.drill(), report.run().number()))
                        .plan())
                .check(plan -> Step.from(pass.freshEverywhere(kind()))
                        .then(drills -> awaitEnd(turn(pass, report).blocker(report.run(), drills, limit))))
                .map(report::started);
    }

    private static Step<?> awaitEnd(Optional<Problem> blocker) {
        return blocker.<Step<?>>map(Step::waitFor).orElseGet(Step::proceed);
    }

    private static DrillTurn turn(Pass pass, DrillReport report) {
        return new DrillTurn(
                report.drill(), Trimmed.keptFieldsOf(new Caches(pass).everywhere(Kind.RESTORE, Watched.RESTORING)));
    }

    private Optional<Problem> blockerInCaches(Pass pass, DrillReport report) {
        return turn(pass, report)
                .blocker(
                        report.run(),
                        Trimmed.keptFieldsOf(new Caches(pass).everywhere(kind(), Watched.DRILLING)),
                        limit);
    }

    @Override
    public Uni<Outcome<DrillStatus>> cleanUp(Pass pass, RestoreDrill drill) {
        return new RunCleanup(pass, new DrillReport(drill, drill.status().withKeptRun(null), pass.now()))
                .ofAllRuns()
                .map(report -> RunCleanup.isDone(report) ? Outcome.removeFinalizer() : Outcome.save(report.status()));
    }

    @Override
    public void announce(Pass pass, RestoreDrill before, RestoreDrill saved) {
        Optional<DrillRun> result = saved.status()
                .lastRun()
                .filter(run -> !before.status().lastRun().equals(Optional.of(run)));
        result.filter(DrillRun::passed).ifPresent(run -> Events.normal(pass, saved, run.reason(), run.message()));
        result.filter(run -> !run.passed()).ifPresent(run -> Events.warning(pass, saved, run.reason(), run.message()));
        if (isWaiting(saved.status()) && before.status().current() != null && !isWaiting(before.status())) {
            Events.normal(
                    pass,
                    saved,
                    Reason.Yielding.name(),
                    "The run was stopped for a real Restore, and starts again after it.");
        }
    }

    @Override
    public Uni<?> showFailure(Pass pass, Optional<RestoreDrill> drill, Throwable failure) {
        return Records.showFailure(pass, kind(), failure, phase -> false);
    }
}
