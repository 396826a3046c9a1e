package dev.rekindle.ops.internal.scaleout;

import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.ops.internal.ClaimFilling;
import dev.rekindle.ops.plan.Growth;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Readiness;
import dev.rekindle.ops.plan.ScaleOutPlanner;
import dev.rekindle.ops.plan.Workload;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Takes a scale-out from its pinned plan to a raised replica count. It takes one step in each pass: create the
 * Restores, wait for them, record the intent to raise replicas, and patch the workload.
 */
record ReplicaIncrease(Pass pass, OpsReport report, Workload workload, ScaleOutPlan plan) {
    Step<OpsReport> advance() {
        if (intended() && hasTheNewReplicas(workload)) {
            // The patch succeeded in an earlier pass, and the status write after it did not.
            return Step.go(applied());
        }
        return Step.unless(changedSinceTheIntent())
                .then(this::planStillHolds)
                .then(growths -> restoresAreOnRecord() ? raiseOnceFilled(growths) : createRestores(growths));
    }

    private boolean intended() {
        return report.status().replicaChange() == OpsStatus.ReplicaChange.Intended;
    }

    private ScaleOutPlanner planner() {
        return new ScaleOutPlanner(report.request(), workload);
    }

    private boolean hasTheNewReplicas(Workload live) {
        return new ScaleOutPlanner(report.request(), live).isAt(plan, ScaleOutPlan.Part::shapeAfter);
    }

    private Long generation() {
        return workload.object().getMetadata().getGeneration();
    }

    private Optional<Problem> changedSinceTheIntent() {
        if (!intended() || generation().equals(report.status().clusterGeneration())) {
            return Optional.empty();
        }
        return Optional.of(Reason.WorkloadChanged.because(
                "Someone else changed %s just as replicas were to rise, and may have scaled it back since. Check its replicas, delete the claims that it does not use, and create the request again."
                        .formatted(report.request().getSpec().workload())));
    }

    /**
     * If someone else has scaled the workload, the refusal names the claims that its Pods took while they were half
     * filled.
     */
    private Step<List<Growth>> planStillHolds() {
        return Step.of(planner().stillHolds(plan))
                .onObstacle(problem ->
                        Step.from(halfFilledClaimsInUse()).then(taken -> Step.refuse(naming(taken, problem))));
    }

    private Uni<List<String>> halfFilledClaimsInUse() {
        return Reads.both(freshRestores(), pass.freshPodsMounting(plan.allClaims()), this::halfFilledClaimsOf);
    }

    private List<String> halfFilledClaimsOf(Map<String, Restore> restores, List<Pod> pods) {
        Set<String> completed = restores.values().stream()
                .filter(restore -> restore.status().phase() == RestorePhase.Completed)
                .map(Meta::name)
                .collect(toSet());
        List<String> halfFilled = plan.allInstances().stream()
                .filter(instance -> !completed.contains(instance.restoreName()))
                .flatMap(instance -> instance.claims().values().stream())
                .toList();
        return Readiness.takenBy(
                pods, halfFilled, restores.values().stream().map(Restore::uid).toList());
    }

    private static Problem naming(List<String> taken, Problem problem) {
        String claims = taken.isEmpty()
                ? " Condition CleanedUp will name any claim that stays."
                : " Do not trust the data in these claims, which a Pod took while they were half filled: "
                        + Text.list(taken) + ".";
        return problem.reason().because(problem.message() + claims);
    }

    private boolean restoresAreOnRecord() {
        return plan.allInstances().stream().allMatch(instance -> instance.restoreUid() != null);
    }

    private Step<OpsReport> createRestores(List<Growth> growths) {
        return new ClaimFilling(pass, report, plan).createRestores(planner().restores(plan, growths));
    }

    private Step<OpsReport> raiseOnceFilled(List<Growth> growths) {
        return completedRestores()
                .check(new ClaimFilling(pass, report, plan)::claimsAreUntouched)
                .check(restores -> workloadIsNotBusy())
                .then(restores -> intended() ? raise(growths) : Step.go(recordIntent(restores)))
                .onRefusal(this::unlessRaisedMeanwhile);
    }

    /**
     * Goes ahead once every Restore is Completed. Reading the cached Restores subscribes the request to their changes.
     * If the cache shows one still running, the request waits. In any other case they are read afresh, since replicas
     * must not rise, nor the request fail, on stale data.
     */
    private Step<List<Restore>> completedRestores() {
        Map<String, Restore> cached = new Caches(pass)
                .tagged(Kind.RESTORE, Watched.about(report.request().uid())).stream()
                        .collect(toMap(Trimmed::name, Trimmed::keptFields));
        return Readiness.of(plan, cached) instanceof Verdict.Wait<List<Restore>> wait
                ? Step.of(wait)
                : Step.from(freshRestores()).decide(restores -> Readiness.of(plan, restores));
    }

    private Uni<Map<String, Restore>> freshRestores() {
        return Async.found(
                plan.allInstances().stream().map(ScaleOutPlan.NewInstance::restoreName),
                name -> pass.fresh(Kind.RESTORE, name));
    }

    private Step<?> workloadIsNotBusy() {
        return workload.busy().<Step<?>>map(Step::waitFor).orElseGet(Step::proceed);
    }

    private OpsReport recordIntent(List<Restore> restores) {
        return report.with(report.status()
                        .withReplicaChange(OpsStatus.ReplicaChange.Intended)
                        .withClusterGeneration(generation()))
                .warned(restores)
                .waiting(Reason.WaitingForInstances.because("The claims are filled, and replicas are about to rise."));
    }

    private Step<OpsReport> raise(List<Growth> growths) {
        return patch(pass, workload, growths, /* dryRun= */ false).map(patched -> applied());
    }

    /**
     * A patch that timed out may still succeed, and the new Pod then looks like an intruder on its own claim. So before
     * refusing, check whether the replicas have risen.
     */
    private Step<OpsReport> unlessRaisedMeanwhile(Problem refusal) {
        if (!intended()) {
            return Step.refuse(refusal);
        }
        return Step.from(WorkloadReader.read(pass, report.request()))
                .then(live ->
                        live.filter(this::hasTheNewReplicas).isPresent() ? Step.go(applied()) : Step.refuse(refusal));
    }

    private OpsReport applied() {
        return report.with(report.status().withReplicaChange(OpsStatus.ReplicaChange.Applied))
                .waiting(Reason.WaitingForInstances.because("Replicas have risen."));
    }

    /** Has the API server judge the new replica counts, without setting them. */
    static Step<?> rehearse(Pass pass, Workload workload, List<Growth> growths) {
        return patch(pass, workload, growths, /* dryRun= */ true);
    }

    /** Sets the new replica counts. It fails with 409 if the workload has changed in any way since it was read. */
    private static Step<?> patch(Pass pass, Workload workload, List<Growth> growths, boolean dryRun) {
        Map<String, Object> edits = new LinkedHashMap<>();
        growths.forEach(growth -> edits.putAll(growth.edits()));
        return Step.from(pass.api().setFields(workload.kind(), workload.object(), edits, dryRun))
                .onFailure(ApiException.withCode(400, 422), ReplicaIncrease::rejected);
    }

    private static <T> Verdict<T> rejected(Throwable answer) {
        return refuse(
                Reason.Rejected,
                "The API server rejects the change of replicas. Correct what it names, then create the request again. "
                        + Text.describe(answer));
    }
}
