package dev.rekindle.ops.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.internal.PlanWarnings;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Text;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Builds a request's next status. It keeps KubeBlocks' conditions beside Ready. */
public record OpsReport(OpsRequest request, OpsStatus status, Instant now) {
    private static final String VALIDATED = "Validated";

    public static OpsReport on(OpsRequest request, Instant now) {
        OpsReport report = new OpsReport(
                request,
                request.status().withObservedGeneration(request.getMetadata().getGeneration()),
                now);
        return request.status().progress() != null
                ? report
                : report.with(report.status().withPhase(OpsPhase.Pending).withProgress("-/-"))
                        .conditions(all -> all.met(
                                "WaitForProgressing", "WaitForProgressing", "The request is waiting for its turn."));
    }

    public OpsReport with(OpsStatus changed) {
        return new OpsReport(request, changed, now);
    }

    /** Gives the report that the verdict leads to: its own, a wait that shows in Ready, or a failure. */
    public OpsReport after(Verdict<OpsReport> verdict) {
        return verdict.match(next -> next, this::waiting, problem -> stopped(OpsPhase.Failed, problem));
    }

    public OpsReport started() {
        return with(status.withPhase(OpsPhase.Creating).withStartTimestamp(now))
                .waiting(Reason.Starting.because("The new instances are being planned."));
    }

    public OpsReport planned(ScaleOutPlan plan) {
        return with(status.withPhase(OpsPhase.Running).withPlan(plan))
                .conditions(all -> all.met(VALIDATED, "ValidateOpsRequestPassed", "The plan is pinned.")
                        .met(
                                "HorizontalScaling",
                                "HorizontalScalingStarted",
                                "The claims are filled first; replicas rise after."))
                .arrivals(instance ->
                        new Arrival(OpsStatus.State.Pending, "Its Pod starts once every Restore has completed."))
                .waiting(Reason.RestoreRunning.because("The Restores are being created."));
    }

    public OpsReport plannedCluster(ScaleOutPlan instances, NewClusterPlan cluster) {
        return with(status.withPhase(OpsPhase.Running).withPlan(instances).withNewCluster(cluster))
                .conditions(all -> all.met(VALIDATED, "ValidateOpsRequestPassed", "The plan is pinned.")
                        .met(
                                "Restoring",
                                "RestoreStarted",
                                "Secrets and claims come first, then the Cluster, then any postReady steps."))
                .arrivals(instance ->
                        new Arrival(OpsStatus.State.Pending, "Its Pod starts once the Cluster has been created."))
                .waiting(Reason.RestoreRunning.because("The account Secrets and the Restores are being created."));
    }

    public OpsReport plannedRollback(ScaleOutPlan plan) {
        return with(status.withPhase(OpsPhase.Running).withPlan(plan))
                .conditions(all -> all.met(VALIDATED, "ValidateOpsRequestPassed", "The plan is pinned."))
                .arrivals(instance ->
                        new Arrival(OpsStatus.State.Pending, "Its Pod runs on its present volumes until the switch."))
                .waiting(Reason.Starting.because("The new volumes are being staged."));
    }

    public OpsReport waiting(Problem problem) {
        return conditions(all -> all.blocked(Conditions.READY, problem));
    }

    /**
     * Adds the warnings of the Restores' own plans. That a scale-out runs no postReady steps is left out, since the
     * request's plan says so in its own terms.
     */
    public OpsReport warned(List<Restore> restores) {
        ScaleOutPlan plan = requireNonNull(status.plan());
        Stream<String> theirs = restores.stream()
                .flatMap(restore ->
                        PlanWarnings.exceptPostReadySkipped(
                                requireNonNull(restore.status().plan()))
                                .stream());
        return with(status.withPlan(plan.withWarnings(theirs.toList())));
    }

