package dev.rekindle.api.restore;

import dev.rekindle.api.dataprotection.BackupType;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a Restore will do. It is written once, before the first claim or Job exists, and never recomputed.
 *
 * @param selectedTarget empty for a Backup whose one target has no name
 * @param backups the chain, oldest first
 */
public record RestorePlan(
        String sourceNamespace,
        String selectedTarget,
        List<PinnedBackup> backups,
        List<PlannedClaim> claims,
        List<PlanStep> steps,
        List<String> warnings) {

    /** A Backup, identified so that a namesake cannot take its place. */
    public record PinnedBackup(String name, String uid, BackupType type) {}

    /**
     * A claim to fill.
     *
     * @param job which Job of each prepareData step mounts it; absent if all do
     * @param sourcePod whose copy it gets first, where the Backup holds one for each Pod
     * @param snapshot the VolumeSnapshot that it is created from
     * @param existingUid set if the claim was there before, and so is not ours to delete
     */
    public record PlannedClaim(
            String name,
            @Nullable Integer job,
            @Nullable String sourcePod,
            @Nullable String snapshot,
            @Nullable String existingUid) {
        public boolean mountedBy(int jobIndex) {
            return job == null || job == jobIndex;
        }
    }

    public List<PlanStep> prepareDataSteps() {
        return steps.stream()
                .filter(step -> step.kind() == PlanStep.Action.PrepareData)
                .toList();
    }

    /** How many Jobs each prepareData step has. */
    public int jobsPerStep() {
        return 1
                + claims.stream()
                        .map(PlannedClaim::job)
                        .filter(Objects::nonNull)
                        .max(Integer::compare)
                        .orElse(0);
    }
}
