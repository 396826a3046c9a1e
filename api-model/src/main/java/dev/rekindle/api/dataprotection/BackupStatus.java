package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a Backup holds, and where its files are. */
@Buildable
public record BackupStatus(
        @JsonPropertyDescription(
                "New, Running, Completed, Failed or Deleting. A Continuous Backup stays Running while it archives.")
        @Nullable
        String phase,

        @JsonPropertyDescription("Why the Backup failed, or why a Continuous Backup is not archiving.") @Nullable
        String failureReason,

        @JsonPropertyDescription("What the Backup's deletion waits for, or why the Backup may not expire in time.")
        @Nullable
        String deletionFailureReason,

        @JsonPropertyDescription("The version of KubeBlocks' storage layout.") @Nullable
        String formatVersion,

        @JsonPropertyDescription("When the Backup expires.") @Nullable
        Instant expiration,

        @JsonPropertyDescription("When the Backup started.") @Nullable
        Instant startTimestamp,

        @JsonPropertyDescription("When the Backup ended.") @Nullable
        Instant completionTimestamp,

        @JsonPropertyDescription("The time from startTimestamp to completionTimestamp, such as 1m30s.") @Nullable
        String duration,

        @JsonPropertyDescription("The BackupRepo that holds the files.") @Nullable
        String backupRepoName,

        @JsonPropertyDescription("The claim that holds the files, if the repository is mounted.") @Nullable
        String persistentVolumeClaimName,

        @JsonPropertyDescription("The Backup's folder in the repository.") @Nullable
        String path,

        @JsonPropertyDescription("The Kopia repository's folder, if KubeBlocks took the Backup with Kopia.") @Nullable
        String kopiaRepoPath,

        @JsonPropertyDescription("A copy of the backup method, as it was when the Backup started.") @Nullable
        BackupMethod backupMethod,

        @JsonPropertyDescription("The source target, if the policy gave a single target.") @Nullable
        BackupTarget target,

        @JsonPropertyDescription("The source targets, if the policy gave a list.")
        List<BackupTarget> targets,

        @JsonPropertyDescription(
                "The time that the data covers. For a Continuous Backup, a restore time must lie in this range.")
        @Nullable
        TimeRange timeRange,

        @JsonPropertyDescription("The size of the stored files, as the script reported it.") @Nullable
        String totalSize,

        @JsonPropertyDescription("How the files are encrypted.") @Nullable
        EncryptionConfig encryptionConfig,

        @JsonPropertyDescription("The Backup that this Backup builds on.") @Nullable
        String parentBackupName,

        @JsonPropertyDescription("The Full Backup at the start of an Incremental chain.") @Nullable
        String baseBackupName,

        @JsonPropertyDescription("Values that the backup script reported for the restore script.")
        List<Map<String, String>> extras,

        @JsonPropertyDescription("One entry for each Job or snapshot.")
        List<BackupAction> actions)
        implements BackupStatusBuilder.With {

    public record TimeRange(
            @JsonPropertyDescription("The first moment that is covered.") @Nullable
            Instant start,

            @JsonPropertyDescription("The last moment that is covered.") @Nullable
            Instant end,

            @JsonPropertyDescription("The offset from UTC, such as +08:00, in which scripts are given times.") @Nullable
            String timeZone) {}

    /** Every source target, from {@code target} or else from {@code targets}. */
    public List<BackupTarget> allTargets() {
        return target == null ? targets : List.of(target);
    }
}
