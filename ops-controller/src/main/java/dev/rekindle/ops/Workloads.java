package dev.rekindle.ops;

import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.ClusterWorkload;
import dev.rekindle.ops.plan.StatefulSetWorkload;
import dev.rekindle.ops.plan.Workload;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Reads a request's workload afresh. */
public final class Workloads {
    private Workloads() {}

    /** Empty if it is gone, going, or a namesake of the one that the plan was made for. */
    static Uni<Optional<Workload>> read(Pass pass, OpsRequest request) {
        OpsSpec spec = request.getSpec();
        ScaleOutPlan plan = request.status().plan();
        Uni<Optional<Workload>> found = spec.clusterName() == null
                ? pass.fresh(Kind.STATEFUL_SET, requireNonNull(spec.statefulSetName()))
                        .map(set -> set.map(StatefulSetWorkload::new))
                : Uni.combine()
                        .all()
                        .unis(pass.fresh(Kind.CLUSTER, spec.clusterName()), definitions(pass, spec))
                        .with((cluster, definitions) ->
                                cluster.map(object -> new ClusterWorkload(object, definitions)));
        return found.map(workload -> workload.filter(live -> !Meta.terminating(live.object())
                && (plan == null || plan.workloadUid().equals(Meta.uid(live.object())))));
    }

    public static Uni<Verdict<Workload>> require(Pass pass, OpsRequest request) {
        String name = request.getSpec().workload();
        return read(pass, request)
                .map(
                        found -> found.map(Verdict::go)
                                .orElseGet(
                                        () -> request.status().plan() == null
                                                ? refuse(
                                                        Reason.WorkloadNotFound,
                                                        "%s does not exist in namespace %s, or is being deleted. Check the name."
                                                                .formatted(name, pass.namespace()))
                                                : refuse(
                                                        Reason.WorkloadChanged,
                                                        name
                                                                + " was deleted or replaced during the scale-out. Create the request again if it is still wanted.")));
    }

    /** A Cluster may name a definition by a prefix. Its Component holds the one that was chosen. */
    private static Uni<Map<String, ComponentDefinition>> definitions(Pass pass, OpsSpec spec) {
        return Async.found(
                spec.horizontalScaling().stream()
                        .map(OpsSpec.HorizontalScaling::componentName)
                        .filter(Objects::nonNull),
                name -> pass.api()
                        .get(Kind.COMPONENT, new ObjectKey(pass.namespace(), spec.clusterName() + "-" + name))
                        .chain(component -> pass.api()
                                .get(
                                        Kind.COMPONENT_DEFINITION,
                                        ObjectKey.clusterScoped(component
                                                .map(found -> found.<String>get("spec", "compDef"))
                                                .orElse(""))))
                        .map(definition -> definition.map(ComponentDefinition::of)));
    }
}
