package dev.rekindle.api.dataprotection;

import dev.rekindle.api.Buildable;
import io.fabric8.kubernetes.api.model.ObjectReference;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One Job or snapshot of a Backup. */
@Buildable
public record BackupAction(
        @Nullable String name,
        @Nullable String actionType,
        @Nullable String phase,
        @Nullable String failureReason,
        @Nullable String targetPodName,
        @Nullable ObjectReference objectRef,
        @Nullable Instant startTimestamp,
        @Nullable Instant completionTimestamp,
        @Nullable String totalSize,
        BackupStatus.@Nullable TimeRange timeRange,
        List<Snapshot> volumeSnapshots)
        implements BackupActionBuilder.With {

    public record Snapshot(
            @Nullable String name,
            @Nullable String volumeName,
            @Nullable String targetName,
            @Nullable String size) {}
}
