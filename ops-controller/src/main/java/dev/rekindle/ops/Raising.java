package dev.rekindle.ops;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toMap;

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
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.ops.plan.Growth;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Readiness;
import dev.rekindle.ops.plan.ScaleOutPlanner;
import dev.rekindle.ops.plan.Workload;
import io.smallrye.mutiny.Uni;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** From the pinned plan to raised replicas: create the Restores, await them, record the intent, and patch once. */
record Raising(Pass pass, OpsReport report, ScaleOutPlanner planner, ScaleOutPlan plan) {

    Uni<Verdict<OpsReport>> advance() {
        if (report.status().replicaChange() == OpsStatus.ReplicaChange.Intended
                && planner.isAt(plan, ScaleOutPlan.Part::shapeAfter)) {
            // The patch went through, and the record of it did not.
            return just(go(applied()));
        }
        if (report.status().replicaChange() != null
                && !planner.workload()
                        .object()
                        .getMetadata()
                        .getGeneration()
                        .equals(report.status().clusterGeneration())) {
            return just(refuse(
                    Reason.WorkloadChanged,
                    "Someone else changed %s just as replicas were to rise, and may have scaled it back since. Check its replicas, delete the claims that it does not use, and create the request again."
                            .formatted(report.request().getSpec().workload())));
        }
        Verdict<List<Growth>> holds = planner.stillHolds(plan);
        if (!(holds instanceof Verdict.Go<List<Growth>> growths)) {
            return overtaken(holds.obstacle().orElseThrow());
        }
        if (plan.allInstances().stream().anyMatch(instance -> instance.restoreUid() == null)) {
            return each(
                            planner.restores(plan, growths.value()),
                            restore -> Children.ensure(pass, Kind.RESTORE, restore))
                    .map(all -> Verdict.all(all)
                            .map(restores -> report.with(report.status()
                                    .withPlan(plan.withRestores(
                                            restores.stream().collect(toMap(Meta::name, Restore::uid)))))));
        }
        // The cache may tell us to go on waiting. Failing and raising each take a fresh read.
        Map<String, Restore> cached = pass
                .tagged(Kind.RESTORE, Watched.about(report.request().uid()))
                .stream()
                .collect(toMap(Meta::name, restore -> restore));
        if (Readiness.of(plan, cached) instanceof Verdict.Wait<List<Restore>> wait) {
            return just(new Verdict.Wait<>(wait.problem()));
        }
        return restores()
                .map(found -> Readiness.of(plan, found))
                .chain(ifGo(restores -> raise(restores, growths.value())))
                .chain(this::unlessRaisedMeanwhile);
    }

    /** An earlier patch can take effect late, and the new instance then looks like a stranger on its own claim. */
    private Uni<Verdict<OpsReport>> unlessRaisedMeanwhile(Verdict<OpsReport> verdict) {
        return verdict instanceof Verdict.Refuse<?> && report.status().replicaChange() != null
                ? Workloads.read(pass, report.request())
                        .map(found -> found.filter(live -> new ScaleOutPlanner(report.request(), live)
                                        .isAt(plan, ScaleOutPlan.Part::shapeAfter))
                                .map(raised -> go(applied()))
                                .orElse(verdict))
                : just(verdict);
    }

    private Uni<Map<String, Restore>> restores() {
        return Async.found(
                plan.allInstances().stream().map(ScaleOutPlan.NewInstance::restoreName),
                name -> pass.fresh(Kind.RESTORE, name));
    }

    private Uni<Verdict<OpsReport>> raise(List<Restore> restores, List<Growth> growths) {
        Workload workload = planner.workload();
        return Uni.combine()
                .all()
                .unis(
                        Async.found(plan.allClaims().stream(), name -> pass.fresh(Kind.CLAIM, name)),
                        pass.freshPodsMounting(plan.allClaims()))
                .with((claims, pods) -> Verdict.unless(Readiness.tampered(restores, claims, pods), workload)
                        .then(safe -> workload.busy()
                                .<Verdict<Workload>>map(Verdict.Wait::new)
                                .orElseGet(() -> go(safe))))
                .chain(ifGo(free -> {
                    if (report.status().replicaChange() != null) {
                        return patch(pass, workload, growths, false).map(patched -> patched.map(unused -> applied()));
                    }
                    return just(go(report.with(report.status()
                                    .withReplicaChange(OpsStatus.ReplicaChange.Intended)
                                    .withClusterGeneration(
                                            workload.object().getMetadata().getGeneration()))
                            .warned(restores)
                            .waiting(Reason.WaitingForInstances.because(
                                    "The claims are filled, and replicas are about to rise."))));
                }));
    }

    private OpsReport applied() {
        return report.with(report.status().withReplicaChange(OpsStatus.ReplicaChange.Applied))
                .waiting(Reason.WaitingForInstances.because("Replicas have risen."));
    }

    /** Fails with 409 if the workload has changed in any way since it was read. */
    static Uni<Verdict<Workload>> patch(Pass pass, Workload workload, List<Growth> growths, boolean dryRun) {
        Map<String, Object> edits = new LinkedHashMap<>();
        growths.forEach(growth -> edits.putAll(growth.edits()));
        return pass.api()
                .setFields(workload.kind(), workload.object(), edits, dryRun)
                .replaceWith(go(workload))
                .onFailure(ApiException.withCode(400, 422))
                .recoverWithItem(invalid -> refuse(
                        Reason.Rejected,
                        "The API server rejects the change of replicas. Correct what it names, then create the request again. "
                                + Text.describe(invalid)));
    }

    private Uni<Verdict<OpsReport>> overtaken(Problem problem) {
        return Uni.combine()
                .all()
                .unis(restores(), pass.freshPodsMounting(plan.allClaims()))
                .with((restores, pods) -> {
                    List<String> halfFilled = plan.allInstances().stream()
                            .filter(instance -> Optional.ofNullable(restores.get(instance.restoreName()))
                                    .filter(restore -> restore.status().phase() == RestorePhase.Completed)
                                    .isEmpty())
                            .flatMap(instance -> instance.claims().values().stream())
                            .toList();
                    List<String> taken = Readiness.takenBy(
                            pods,
                            halfFilled,
                            restores.values().stream().map(Restore::uid).toList());
                    return refuse(
                            problem.reason(),
                            problem.message()
                                    + (taken.isEmpty()
                                            ? " Condition CleanedUp will name any claim that stays."
                                            : " Do not trust the data in these claims, which a Pod took while they were half filled: "
                                                    + Text.list(taken) + "."));
                });
    }
}
