package dev.rekindle.ops.internal.scaleout;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.NewInstances;
import dev.rekindle.ops.internal.Operation;
import dev.rekindle.ops.internal.RequestPass;
import dev.rekindle.ops.plan.Arrival;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Workload;
import java.util.List;
import java.util.Optional;

/**
 * Adds replicas to a KubeBlocks component or a StatefulSet, on the data of a Backup. The request plans the new
 * instances, has a Restore fill each one's claims, raises the replica count, and waits until the new Pods are Ready.
 */
public final class ScaleOutOperation implements Operation {
    @Override
    public String type() {
        return "HorizontalScaling";
    }

    @Override
    public String title() {
        return "Scale-out";
    }

    @Override
    public String specField() {
        return "horizontalScaling";
    }

    @Override
    public Optional<Problem> validate(OpsSpec spec) {
        return ScaleOutValidation.objection(spec);
    }

    @Override
    public Step<Plan> plan(RequestPass current, PlanMode mode) {
        return WorkloadReader.require(current.pass(), current.request())
                .then(workload -> new ScaleOutPlanFlow(current, workload, mode).plan());
    }

    @Override
    public Step<OpsReport> advance(RequestPass current) {
        OpsStatus status = current.report().status();
        ScaleOutPlan plan = requireNonNull(status.plan());
        Step<Workload> workload = WorkloadReader.require(current.pass(), current.request());
        return status.replicaChange() == OpsStatus.ReplicaChange.Applied
                ? workload.then(live -> awaitInstances(current, live, plan))
                : workload.then(live -> new ReplicaIncrease(current.pass(), current.report(), live, plan).advance());
    }

    private static Step<OpsReport> awaitInstances(RequestPass current, Workload workload, ScaleOutPlan plan) {
        List<String> names =
                plan.allInstances().stream().map(ScaleOutPlan.NewInstance::name).toList();
        return Step.from(NewInstances.read(current.pass(), current.report(), plan, Arrival.OnReportedFailure.FAIL))
                .refuseIf(instances -> scaledAway(workload, plan))
                .map(instances -> succeedOnceReady(instances, "Added %s.".formatted(Text.list(names))));
    }

    /** The instances' progress is recorded whether the request succeeds, waits or fails. */
    private static OpsReport succeedOnceReady(NewInstances instances, String message) {
        OpsReport report = instances.report();
        return report.after(instances.allReady().map(ready -> report.succeeded(message)));
    }

    private static Optional<Problem> scaledAway(Workload workload, ScaleOutPlan plan) {
        return plan.parts().stream()
                .flatMap(part -> part.instances().stream()
                        .map(ScaleOutPlan.NewInstance::name)
                        .filter(name -> !workload.hasInstance(part.name(), name)))
                .findFirst()
                .map(name -> Reason.WorkloadChanged.because(
                        "Someone else scaled instance %s away before it was Ready. Its claims stay, unless the workload removes them."
                                .formatted(name)));
    }

    @Override
    public Step<String> cleanUp(RequestPass current) {
        return new ScaleOutCleanup(
                        current.pass(),
                        current.request(),
                        requireNonNull(current.request().status().plan()))
                .run();
    }

    @Override
    public Description describe(OpsRequest request) {
        return Description.sourceOnly(request);
    }
}
