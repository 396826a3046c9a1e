package dev.rekindle.api.ops.internal;

import dev.rekindle.api.Json;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.RestoreSpec;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * The Backups that an OpsRequest depends on. Retention asks here, so a new field of {@link OpsSpec} that names a Backup
 * must be added here too, or that Backup could expire under the request.
 */
public final class RequestedBackups {
    private RequestedBackups() {}

    /**
     * The Backups or policies that the spec names, each with its namespace filled in. Once a Backup has been chosen for a
     * policy, that Backup is given instead.
     */
    public static List<RestoreSpec.BackupRef> named(OpsRequest request) {
        OpsSpec spec = asChosen(request).getSpec();
        Stream<OpsSpec.FromBackup> ofScaleOut = spec.horizontalScaling().stream()
                .flatMap(scaling -> Stream.ofNullable(scaling.scaleOut()))
                .flatMap(scaleOut -> Stream.ofNullable(scaleOut.fromBackup()));
        Stream<OpsSpec.FromBackup> ofRollback =
                Stream.ofNullable(spec.rollback()).flatMap(rollback -> Stream.ofNullable(rollback.fromBackup()));
        return Stream.concat(
                        Stream.concat(ofScaleOut, ofRollback).map(from -> reference(request, from)),
                        Stream.ofNullable(spec.restore()).map(restore -> reference(request, restore)))
                .toList();
    }

    public static RestoreSpec.BackupRef reference(OpsRequest request, OpsSpec.FromBackup from) {
        return new RestoreSpec.BackupRef(
                from.name(),
                namespace(request, from.namespace()),
                from.sourceTargetName(),
                from.policyName(),
                from.method(),
                from.databaseId());
    }

    public static RestoreSpec.BackupRef reference(OpsRequest request, OpsSpec.RestoreCluster restore) {
        return new RestoreSpec.BackupRef(
                restore.backupName(),
                namespace(request, restore.backupNamespace()),
                null,
                restore.backupPolicyName(),
                restore.method(),
                restore.databaseId());
    }

    private static String namespace(OpsRequest request, @Nullable String given) {
        return given == null || given.isEmpty() ? request.getMetadata().getNamespace() : given;
    }

    /** The request as if its spec named the Backups and the times that its plan has chosen. */
    public static OpsRequest asChosen(OpsRequest request) {
        ScaleOutPlan plan = request.status().plan();
        return asChosen(request, plan == null ? List.of() : plan.choices());
    }

    /**
     * The request as if its spec named these Backups and times. The copy is for planning, and is never stored.
     *
     * @param choices one for each entry of {@code horizontalScaling}, or one for {@code restore} or {@code rollback}, or none
     */
    public static OpsRequest asChosen(OpsRequest request, List<ChosenBackup> choices) {
        if (choices.isEmpty()) {
            return request;
        }
        ObjectNode spec = Json.MAPPER.valueToTree(request.getSpec());
        if (spec.has("restore")) {
            setChoice(spec.withObject("/restore"), "backupName", choices.get(0));
        } else if (spec.has("rollback")) {
            setChoice(spec.withObject("/rollback/fromBackup"), "name", choices.get(0));
        } else {
            for (int entry = 0; entry < choices.size(); entry++) {
                setChoice(
                        spec.withObject("/horizontalScaling/" + entry + "/scaleOut/fromBackup"),
                        "name",
                        choices.get(entry));
            }
        }
        OpsRequest chosen = new OpsRequest();
        chosen.setMetadata(request.getMetadata());
        chosen.setSpec(Json.convert(spec, OpsSpec.class));
        chosen.setStatus(request.getStatus());
        return chosen;
    }

    private static void setChoice(ObjectNode source, String nameField, ChosenBackup choice) {
        source.remove(List.of("policyName", "backupPolicyName", "method", "databaseId"))
                .put(nameField, choice.backupName())
                .put("restorePointInTime", choice.restoreTime());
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