    /** Records how far each new instance has come, in the fields that KubeBlocks' clients read. */
    public OpsReport arrivals(Function<ScaleOutPlan.NewInstance, Arrival> arrival) {
        ScaleOutPlan plan = requireNonNull(status.plan());
        boolean filled = status.replicaChange() != null
                || (status.newCluster() != null && status.newCluster().creation() != null);
        String message = filled ? "Restore Data Completed" : "Restore Data In Progress";
        Map<String, OpsStatus.ComponentProgress> components = plan.parts().stream()
                .collect(toMap(
                        ScaleOutPlan.Part::name,
                        part -> new OpsStatus.ComponentProgress(message, details(part, arrival))));
        return with(status.withComponents(components)
                .withProgress(plan.allInstances().stream()
                                .map(arrival)
                                .filter(Arrival::done)
                                .count() + "/" + plan.allInstances().size()));
    }

    private List<OpsStatus.InstanceProgress> details(
            ScaleOutPlan.Part part, Function<ScaleOutPlan.NewInstance, Arrival> arrival) {
        return part.instances().stream()
                .map(instance -> detail(part, instance, arrival.apply(instance)))
                .toList();
    }

    private OpsStatus.InstanceProgress detail(
            ScaleOutPlan.Part part, ScaleOutPlan.NewInstance instance, Arrival arrival) {
        String key = "Pod/" + instance.name();
        Optional<OpsStatus.InstanceProgress> before = Stream.ofNullable(
                        status.components().get(part.name()))
                .flatMap(progress -> progress.progressDetails().stream())
                .filter(detail -> detail.objectKey().equals(key))
                .findFirst();
        return new OpsStatus.InstanceProgress(
                part.name() + "/Create",
                key,
                arrival.state(),
                Text.shorten(arrival.message(), 500),
                arrival.state() == OpsStatus.State.Pending
                        ? null
                        : before.map(OpsStatus.InstanceProgress::startTime).orElse(now),
                arrival.done() ? before.map(OpsStatus.InstanceProgress::endTime).orElse(now) : null);
    }

    public OpsReport succeeded(String result) {
        String message =
                result + (requireNonNull(status.plan()).warnings().isEmpty() ? "" : " See status.plan.warnings.");
        return ended(OpsPhase.Succeed)
                .conditions(all -> all.met("Succeed", "OpsRequestProcessedSuccessfully", message)
                        .met(Conditions.READY, Reason.Completed.name(), message));
    }

    /** Stops the request. The phase must be Failed, Aborted or Cancelling. */
    public OpsReport stopped(OpsPhase phase, Problem problem) {
        OpsReport report = waiting(problem);
        if (phase == OpsPhase.Cancelling) {
            return report.with(report.status().withPhase(phase).withCancelTimestamp(now))
                    .conditions(all -> all.met("Cancelled", "Canceling", problem.message()));
        }
        if (phase == OpsPhase.Aborted) {
            return report.ended(phase).conditions(all -> all.met("Aborted", "Aborted", problem.message()));
        }
        String invalid = problem.reason() == Reason.WorkloadNotFound ? "ClusterNotFound" : "ValidateFailed";
        return report.ended(phase)
                .conditions(all -> (status.plan() == null ? all.unmet(VALIDATED, invalid, problem.message()) : all)
                        .unmet("Failed", "OpsRequestFailed", problem.message()));
    }

    public OpsReport cleanedUp(String message) {
        OpsReport report = conditions(all -> all.met(Conditions.CLEANED_UP, Reason.Completed.name(), message));
        return status.phase() == OpsPhase.Cancelling
                ? report.ended(OpsPhase.Cancelled).conditions(all -> all.met("Cancelled", "CancelSucceed", message))
                : report;
    }

    public OpsReport conditions(UnaryOperator<Conditions> change) {
        return with(status.withConditions(
                change.apply(new Conditions(status.conditions(), request, now)).list()));
    }

    private OpsReport ended(OpsPhase phase) {
        return with(status.withPhase(phase).withCompletionTimestamp(now));
    }
}
