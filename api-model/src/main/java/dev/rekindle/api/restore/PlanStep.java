package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One script of one Backup in the chain. */
@Buildable
public record PlanStep(
        @JsonPropertyDescription("The step's name, such as prepareData-0.")
        String name,

        @JsonPropertyDescription("How the script runs.") Action kind,

        @JsonPropertyDescription("Which of the ActionSet's postReady steps this is.")
        int position,

        @JsonPropertyDescription("The Backup that the step reads.")
        String backupName,

        @JsonPropertyDescription("The ActionSet that holds the script.")
        String actionSetName,

        @JsonPropertyDescription(
                "Identifies the scripts and variables as they were when the plan was made. The Restore fails if they change.")
        String actionSetDigest,

        @JsonPropertyDescription("The BackupRepo that holds the Backup's files.") @Nullable
        String repoName,

        @JsonPropertyDescription("The Backup's folder in the repository.") @Nullable
        String path,

        @JsonPropertyDescription("This Backup's own name for the source target, which is part of the data path.")
        String targetName,

        @JsonPropertyDescription(
                "For prepareData, the source Pod of each Job. For postReady, the source Pods whose copies may be used. It is empty where the Backup holds one copy.")
        List<String> sourcePods,

        @JsonPropertyDescription("The base Backup of an Incremental or Continuous Backup.") @Nullable
        String baseBackupName,

        @JsonPropertyDescription("The Incremental Backups between the base Backup and this Backup, oldest first.")
        List<String> ancestors,

        @JsonPropertyDescription("Whether later steps still run if this step fails.")
        boolean continueOnError)
        implements PlanStepBuilder.With {

    public enum Action {
        PrepareData,
        PostReadyJob,
        PostReadyExec
    }
}
