package dev.rekindle.ops.internal.rollback;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.internal.VolumeHandOver;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.ObservedMove;
import dev.rekindle.ops.internal.ClaimFilling;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Readiness;
import dev.rekindle.ops.plan.internal.RollbackPlanner;
import dev.rekindle.ops.plan.internal.SwitchRules;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The stages of a Rollback before its switch. The database serves throughout, and a refusal leaves it untouched. */
record Preparation(RollbackPass current) {

    /** Creates the Restore, and records the staged claims once it has filled them. */
    Step<OpsReport> stage() {
        ScaleOutPlan.NewInstance first = current.plan().allInstances().get(0);
        return current.readPlannedWorkload()
                .then(rules -> first.restoreUid() == null ? createRestore(rules) : awaitRestore(first.restoreName()));
    }

    private Step<OpsReport> createRestore(SwitchRules rules) {
        return Step.of(rules.sameInstances())
                .map(same -> new RollbackPlanner(current.request(), same.workload()).restore(current.rollback()))
                .then(restore -> new ClaimFilling(current.pass(), current.report(), current.plan())
                        .createRestores(List.of(restore)));
    }

    private Step<OpsReport> awaitRestore(String name) {
        return Step.from(Async.found(Stream.of(name), restore -> current.pass().fresh(Kind.RESTORE, restore)))
                .decide(restores -> Readiness.of(current.plan(), restores))
                .map(restores -> staged(restores.get(0)));
    }

    private OpsReport staged(Restore restore) {
        List<String> names = requireNonNull(restore.status().plan()).claims().stream()
                .map(RestorePlan.PlannedClaim::name)
                .toList();
        List<RollbackPlan.Swap> swaps = current.rollback().swaps().stream()
                .map(swap -> swap.stagedClaim() == null
                        ? swap
                        : new RollbackPlan.Swap(
                                swap.claim(),
                                swap.stagedClaim(),
                                restore.status().claimUids().get(names.indexOf(swap.stagedClaim())),
                                swap.setAsideClaim()))
                .toList();
        return current.recording(
                        current.rollback().withSwaps(swaps).withStage(RollbackPlan.Stage.Staged),
                        "The new volumes are staged.")
                .warned(List.of(restore));
    }

    /** Waits until nothing is in the way of the switch, and then records every move. */
    Step<OpsReport> awaitSwitch() {
        return current.readPlannedWorkload()
                .refuseIf(SwitchRules::stagedClaimChanged)
                .check(rules -> isHeld() ? Step.waitFor(held()) : Step.proceed())
                .decide(SwitchRules::sameInstances)
                .decide(SwitchRules::claimsAreBound)
                .then(rules -> policiesOnceUnused(rules)
                        .map(policies -> rules.withMoves().withPolicies(policies)))
                .map(moves -> current.recording(
                        moves.withStage(RollbackPlan.Stage.Protecting), "The volumes are being protected."));
    }

    private boolean isHeld() {
        return Boolean.TRUE.equals(
                requireNonNull(current.request().getSpec().rollback()).holdBeforeSwitch());
    }

    private Problem held() {
        return Reason.Held.because(
                "The claims %s hold %s, and can be inspected. Whatever is changed in them goes live with them. To switch, run: kubectl patch rkops %s -n %s --type=merge -p '{\"spec\":{\"rollback\":{\"holdBeforeSwitch\":false}}}'"
                        .formatted(
                                Text.list(current.rollback().stagedClaims()),
                                current.rollback().target(),
                                Meta.name(current.request()),
                                current.pass().namespace()));
    }

    private Step<List<String>> policiesOnceUnused(SwitchRules rules) {
        return Step.from(current.readPods())
                .decide(pods -> SwitchRules.noOtherPods(current.setName(), current.rollback(), pods, pods))
                .then(pods -> RollbackPass.askForPolicies(current.pass(), rules.workload(), pods));
    }

    /** The switch begins only once fresh reads show that no deletion of a claim can cost a volume. */
    Step<OpsReport> protect() {
        return current.readHandOver()
                .refuseIf(Preparation::claimChanged)
                .check(handOver -> current.stageStillHolds())
                .check(VolumeHandOver::protect)
                .map(handOver -> current.recording(
                        current.rollback().withStage(RollbackPlan.Stage.Stopping),
                        "The switch has begun, and can no longer be cancelled. The Pods are being stopped."))
                .map(report -> report.with(report.status().withReplicaChange(OpsStatus.ReplicaChange.Intended)));
    }

    private static Optional<Problem> claimChanged(VolumeHandOver handOver) {
        return handOver.where(move -> !move.intact()).stream()
                .findFirst()
                .map(ObservedMove::move)
                .map(move -> Reason.ClaimChanged.because(
                        "Claim %s or its volume %s was deleted or rebound just before the switch, so no volume was swapped. Create the request again."
                                .formatted(move.fromClaim(), move.volume())));
    }
}
