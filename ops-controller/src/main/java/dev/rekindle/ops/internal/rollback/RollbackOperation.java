package dev.rekindle.ops.internal.rollback;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.internal.BackupChoices;
import dev.rekindle.ops.internal.Operation;
import dev.rekindle.ops.internal.RequestPass;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.internal.RollbackPlanner;
import java.time.Duration;
import java.util.Optional;

/**
 * Puts a StatefulSet back to an earlier moment, or undoes that. The request stages new volumes while the database
 * serves, stops the Pods, sets their volumes aside, hands the staged volumes over, and starts the Pods again.
 */
public final class RollbackOperation implements Operation {
    /** No watch covers PersistentVolumes, and the database is down while the request waits for them. */
    private static final Duration WHILE_SWAPPING = Duration.ofMillis(50);

    /** A swap that takes longer than this is blocked, and is looked at less often. */
    private static final Duration USUAL_SWAP = Duration.ofSeconds(30);

    @Override
    public String type() {
        return "Rollback";
    }

    @Override
    public String title() {
        return "Rollback";
    }

    @Override
    public String specField() {
        return "rollback";
    }

    @Override
    public Optional<Problem> validate(OpsSpec spec) {
        return RollbackPlanner.objection(spec)
                .or(() -> Optional.ofNullable(requireNonNull(spec.rollback()).fromBackup())
                        .flatMap(BackupChoices::objection));
    }

    @Override
    public Step<Plan> plan(RequestPass current, PlanMode mode) {
        return new RollbackPlanFlow(current, mode).plan();
    }

    @Override
    public Step<OpsReport> advance(RequestPass current) {
        RollbackPass rollback = new RollbackPass(current.pass(), current.report());
        return switch (rollback.rollback().stage()) {
            case Staging -> new Preparation(rollback).stage();
            case Staged -> new Preparation(rollback).awaitSwitch();
            case Protecting -> new Preparation(rollback).protect();
            case Stopping -> VolumeSwitch.read(rollback).then(VolumeSwitch::stop);
            case Swapping -> VolumeSwitch.read(rollback).then(VolumeSwitch::swap);
            case Starting -> new Restart(rollback).awaitInstances();
        };
    }

    @Override
    public Step<String> cleanUp(RequestPass current) {
        return new RollbackCleanup(new RollbackPass(current.pass(), current.report())).run();
    }

    private static Optional<RollbackPlan> rollbackOf(OpsStatus status) {
        return Optional.ofNullable(status.plan()).map(ScaleOutPlan::rollback);
    }

    @Override
    public boolean mayStop(OpsStatus status) {
        return rollbackOf(status)
                .filter(rollback -> rollback.switchBegun() && rollback.stage() != RollbackPlan.Stage.Starting)
                .isEmpty();
    }

    @Override
    public Optional<Duration> pollAfter(OpsReport report) {
        boolean awaitsAVolume = Conditions.find(report.status().conditions(), Conditions.READY)
                .filter(ready -> Reason.Switching.name().equals(ready.getReason()))
                .isPresent();
        return rollbackOf(report.status())
                .filter(rollback -> rollback.stoppedAt() != null
                        && (awaitsAVolume || rollback.stage() == RollbackPlan.Stage.Swapping)
                        && !report.status().ended())
                .map(rollback -> Meta.within(USUAL_SWAP, requireNonNull(rollback.stoppedAt()), report.now())
                        ? WHILE_SWAPPING
                        : Duration.ofSeconds(2));
    }

    @Override
    public Optional<String> news(OpsStatus before, OpsStatus saved) {
        return rollbackOf(saved)
                .map(RollbackPlan::stage)
                .filter(stage -> !rollbackOf(before).map(RollbackPlan::stage).equals(Optional.of(stage)))
                .map(stage -> "Rollback" + stage);
    }

    @Override
    public Description describe(OpsRequest request) {
        return Description.sourceOnly(request);
    }
}
