package dev.rekindle.ops;

import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.bus.ClusterQuestion;
import dev.rekindle.api.bus.RestoreQuestion;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.ops.internal.clusterrestore.ClusterPlanFlow;
import dev.rekindle.ops.plan.Blueprint;
import io.smallrye.mutiny.Uni;
import java.util.function.Function;

/**
 * Gathers what a request of type Restore is planned from. It only reads.
 *
 * @param describe asks the Restore controller what the Backup holds
 * @param rehearse asks the Restore controller what plan a Restore would get
 * @deprecated The operator no longer uses it. {@code Forecaster} plans a whole request as the operator does.
 */
@Deprecated
public record NewClusterPlanning(
        Pass pass,
        OpsRequest request,
        Function<ClusterQuestion, Uni<Verdict<ClusterBackup>>> describe,
        Function<RestoreQuestion, Uni<Verdict<RestorePlan>>> rehearse) {
    /** Both parts of the pinned plan. */
    public record Planned(ScaleOutPlan instances, NewClusterPlan cluster) {}

    public Uni<Verdict<Blueprint>> blueprint() {
        return flow().readBlueprint().verdict();
    }

    public Uni<Verdict<Planned>> plan(Blueprint blueprint) {
        return flow().planRestores(blueprint)
                .map(draft -> new Planned(draft.instances(), draft.cluster()))
                .verdict();
    }

    private ClusterPlanFlow flow() {
        return new ClusterPlanFlow(pass, request, describe, rehearse);
    }
}
