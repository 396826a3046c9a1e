package dev.rekindle.ops;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.ops.internal.scaleout.ScaleOutPlanFlow;
import dev.rekindle.ops.plan.Growth;
import dev.rekindle.ops.plan.ScaleOutPlanner;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.function.Function;

/**
 * Gathers what the scale-out planner needs. It only reads.
 *
 * @param describe asks the Restore controller what a Backup holds
 * @deprecated The operator no longer uses it. {@code Forecaster} plans a whole request as the operator does.
 */
@Deprecated
public record ScaleOutPlanning(Pass pass, Function<ObjectKey, Uni<Verdict<BackupContents>>> describe) {
    public Uni<Verdict<ScaleOutPlan>> plan(ScaleOutPlanner planner, List<Growth> growths) {
        return ScaleOutPlanFlow.planInstances(pass, planner, growths, describe).verdict();
    }
}
