package dev.rekindle.ops;

import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.BackupQuestion;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.ScaleOutPlanner;
import dev.rekindle.ops.plan.Workload;
import io.smallrye.mutiny.Uni;
import java.util.Optional;

/**
 * The next step of a scale-out whose turn has come.
 *
 * @param outOfPatience whether preConditionDeadlineSeconds has passed
 */
record ScaleOut(Pass pass, OpsReport report, boolean outOfPatience) {

    private OpsRequest request() {
        return report.request();
    }

    Uni<Verdict<OpsReport>> advance() {
        ScaleOutPlan plan = report.status().plan();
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
        Verdict<Workload> inTime = outOfPatience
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
                        // Better to learn now than after hours of restoring that the change would be rejected.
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
        String added = "Added %s."
                .formatted(Text.list(plan.allInstances().stream()
                        .map(ScaleOutPlan.NewInstance::name)
                        .toList()));
        return Arrivals.read(pass, report, plan)
                .map(arrivals -> Verdict.unless(
                        removed,
                        arrivals.report()
                                .after(arrivals.verdict()
                                        .map(all -> arrivals.report().succeeded(added)))));
    }
}
