package dev.rekindle.ops.internal.drill;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.internal.RestoreOutcomes;
import dev.rekindle.ops.plan.internal.drill.DrillReport;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** A run that restores a Backup by an ordinary Restore: into claims, or into a scratch server on a claim. */
record BackupRun(Pass pass, DrillReport report) implements RunFlow {
    private DrillPlan plan() {
        return report.plan();
    }

    @Override
    public Step<DrillReport> restore() {
        Restore wanted = objects().restore(plan());
        return Step.from(Children.existing(pass, Kind.RESTORE, Meta.name(wanted), Meta.uid(report.drill())))
                .then(found ->
                        found.map(Step::of).orElseGet(() -> Step.of(Children.ensure(pass, Kind.RESTORE, wanted))))
                .then(this::follow);
    }

    private Step<DrillReport> follow(Restore restore) {
        DrillReport known = withPlanOf(restore);
        return Step.of(RestoreOutcomes.of(restore))
                .onRefusal(problem -> Step.refuse(known.failureOfRestore(problem)))
                .onWait(blocker -> plan().dump() ? serve(blocker) : Step.waitFor(blocker))
                .thenAwait(completed -> readClaims().map(claims -> restored(known, completed, claims)))
                .onRefusal(problem -> Step.go(known.failed(problem)));
    }

    private DrillReport withPlanOf(Restore restore) {
        RestorePlan pinned = restore.status().plan();
        return pinned == null
                ? report
                : report.withRun(report.run()
                                .withBackups(pinned.backups().stream()
                                        .map(RestorePlan.PinnedBackup::name)
                                        .toList()))
                        .withNotes(pinned.warnings())
                        .withNotes(pinned.notes());
    }

    /** A claim that is made from a snapshot may get its volume only when a Pod first uses it. */
    private DrillReport restored(DrillReport known, Restore completed, List<PersistentVolumeClaim> claims) {
        List<String> uids = plan().dump()
                ? claims.stream().map(Meta::uid).toList()
                : completed.status().claimUids();
        boolean fromSnapshots =
                requireNonNull(completed.status().plan()).claims().stream().anyMatch(claim -> claim.snapshot() != null);
        return fromSnapshots && !claims.stream().allMatch(Claims::bound)
                ? known.awaitingVolumes(uids)
                : known.restored(uids, requireNonNull(completed.status().completionTimestamp()));
    }

    /** Keeps the scratch server running while the Restore is under way. A server that is not running is the better explanation of a wait. */
    private Step<Restore> serve(Problem ofRestore) {
        return scratchClaim()
                .then(() ->
                        ensure(Kind.SECRET, objects().login(UUID.randomUUID().toString())))
                .then(() -> runJob(new DrillQuestions.JobOrder(
                        pass.waiter(),
                        report.drill(),
                        objects().scratchServer(),
                        Optional.of(objects().loginName()),
                        Optional.empty())))
                .<Restore>decide(end -> Verdict.refuse(
                        Reason.JobFailed,
                        "The scratch server has stopped. " + end.failure().orElse(end.output())))
                .onWait(ofServer -> Step.waitFor(ofServer.reason() == Reason.JobRunning ? ofRestore : ofServer));
    }

    private Step<?> scratchClaim() {
        return Step.from(readClaims())
                .then(own -> own.isEmpty()
                        ? Step.of(Children.ensure(
                                pass, Kind.CLAIM, objects().scratchClaim(plan()), this::isOwn, Reason.ClaimExists))
                        : Step.go(own.get(0)));
    }

    private boolean isOwn(PersistentVolumeClaim claim) {
        return Meta.hasLabel(claim, Labels.DRILL_UID, Meta.uid(report.drill())) && !Meta.terminating(claim);
    }

    private Uni<List<PersistentVolumeClaim>> readClaims() {
        return Reads.allFound(
                plan().claims(),
                claim -> pass.fresh(Kind.CLAIM, requireNonNull(claim.metadata().name()))
                        .map(found -> found.filter(this::isOwn)));
    }

    @Override
    public Step<DrillQuestions.JobOrder> restoredData() {
        return Step.from(readClaims())
                .refuseIf(this::replaced)
                .check(claims -> plan().dump() ? stopScratchServer() : Step.proceed())
                .replaceWith(new DrillQuestions.JobOrder(
                        pass.waiter(), report.drill(), objects().check(), Optional.empty(), Optional.empty()));
    }

    private Optional<Problem> replaced(List<PersistentVolumeClaim> claims) {
        return Optional.of(
                        Reason.ClaimChanged.because(
                                "A claim of the run was deleted or replaced after the restore, so the check cannot judge the restored data. Run the drill again."))
                .filter(any -> claims.isEmpty()
                        || !claims.stream()
                                .map(Meta::uid)
                                .toList()
                                .equals(report.run().restoredUids()));
    }

    /** The check starts a server of its own on the same files. */
    private Step<?> stopScratchServer() {
        JobRunner jobs = new JobRunner(pass);
        return Step.from(jobs.listLabelled(Labels.DRILL_UID, Meta.uid(report.drill())))
                .thenAwait(all -> jobs.delete(all.stream()
                                .filter(job -> job.name().equals(objects().scratchServerName()) && !job.terminating())
                                .toList())
                        .replaceWith(true))
                .thenAwait(deleted -> pass.freshPodsMounting(plan().mounts().keySet()))
                .decide(pods -> pods.stream()
                        .filter(pod -> Meta.hasLabel(pod, Labels.JOB_ROLE, DrillQuestions.SCRATCH_SERVER))
                        .findFirst()
                        .map(pod -> Verdict.<Boolean>waitFor(
                                Reason.WaitingForPod,
                                "Waiting for the scratch server's Pod %s to go. If this lasts, check its node."
                                        .formatted(Meta.name(pod))))
                        .orElseGet(() -> Verdict.go(true)));
    }
}
