package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import io.fabric8.kubernetes.api.model.ObjectReference;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One Job or snapshot of a Backup. */
@Buildable
public record BackupAction(
        @JsonPropertyDescription("The action's name.") @Nullable
        String name,

        @JsonPropertyDescription("How the action runs, such as Job.") @Nullable
        String actionType,

        @JsonPropertyDescription("How far the action has come.") @Nullable
        String phase,

        @JsonPropertyDescription("Why the action failed.") @Nullable
        String failureReason,

        @JsonPropertyDescription("The source Pod.") @Nullable
        String targetPodName,

        @JsonPropertyDescription("The Job or other object that does the work.") @Nullable
        ObjectReference objectRef,

        @JsonPropertyDescription("When the action started.") @Nullable
        Instant startTimestamp,

        @JsonPropertyDescription("When the action ended.") @Nullable
        Instant completionTimestamp,

        @JsonPropertyDescription("The size of the files that the action stored.") @Nullable
        String totalSize,

        @JsonPropertyDescription("The time that the action's data covers.")
        BackupStatus.@Nullable TimeRange timeRange,

        @JsonPropertyDescription("The snapshots that KubeBlocks took.")
        List<Snapshot> volumeSnapshots)
        implements BackupActionBuilder.With {

    public record Snapshot(
            @JsonPropertyDescription("The VolumeSnapshot's name.") @Nullable
            String name,

            @JsonPropertyDescription("The Pod's volume that the snapshot is of.") @Nullable
            String volumeName,

            @JsonPropertyDescription("The source target.") @Nullable
            String targetName,

            @JsonPropertyDescription("The snapshot's size.") @Nullable
            String size) {}
}
