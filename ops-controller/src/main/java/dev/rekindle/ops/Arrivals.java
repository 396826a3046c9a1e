package dev.rekindle.ops;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.InstanceSetStatus;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.ops.plan.Arrival;
import dev.rekindle.ops.plan.OpsReport;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * How far a request's new instances have come.
 *
 * @param report with each instance's progress
 */
record Arrivals(OpsReport report, Collection<Arrival> all) {

    @CheckReturnValue
    static Uni<Arrivals> read(Pass pass, OpsReport report, ScaleOutPlan plan) {
        String cluster = report.request().getSpec().clusterName();
        // The Pods first. A claim that is read before its Pod may have made way for a namesake by then.
        return Async.found(
                        plan.allInstances().stream().map(ScaleOutPlan.NewInstance::name),
                        name -> pass.fresh(Kind.POD, name))
                .chain(pods -> Uni.combine()
                        .all()
                        .unis(
                                Async.found(plan.allClaims().stream(), name -> pass.fresh(Kind.CLAIM, name)),
                                Async.found(
                                        plan.parts().stream()
                                                .map(ScaleOutPlan.Part::name)
                                                .filter(part -> cluster != null),
                                        part -> pass.fresh(Kind.INSTANCE_SET, cluster + "-" + part)))
                        .with((claims, sets) -> of(report, plan, pods, claims, sets)));
    }

    private static Arrivals of(
            OpsReport report,
            ScaleOutPlan plan,
            Map<String, Pod> pods,
            Map<String, PersistentVolumeClaim> claims,
            Map<String, GenericKubernetesResource> sets) {
        Map<ScaleOutPlan.NewInstance, Arrival> arrivals = new LinkedHashMap<>();
        for (ScaleOutPlan.Part part : plan.parts()) {
            InstanceSetStatus set = Optional.ofNullable(sets.get(part.name()))
                    .map(InstanceSetStatus::of)
                    .orElse(InstanceSetStatus.NONE);
            part.instances()
                    .forEach(instance -> arrivals.put(
                            instance,
                            Arrival.of(
                                    report.request(),
                                    instance,
                                    Optional.ofNullable(pods.get(instance.name())),
                                    claims,
                                    set)));
        }
        return new Arrivals(report.arrivals(instance -> requireNonNull(arrivals.get(instance))), arrivals.values());
    }

    /** Refuses at the first failure, since a workload that starts its Pods in order never starts those behind a failed one. */
    Verdict<List<Arrival>> verdict() {
        return Verdict.all(all.stream()
                .<Verdict<Arrival>>map(arrival -> switch (arrival.state()) {
                    case Succeed -> go(arrival);
                    case Failed -> refuse(Reason.InstanceFailed, arrival.message());
                    case Pending, Processing -> waitFor(Reason.WaitingForInstances, arrival.message());
                })
                .toList());
    }
}
