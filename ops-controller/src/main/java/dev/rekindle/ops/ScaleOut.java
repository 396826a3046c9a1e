package dev.rekindle.ops;

import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.BackupQuestion;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.InstanceSetStatus;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.Arrival;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.RequestCheck;
import dev.rekindle.ops.plan.ScaleOutPlanner;
import dev.rekindle.ops.plan.Turn;
import dev.rekindle.ops.plan.Workload;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One pass over a request that has not ended. Each step acts only on what the step before has put on record. */
record ScaleOut(Pass pass, OpsReport report) {

    /** The moments at which a request must be looked at, even if nothing changes. */
    static Stream<Instant> deadlines(OpsRequest request) {
        return Stream.concat(
                afterStart(request, request.getSpec().timeoutSeconds()).stream(),
                afterStart(request, request.getSpec().preConditionDeadlineSeconds()).stream()
                        .filter(at -> request.status().plan() == null));
    }

    private static Optional<Instant> afterStart(OpsRequest request, @Nullable Long seconds) {
        return seconds == null || seconds == 0
                ? Optional.empty()
                : Optional.ofNullable(request.status().startTimestamp()).map(start -> Meta.after(start, seconds));
    }

    private OpsRequest request() {
        return report.request();
    }

    private boolean passed(@Nullable Long seconds) {
        return afterStart(request(), seconds)
                .filter(at -> !pass.now().isBefore(at))
                .isPresent();
    }

    Uni<OpsReport> advance() {
        OpsSpec spec = request().getSpec();
        if (Meta.terminating(request())) {
            return just(report.stopped(
                    OpsPhase.Cancelling, Reason.Deleted.because("The request was deleted before it ended.")));
        }
        if (Boolean.TRUE.equals(spec.cancel())) {
            return just(report.stopped(
                    OpsPhase.Cancelling, Reason.Cancelled.because("The request was cancelled by spec.cancel.")));
        }
        if (passed(spec.timeoutSeconds())) {

            return just(report.stopped(
                    OpsPhase.Aborted,
                    Conditions.timedOut(
                            "request",
                            requireNonNull(spec.timeoutSeconds()),
                            report.status().conditions())));
        }
        return step().map(report::after);
    }

    private Uni<Verdict<OpsReport>> step() {
        ScaleOutPlan plan = report.status().plan();
        if (report.status().startTimestamp() == null) {
            return just(Verdict.unless(RequestCheck.objection(request()), request()))
                    .chain(ifGo(valid -> pass.freshList(Kind.OPS_REQUEST, Query.in(pass.namespace()))
                            .map(all -> Turn.of(valid, all).map(next -> report.started()))));
        }
        return Workloads.require(pass, request()).chain(ifGo(workload -> {
            ScaleOutPlanner planner = new ScaleOutPlanner(request(), workload);
            if (plan == null) {
                return plan(planner);
            }
            return report.status().replicaChange() == OpsStatus.ReplicaChange.Applied
                    ? awaitInstances(workload, plan)
                    : new Raising(pass, report, planner, plan).advance();
        }));
    }

    private Uni<Verdict<OpsReport>> plan(ScaleOutPlanner planner) {
        Verdict<Workload> receptive = planner.workload()
                .receptive(Boolean.TRUE.equals(request().getSpec().force()));
        Verdict<Workload> inTime = passed(request().getSpec().preConditionDeadlineSeconds())
                ? Verdict.unless(
                        receptive.obstacle().map(problem -> problem.within("preConditionDeadlineSeconds has passed")),
                        planner.workload())
                : receptive;
        return just(planner.growths().then(growths -> inTime.map(workload -> growths)))
                .chain(ifGo(growths -> new ScaleOutPlanning(
                                pass,
                                backup -> pass.kube()
                                        .bus()
                                        .ask(Address.DESCRIBE_BACKUP, new BackupQuestion(pass.waiter(), backup)))
                        .plan(planner, growths)
                        // Better to learn now than after hours of restoring that the API server will not take the
                        // change.
                        .chain(ifGo(plan -> Raising.patch(pass, planner.workload(), growths, true)
                                .map(accepted -> accepted.map(unused -> report.planned(plan)))))));
    }

    private Uni<Verdict<OpsReport>> awaitInstances(Workload workload, ScaleOutPlan plan) {
        Optional<Problem> removed = plan.parts().stream()
                .flatMap(part -> part.instances().stream()
                        .map(ScaleOutPlan.NewInstance::name)
                        .filter(name -> !workload.hasInstance(part.name(), name)))
                .findFirst()
                .map(name -> Reason.WorkloadChanged.because(
                        "Someone else scaled instance %s away before it was Ready. Its claims stay, unless the workload removes them."
                                .formatted(name)));
        String cluster = request().getSpec().clusterName();
        return Uni.combine()
                .all()
                .unis(
                        Async.found(
                                plan.allInstances().stream().map(ScaleOutPlan.NewInstance::name),
                                name -> pass.fresh(Kind.POD, name)),
                        Async.found(plan.allClaims().stream(), name -> pass.fresh(Kind.CLAIM, name)),
                        Async.found(
                                plan.parts().stream()
                                        .map(ScaleOutPlan.Part::name)
                                        .filter(part -> cluster != null),
                                part -> pass.fresh(Kind.INSTANCE_SET, cluster + "-" + part)))
                .with((pods, claims, sets) -> {
                    Map<ScaleOutPlan.NewInstance, Arrival> arrivals = new LinkedHashMap<>();
                    plan.parts()
                            .forEach(part -> part.instances()
                                    .forEach(instance -> arrivals.put(
                                            instance,
                                            Arrival.of(
                                                    request(),
                                                    instance,
                                                    Optional.ofNullable(pods.get(instance.name())),
                                                    claims,
                                                    Optional.ofNullable(sets.get(part.name()))
                                                            .map(InstanceSetStatus::of)
                                                            .orElse(InstanceSetStatus.NONE)))));
                    return Verdict.unless(
                            removed,
                            judge(
                                    report.arrivals(instance -> requireNonNull(arrivals.get(instance))),
                                    arrivals.values()));
                });
    }

    /** At the first failure, since a workload that starts its Pods in order never starts those behind a failed one. */
    private static OpsReport judge(OpsReport report, Collection<Arrival> arrivals) {
        return arrivals.stream()
                .filter(arrival -> arrival.state() == OpsStatus.State.Failed)
                .findFirst()
                .map(failed -> report.stopped(OpsPhase.Failed, Reason.InstanceFailed.because(failed.message())))
                .or(() -> arrivals.stream()
                        .filter(arrival -> !arrival.done())
                        .findFirst()
                        .map(late -> report.waiting(Reason.WaitingForInstances.because(late.message()))))
                .orElseGet(report::succeeded);
    }
}
