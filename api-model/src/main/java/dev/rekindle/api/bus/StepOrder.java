package dev.rekindle.api.bus;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An order to dispatch, for some Jobs of one step of a pinned plan. It carries the sources, which were just read afresh
 * and found to match that plan.
 */
public record StepOrder(Waiter waiter, Restore restore, PlanStep step, Sources sources, List<Slot> slots) {

    public record Sources(
            Backup backup,
            @Nullable Backup base,
            ActionSet actionSet,
            @Nullable BackupRepo repo) {}

    /**
     * What one Job of the step works on.
     *
     * @param mounts for prepareData, the claims to fill
     * @param target for postReady, the Pod as it was listed
     */
    public record Slot(
            int index, @Nullable String sourcePod, List<ClaimMount> mounts, RestoreAction.@Nullable TargetPod target) {}

    /** A claim to fill. The Job's Pod takes its labels, so that the workload's scheduling rules apply to it. */
    public record ClaimMount(String claimName, String mountPath, Map<String, String> labels) {}
}
