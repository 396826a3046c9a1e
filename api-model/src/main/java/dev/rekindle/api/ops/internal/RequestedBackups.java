package dev.rekindle.api.ops.internal;

import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.RestoreSpec;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The Backups that an OpsRequest depends on. Retention asks here, so a new field of {@link OpsSpec} that names a Backup
 * must be added here too, or that Backup could expire under the request.
 */
public final class RequestedBackups {
    private RequestedBackups() {}

    /** The Backups that the spec names, each with its namespace filled in. */
    public static List<RestoreSpec.BackupRef> named(OpsRequest request) {
        String home = request.getMetadata().getNamespace();
        Stream<RestoreSpec.BackupRef> ofScaleOut = request.getSpec().horizontalScaling().stream()
                .flatMap(scaling -> Stream.ofNullable(scaling.scaleOut()))
                .flatMap(scaleOut -> Stream.ofNullable(scaleOut.fromBackup()))
                .map(from -> reference(from.name(), from.namespace(), home, from.sourceTargetName()));
        Stream<RestoreSpec.BackupRef> ofNewCluster = Stream.ofNullable(
                        request.getSpec().restore())
                .map(restore -> reference(restore.backupName(), restore.backupNamespace(), home, null));
        return Stream.concat(ofScaleOut, ofNewCluster).toList();
    }

    private static RestoreSpec.BackupRef reference(
            String name, @Nullable String namespace, String home, @Nullable String target) {
        return new RestoreSpec.BackupRef(name, namespace == null || namespace.isEmpty() ? home : namespace, target);
    }

    /** The UIDs of the Backups that the request's plan has pinned. */
    public static List<String> pinned(OpsRequest request) {
        OpsStatus status = request.status();
        return status.newCluster() != null
                ? status.newCluster().chain()
                : Stream.ofNullable(status.plan())
                        .flatMap(plan -> plan.parts().stream())
                        .map(ScaleOutPlan.Part::backupUid)
                        .toList();
    }

    /**
     * Whether the request may yet read Backups that it has not pinned. A scale-out pins only the Backups that it names,
     * and its Restores choose their bases later.
     */
    public static boolean mayChooseMore(OpsRequest request) {
        return request.status().newCluster() == null && request.status().replicaChange() == null;
    }
}
