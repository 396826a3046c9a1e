package dev.rekindle.dp.restore;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.dp.plan.Report;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Bus;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.DeletedClaims;
import dev.rekindle.kube.control.internal.FailureReports;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.time.Instant;
import java.util.Optional;

/** Runs Restores, and tells other verticles what a Backup holds. */
public final class RestoreVerticle extends ControllerVerticle {

    private final FailureReports failures = new FailureReports();

    public RestoreVerticle(Kube kube) {
        super(kube, Waiter.RESTORE, Kind.RESTORE);
    }

    @Override
    protected Future<?> answerRequests() {
        Bus bus = kube().bus();
        return Future.all(
                bus.answer(
                        Address.DESCRIBE_BACKUP,
                        question -> new SourceReader(kube().passFor(question.waiter())).describe(question.backup())),
                bus.answer(
                        Address.DESCRIBE_CLUSTER,
                        question -> new SourceReader(kube().passFor(question.waiter())).describeCluster(question)),
                bus.answer(
                        Address.REHEARSE_RESTORE,
                        question -> new Planning(kube().passFor(question.waiter()), question.restore()).rehearse()),
                bus.answer(
                        Address.SOURCE_REMAINS,
                        question -> new SourceReader(kube().passFor(question.waiter())).remains(question.restore())));
    }

    @Override
    protected Uni<Next> reconcile(Pass pass) {
        ObjectKey key = pass.waiter().key();
        Optional<Restore> settled =
                kube().watches().cache(Kind.RESTORE).get(key).filter(RestoreVerticle::settled);
        if (settled.isPresent()) {
            // A failed Job is kept for its log, but only until somebody deletes a claim that it mounts.
            return settled.filter(restore -> restore.status().phase() == RestorePhase.Failed)
                    .map(restore -> DeletedClaims.release(pass, restore))
                    .orElseGet(Async::done)
                    .replaceWith(Next.ON_CHANGE);
        }
        return pass.api()
                .get(Kind.RESTORE, key)
                .chain(found -> found.filter(restore -> !settled(restore))
                        .map(restore -> look(pass, restore))
                        .orElseGet(() -> just(Next.ON_CHANGE)))
                .onFailure()
                .call(failure -> failures.show(
                        pass,
                        failure,
                        () -> Records.showFailure(
                                pass,
                                Kind.RESTORE,
                                failure,
                                phase -> RestorePhase.valueOf(phase).ended())));
    }

    /** The clean-up of any other end has a Job to stop. */
    @Override
    protected boolean canWait(ObjectKey key) {
        return kube().watches()
                .cache(Kind.RESTORE)
                .get(key)
                .filter(restore -> settled(restore) || restore.status().phase() == RestorePhase.Completed)
                .isPresent();
    }

    private static boolean settled(Restore restore) {
        return Meta.settled(restore, restore.status().ended());
    }

    private static Uni<Next> look(Pass pass, Restore found) {
        return found.status().ended()
                ? new CleanUp(pass, found).run()
                : Records.addFinalizer(pass, Kind.RESTORE, found).chain(restore -> proceed(pass, restore));
    }

    /** The answer to a write is as fresh as any read, so the pass goes on from it for as long as there is more to do. */
    private static Uni<Next> proceed(Pass pass, Restore restore) {
        Optional<Instant> deadline = Optional.ofNullable(restore.getSpec().timeoutSeconds())
                .map(seconds -> Meta.after(Meta.created(restore), seconds));
        return advance(pass, Report.on(restore, pass.now()), deadline)
                .chain(report -> Records.saveStatus(pass, Kind.RESTORE, restore, report.status()))
                .invoke(saved -> Announcements.make(pass, restore.status(), saved))
                .chain(saved -> {
                    if (saved.status().ended()) {
                        return just(Next.ON_CHANGE);
                    }
                    if (movedOn(restore.status(), saved.status())) {
                        return proceed(pass, saved);
                    }
                    return just(
                            Run.starting(saved) ? new Next.After(Run.STARTING) : Next.atLatest(deadline, pass.now()));
                });
    }

    private static boolean movedOn(RestoreStatus before, RestoreStatus after) {
        return after.plan() != null
                && (before.plan() == null || !before.allActions().equals(after.allActions()));
    }

    private static Optional<Report> stopped(Pass pass, Report report, Optional<Instant> deadline) {
        Restore restore = report.restore();
        if (Meta.terminating(restore)) {
            return Optional.of(report.stopped(
                    RestorePhase.Cancelled, Reason.Deleted.because("The Restore was deleted before it ended.")));
        }
        if (Boolean.TRUE.equals(restore.getSpec().cancel())) {
            return Optional.of(report.stopped(
                    RestorePhase.Cancelled, Reason.Cancelled.because("The Restore was cancelled by spec.cancel.")));
        }
        if (deadline.filter(at -> !pass.now().isBefore(at)).isPresent()) {

            return Optional.of(report.stopped(
                    RestorePhase.Failed,
                    Conditions.timedOut(
                            "Restore",
                            requireNonNull(restore.getSpec().timeoutSeconds()),
                            restore.status().conditions())));
        }
        return Optional.empty();
    }

    private static Uni<Report> advance(Pass pass, Report report, Optional<Instant> deadline) {
        Restore restore = report.restore();
        RestorePlan plan = restore.status().plan();
        Optional<Report> stopped = stopped(pass, report, deadline);
        if (stopped.isPresent()) {
            return plan == null ? just(stopped.get()) : new Run(pass, restore, plan).stop(report, stopped.get());
        }
        return plan == null
                ? new Planning(pass, restore).plan().map(verdict -> Run.outcome(report, verdict.map(report::pinned)))
                : new Run(pass, restore, plan).advance(report);
    }
}
