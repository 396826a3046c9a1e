package dev.rekindle.ops;

import static dev.rekindle.kube.Async.each;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.ClaimRemoval;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.OnlyCopies;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Workload;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** After a request has ended or was cancelled: stop its Restores, and remove what it created unless a workload may have used it. */
record Withdrawal(Pass pass, OpsRequest request) {

    Uni<Void> run() {
        ScaleOutPlan plan = request.status().plan();
        if (Conditions.isMet(request.status().conditions(), Conditions.CLEANED_UP)) {
            return Records.removeFinalizer(pass, Kind.OPS_REQUEST, request).replaceWithVoid();
        }
        if (plan == null) {
            return finish("Nothing was created.");
        }
        if (request.status().replicaChange() == OpsStatus.ReplicaChange.Applied) {
            return finish("Replicas have risen. They stay, and so do their claims.");
        }
        return pass.freshListBeyondDoubt(
                        Kind.RESTORE, Query.in(pass.namespace()).labelled(Labels.OPS_UID, request.uid()), any -> true)
                .chain(listed -> {
                    NewClusterPlan cluster = request.status().newCluster();
                    List<Restore> own = listed.stream()
                            .filter(restore -> Meta.controlledBy(restore, request.uid())
                                    || (cluster != null
                                            && cluster.loads().stream()
                                                    .anyMatch(load ->
                                                            load.restoreName().equals(Meta.name(restore)))))
                            .toList();
                    List<Restore> active = own.stream()
                            .filter(restore -> !restore.status().ended() || Records.hasFinalizer(restore))
                            .toList();
                    if (active.isEmpty() && cluster != null) {
                        return new Unfounding(pass, request, plan, cluster)
                                .run(own)
                                .chain(this::finish);
                    }
                    if (active.isEmpty()) {
                        return Workloads.read(pass, request).chain(workload -> removeClaims(plan, own, workload));
                    }
                    Problem waiting = Reason.RestoreRunning.because(
                            "Waiting for Restore %s to stop; its condition CleanedUp says how far that is."
                                    .formatted(Text.list(
                                            active.stream().map(Meta::name).toList())));
                    return each(
                                    active.stream()
                                            .filter(restore -> !restore.status().ended()
                                                    && !Boolean.TRUE.equals(
                                                            restore.getSpec().cancel()))
                                            .toList(),
                                    restore -> pass.api()
                                            .patch(Kind.RESTORE, restore, Map.of("spec", Map.of("cancel", true))))
                            .chain(() -> OpsVerticle.save(
                                    pass,
                                    OpsReport.on(request, pass.now())
                                            .conditions(all -> all.blocked(Conditions.CLEANED_UP, waiting))))
                            .replaceWithVoid();
                });
    }

    private Uni<Void> removeClaims(ScaleOutPlan plan, List<Restore> restores, Optional<Workload> workload) {
        // The patch would have raised the generation. If that has moved, replicas may have used the claims since.
        if (request.status().replicaChange() != null
                && workload.filter(live -> live.object()
                                .getMetadata()
                                .getGeneration()
                                .equals(request.status().clusterGeneration()))
                        .isEmpty()) {
            return finish("Replicas may have risen already, and are left as they are. Kept the filled claims %s."
                    .formatted(Text.list(plan.allClaims())));
        }
        List<String> needed = plan.parts().stream()
                .flatMap(part -> part.instances().stream()
                        .filter(instance -> workload.filter(live -> live.hasInstance(part.name(), instance.name()))
                                .isPresent()))
                .flatMap(instance -> instance.claims().values().stream())
                .toList();
        return OnlyCopies.among(pass, restores)
                .chain(only -> ClaimRemoval.remove(
                                pass, only.others(plan.allClaims()), needed, Labels.OPS_UID, request.uid())
                        .map(result -> ("Replicas were not raised. " + only.describe() + result.describe()).strip()))
                .chain(this::finish);
    }

    private Uni<Void> finish(String message) {
        return OpsVerticle.save(pass, OpsReport.on(request, pass.now()).cleanedUp(message))
                .chain(saved -> Records.removeFinalizer(pass, Kind.OPS_REQUEST, saved))
                .replaceWithVoid();
    }
}
