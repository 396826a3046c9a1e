package dev.rekindle.ops.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.InstanceSetStatus;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.Arrival;
import dev.rekindle.ops.plan.OpsReport;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateRunning;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * How far a request's new instances have come, once their workload has been told to start them.
 *
 * @param report the request's report, with each instance's progress in it
 */
public record NewInstances(OpsReport report, Collection<Arrival> progress) {
    private static final Duration SETTLING_TIME = Duration.ofSeconds(5);

    /**
     * The Pods are read before the claims. In the other order, a claim could be replaced after it was read, and a Pod
     * that is Ready on the empty replacement would count as a success.
     */
    @CheckReturnValue
    public static Uni<NewInstances> read(
            Pass pass, OpsReport report, ScaleOutPlan plan, Arrival.OnReportedFailure rule) {
        return Async.found(
                        plan.allInstances().stream().map(ScaleOutPlan.NewInstance::name),
                        name -> pass.fresh(Kind.POD, name))
                .invoke(pods -> awaitSettling(pass, pods.values(), report.now()))
                .chain(pods -> readBeside(pods, pass, report, plan, rule));
    }

    /** No change announces that a Pod has settled. */
    private static void awaitSettling(Pass pass, Collection<Pod> pods, Instant now) {
        if (pods.stream().anyMatch(pod -> isSettling(pod, now))) {
            pass.wakeWithin(Duration.ofSeconds(1));
        }
    }

    private static Uni<NewInstances> readBeside(
            Map<String, Pod> pods, Pass pass, OpsReport report, ScaleOutPlan plan, Arrival.OnReportedFailure rule) {
        String cluster = report.request().getSpec().clusterName();
        Stream<String> components =
                cluster == null ? Stream.of() : plan.parts().stream().map(ScaleOutPlan.Part::name);
        return Reads.both(
                Async.found(plan.allClaims().stream(), name -> pass.fresh(Kind.CLAIM, name)),
                Async.found(components, part -> pass.fresh(Kind.INSTANCE_SET, cluster + "-" + part)),
                (claims, sets) -> of(report, plan, pods, claims, sets, rule));
    }

    private static NewInstances of(
            OpsReport report,
            ScaleOutPlan plan,
            Map<String, Pod> pods,
            Map<String, PersistentVolumeClaim> claims,
            Map<String, GenericKubernetesResource> sets,
            Arrival.OnReportedFailure rule) {
        Map<ScaleOutPlan.NewInstance, Arrival> arrivals = new LinkedHashMap<>();
        for (ScaleOutPlan.Part part : plan.parts()) {
            InstanceSetStatus set = Optional.ofNullable(sets.get(part.name()))
                    .map(InstanceSetStatus::of)
                    .orElse(InstanceSetStatus.NONE);
            for (ScaleOutPlan.NewInstance instance : part.instances()) {
                Optional<Pod> pod = Optional.ofNullable(pods.get(instance.name()));
                arrivals.put(
                        instance,
                        onceSettled(Arrival.of(report.request(), instance, pod, claims, set, rule), pod, report.now()));
            }
        }
        return new NewInstances(report.arrivals(instance -> requireNonNull(arrivals.get(instance))), arrivals.values());
    }

    /** Without a readiness probe, a Pod is Ready from its start, even if its database refuses the data a moment later. */
    static Arrival onceSettled(Arrival arrival, Optional<Pod> found, Instant now) {
        return found.filter(pod -> arrival.state() == OpsStatus.State.Succeed && isSettling(pod, now))
                .map(pod -> new Arrival(
                        OpsStatus.State.Processing,
                        "Pod %s has no readiness probe, and has only just started.".formatted(Meta.name(pod))))
                .orElse(arrival);
    }

    private static boolean isSettling(Pod pod, Instant now) {
        return pod.getSpec().getContainers().stream().allMatch(container -> container.getReadinessProbe() == null)
                && Stream.ofNullable(pod.getStatus())
                        .flatMap(status -> status.getContainerStatuses().stream())
                        .anyMatch(container -> hasJustStarted(container, now));
    }

    private static boolean hasJustStarted(ContainerStatus container, Instant now) {
        return Optional.ofNullable(container.getState())
                .map(ContainerState::getRunning)
                .map(ContainerStateRunning::getStartedAt)
                .filter(start -> Meta.within(SETTLING_TIME, Instant.parse(start), now))
                .isPresent();
    }

    /**
     * Goes ahead once every instance is Ready. It refuses at the first failure, since a workload that starts its Pods
     * in order never starts the Pods behind a failed one.
     */
    public Verdict<List<Arrival>> allReady() {
        return Verdict.all(progress.stream().map(NewInstances::ready).toList());
    }

    private static Verdict<Arrival> ready(Arrival arrival) {
        return switch (arrival.state()) {
            case Succeed -> go(arrival);
            case Failed -> refuse(Reason.InstanceFailed, arrival.message());
            case Pending, Processing -> waitFor(Reason.WaitingForInstances, arrival.message());
        };
    }
}
