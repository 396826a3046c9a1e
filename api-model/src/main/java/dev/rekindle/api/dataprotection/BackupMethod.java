package dev.rekindle.api.dataprotection;

import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a backup is taken. A Backup's status holds a copy. */
public record BackupMethod(
        @Required String name,
        @Nullable String actionSetName,
        @Nullable Boolean snapshotVolumes,
        @Nullable String compatibleMethod,
        @Nullable TargetVolumes targetVolumes,
        List<EnvVar> env,
        @Nullable RuntimeSettings runtimeSettings,
        @Nullable BackupTarget target,
        List<BackupTarget> targets) {

    public record TargetVolumes(List<String> volumes, List<VolumeMount> volumeMounts) {}

    public record RuntimeSettings(@Nullable ResourceRequirements resources) {}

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
