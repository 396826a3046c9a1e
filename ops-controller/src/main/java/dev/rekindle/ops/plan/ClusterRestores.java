package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.RestoreSpecBuilder;
import dev.rekindle.api.restore.SourcePodPolicy;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.internal.ComponentLoads;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Builds the Restores of an OpsRequest of type Restore. One kind fills an instance's claims before the Cluster exists,
 * and the other runs the postReady steps in a running component.
 */
public final class ClusterRestores {
    private ClusterRestores() {}

    private static OpsSpec.RestoreCluster restoreSpec(OpsRequest request) {
        return requireNonNull(request.getSpec().restore());
    }

    public static ObjectKey backup(OpsRequest request) {
        return restoreSpec(request).backup(request.getMetadata().getNamespace());
    }

    /** Returns the time to restore to. The request must have passed validation. */
    public static Optional<Instant> time(OpsRequest request) {
        return RestoreTime.momentIn(restoreSpec(request).restorePointInTime());
    }

    /** Builds the Restore that fills the claims of one instance. */
    static Restore prepareDataRestore(
            OpsRequest request, @Nullable String target, Growth.Replica replica, ClusterBackup backup) {
        Restore restore = new Restore();
        restore.setMetadata(Meta.childOf(request, replica.restoreName(request), Map.of(Labels.OPS_UID, request.uid())));
        restore.getMetadata().setAnnotations(backup.loads() ? Map.of(Labels.ONE_STAGE, Meta.name(restore)) : Map.of());
        restore.setSpec(commonSpec(request, target)
                .prepareDataConfig(replica.prepareDataConfig(
                        request, backup.volumes(), new SourcePodPolicy(SourcePodPolicy.Mapping.OneToOne, null)))
                .build());
        return restore;
    }

    /**
     * Builds the Restore that runs the postReady steps in one component. The Restore gives only the labels of its
     * target Pods. The dispatcher finds out the rest, and verifies that each Pod belongs to the Restore's owner.
     */
    public static Restore loading(OpsRequest request, NewClusterPlan.Load load, HasMetadata owner) {

        Restore restore = new Restore();
        restore.setMetadata(Meta.childOf(owner, load.restoreName(), Map.of(Labels.OPS_UID, request.uid())));
        restore.getMetadata().setAnnotations(Map.of(Labels.ONE_STAGE, Meta.name(restore)));
        restore.setSpec(commonSpec(request, load.sourceTargetName())
                .readyConfig(ComponentLoads.readyConfig(request.getSpec().clusterNameOrEmpty(), load))
                .build());
        return restore;
    }

    private static RestoreSpecBuilder commonSpec(OpsRequest request, @Nullable String target) {
        ObjectKey backup = backup(request);
        return RestoreSpecBuilder.builder()
                .backup(new RestoreSpec.BackupRef(backup.name(), backup.namespace(), target))
                .restoreTime(time(request).map(Instant::toString).orElse(null))
                .env(restoreSpec(request).env())
                .parameters(restoreSpec(request).parameters())
                .serviceAccountName(restoreSpec(request).serviceAccountName())
                .allowEmptyClaims(restoreSpec(request).allowEmptyClaims());
    }

    /**
     * Returns the Restore once it is Completed. A Restore that reads other Backups than the request began with is
     * refused.
     */
    public static Verdict<Restore> completed(
            NewClusterPlan plan, String name, @Nullable String uid, @Nullable Restore restore) {
        RestorePlan pinned = restore == null ? null : restore.status().plan();
        if (pinned != null
                && !pinned.backups().stream()
                        .map(RestorePlan.PinnedBackup::uid)
                        .toList()
                        .equals(plan.chain())) {
            return refuse(
                    Reason.BackupChanged,
                    "Restore %s does not read the Backups that the request began with: one was replaced, or a new base completed. Create the request again."
                            .formatted(name));
        }
        return Readiness.completed(name, uid, restore);
    }
}
