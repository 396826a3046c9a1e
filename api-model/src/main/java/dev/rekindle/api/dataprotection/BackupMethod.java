package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a Backup is taken. A Backup's status holds a copy of its method. */
public record BackupMethod(
        @JsonPropertyDescription("The name by which Backups and schedules choose this method.") @Required
        String name,

        @JsonPropertyDescription("The ActionSet that holds the scripts.") @Nullable
        String actionSetName,

        @JsonPropertyDescription("Takes volume snapshots. Only KubeBlocks takes such Backups.") @Nullable
        Boolean snapshotVolumes,

        @JsonPropertyDescription("For an Incremental method: the method of the Full Backups that it may build on.")
        @Nullable
        String compatibleMethod,

        @JsonPropertyDescription("The Pod's volumes whose data the Backup holds.") @Nullable
        TargetVolumes targetVolumes,

        @JsonPropertyDescription("Environment variables for the backup and restore Jobs.")
        List<EnvVar> env,

        @JsonPropertyDescription("Settings of the backup Jobs.") @Nullable
        RuntimeSettings runtimeSettings,

        @JsonPropertyDescription("Replaces the policy's targets, for this method.") @Nullable
        BackupTarget target,

        @JsonPropertyDescription("Replaces the policy's targets with several, for this method.")
        List<BackupTarget> targets) {

    public record TargetVolumes(
            @JsonPropertyDescription("The names of the volumes, as for snapshots.")
            List<String> volumes,

            @JsonPropertyDescription("Where Jobs mount the volumes. A Restore's volumeSource names one of these.")
            List<VolumeMount> volumeMounts) {}

    public record RuntimeSettings(
            @JsonPropertyDescription("The resources of the Jobs' containers.") @Nullable
            ResourceRequirements resources) {}

    public boolean takesSnapshots() {
        return Boolean.TRUE.equals(snapshotVolumes);
    }

    public List<VolumeMount> volumeMounts() {
        return targetVolumes == null ? List.of() : targetVolumes.volumeMounts();
    }

    /** The names of the volumes whose contents the method stores. */
    public List<String> volumeNames() {
        List<String> listed = targetVolumes == null ? List.of() : targetVolumes.volumes();
        return Stream.concat(listed.stream(), volumeMounts().stream().map(VolumeMount::getName))
                .distinct()
                .toList();
    }
}
