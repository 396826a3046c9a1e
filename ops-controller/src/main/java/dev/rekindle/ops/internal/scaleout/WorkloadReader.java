package dev.rekindle.ops.internal.scaleout;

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
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.ClusterWorkload;
import dev.rekindle.ops.plan.StatefulSetWorkload;
import dev.rekindle.ops.plan.Workload;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Reads the Cluster or StatefulSet of a scale-out afresh. */
public final class WorkloadReader {
    private WorkloadReader() {}

    /** Refuses if {@link #read} finds nothing. */
    @CheckReturnValue
    public static Step<Workload> require(Pass pass, OpsRequest request) {
        return Step.from(read(pass, request))
                .decide(found -> found.map(Verdict::go).orElseGet(() -> missing(request)));
    }

    private static Verdict<Workload> missing(OpsRequest request) {
        String name = request.getSpec().workload();
        return request.status().plan() == null
                ? refuse(
                        Reason.WorkloadNotFound,
                        "%s does not exist in namespace %s, or is being deleted. Check the name."
                                .formatted(name, request.getMetadata().getNamespace()))
                : refuse(
                        Reason.WorkloadChanged,
                        name
                                + " was deleted or replaced during the scale-out. Create the request again if it is still wanted.");
    }

    /**
     * The result is empty if the workload is gone, is being deleted, or is a namesake of the workload that the plan was
     * made for.
     */
    static Uni<Optional<Workload>> read(Pass pass, OpsRequest request) {
        OpsSpec spec = request.getSpec();
        ScaleOutPlan plan = request.status().plan();
        Uni<Optional<Workload>> found =
                spec.clusterName() == null ? readStatefulSet(pass, spec) : readCluster(pass, spec);
        Predicate<HasMetadata> planned = live ->
                !Meta.terminating(live) && (plan == null || plan.workloadUid().equals(Meta.uid(live)));
        return found.map(workload -> workload.filter(live -> planned.test(live.object())));
    }

    private static Uni<Optional<Workload>> readStatefulSet(Pass pass, OpsSpec spec) {
        return pass.fresh(Kind.STATEFUL_SET, requireNonNull(spec.statefulSetName()))
                .map(set -> set.map(StatefulSetWorkload::new));
    }

    private static Uni<Optional<Workload>> readCluster(Pass pass, OpsSpec spec) {
        Stream<String> components = spec.horizontalScaling().stream()
                .map(OpsSpec.HorizontalScaling::componentName)
                .filter(Objects::nonNull);
        return Reads.both(
                pass.fresh(Kind.CLUSTER, spec.clusterNameOrEmpty()),
                Async.found(components, name -> definitionOf(pass, spec.clusterName() + "-" + name)),
                (cluster, definitions) -> cluster.map(object -> new ClusterWorkload(object, definitions)));
    }

    /**
     * A Cluster may name a ComponentDefinition by a prefix. Its Component holds the full name of the one that was
     * chosen.
     */
    private static Uni<Optional<ComponentDefinition>> definitionOf(Pass pass, String component) {
        return pass.api()
                .get(Kind.COMPONENT, new ObjectKey(pass.namespace(), component))
                .map(found -> found.map(object -> object.<String>get("spec", "compDef"))
                        .orElse(""))
                .chain(name -> pass.api().get(Kind.COMPONENT_DEFINITION, ObjectKey.clusterScoped(name)))
                .map(definition -> definition.map(ComponentDefinition::of));
    }
}
