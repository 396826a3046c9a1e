package dev.rekindle.api.dataprotection;

import dev.rekindle.api.Buildable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a Backup holds and where. */
@Buildable
public record BackupStatus(
        @Nullable String phase,
        @Nullable String failureReason,
        @Nullable String deletionFailureReason,
        @Nullable String formatVersion,
        @Nullable Instant expiration,
        @Nullable Instant startTimestamp,
        @Nullable Instant completionTimestamp,
        @Nullable String duration,
        @Nullable String backupRepoName,
        @Nullable String persistentVolumeClaimName,
        @Nullable String path,
        @Nullable String kopiaRepoPath,
        @Nullable BackupMethod backupMethod,
        @Nullable BackupTarget target,
        List<BackupTarget> targets,
        @Nullable TimeRange timeRange,
        @Nullable String totalSize,
        @Nullable EncryptionConfig encryptionConfig,
        @Nullable String parentBackupName,
        @Nullable String baseBackupName,
        List<Map<String, String>> extras,
        List<BackupAction> actions)
        implements BackupStatusBuilder.With {

    public record TimeRange(
            @Nullable Instant start,
            @Nullable Instant end,
            @Nullable String timeZone) {}

    /** Every target, whichever of the two fields holds them. */
    public List<BackupTarget> allTargets() {
        return target == null ? targets : List.of(target);
    }
}
