package dev.rekindle.ops.internal.scaleout;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.OnlyCopies;
import dev.rekindle.ops.internal.OpsRequestCleanup;
import dev.rekindle.ops.plan.Workload;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/**
 * Cleans up after a scale-out. It stops the Restores and removes the new claims, unless the workload may have used them
 * or they may be the only copy of the data.
 */
record ScaleOutCleanup(Pass pass, OpsRequest request, ScaleOutPlan plan) {
    /** The value is the message of the CleanedUp condition. */
    Step<String> run() {
        if (request.status().replicaChange() == OpsStatus.ReplicaChange.Applied) {
            return Step.go("Replicas have risen. They stay, and so do their claims.");
        }
        return new OpsRequestCleanup(pass, request)
                .stopRestores(List.of())
                .thenAwait(restores ->
                        WorkloadReader.read(pass, request).chain(workload -> removeClaims(restores, workload)));
    }

    private Uni<String> removeClaims(List<Restore> restores, Optional<Workload> workload) {
        if (mayHaveRisen(request.status(), workload)) {
            return just("Replicas may have risen already, and are left as they are. Kept the filled claims %s."
                    .formatted(Text.list(plan.allClaims())));
        }
        List<String> needed =
                workload.map(live -> claimsOfCurrentInstances(plan, live)).orElse(List.of());
        return OnlyCopies.among(pass, restores).chain(kept -> removeAllBut(kept, needed));
    }

    private Uni<String> removeAllBut(OnlyCopies kept, List<String> needed) {
        return new OpsRequestCleanup(pass, request)
                .removeClaims(kept.others(plan.allClaims()), needed)
                .map(result -> ("Replicas were not raised. " + kept.describe() + result.describe()).strip());
    }

    /**
     * The patch would have raised the workload's generation. So if that has moved since the intent was recorded,
     * replicas may have used the claims.
     */
    static boolean mayHaveRisen(OpsStatus status, Optional<Workload> workload) {
        return status.replicaChange() != null
                && workload.map(live -> live.object().getMetadata().getGeneration())
                        .filter(generation -> generation.equals(status.clusterGeneration()))
                        .isEmpty();
    }

    /** The claims of the planned instances that exist because someone else has scaled the workload. */
    static List<String> claimsOfCurrentInstances(ScaleOutPlan plan, Workload workload) {
        return plan.parts().stream()
                .flatMap(part -> part.instances().stream()
                        .filter(instance -> workload.hasInstance(part.name(), instance.name())))
                .flatMap(instance -> instance.claims().values().stream())
                .toList();
    }
}
