package dev.rekindle.api.restore;

import dev.rekindle.api.Buildable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One script of one Backup in the chain.
 *
 * @param position which of the ActionSet's postReady steps this is
 * @param actionSetDigest identifies the scripts and variables as they were when the plan was made
 * @param targetName the Backup's own name for the selected target, which builds the data path
 * @param sourcePods for prepareData, the source Pod of each Job; for postReady, the Pods whose copies may be
 *     used; empty where the Backup holds one copy
 * @param ancestors the Incremental Backups between the base and this one, oldest first
 * @param continueOnError whether later steps still run if this one fails
 */
@Buildable
public record PlanStep(
        String name,
        Action kind,
        int position,
        String backupName,
        String actionSetName,
        String actionSetDigest,
        @Nullable String repoName,
        @Nullable String path,
        String targetName,
        List<String> sourcePods,
        @Nullable String baseBackupName,
        List<String> ancestors,
        boolean continueOnError)
        implements PlanStepBuilder.With {

    public enum Action {
        PrepareData,
        PostReadyJob,
        PostReadyExec
    }
}
