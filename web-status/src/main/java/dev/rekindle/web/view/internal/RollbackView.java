package dev.rekindle.web.view.internal;

import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.internal.SetAside;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the dashboard and the command line show of a Rollback.
 *
 * @param swaps one entry for each claim of the StatefulSet
 * @param deletion the commands that delete the old volumes. It is empty until they are set aside, as is {@code undo}
 */
public record RollbackView(
        String stage,
        String target,
        @Nullable String primaryPod,
        List<RollbackPlan.Swap> swaps,
        List<String> keptClaims,
        String extraStorage,
        String deletion,
        String undo) {

    /** The result is empty for another type of request, and before the plan is pinned. */
    public static Optional<RollbackView> of(OpsRequest request) {
        return Optional.ofNullable(request.status().plan())
                .map(ScaleOutPlan::rollback)
                .map(plan -> {
                    boolean swapped = plan.stage() == RollbackPlan.Stage.Starting;
                    SetAside setAside = new SetAside(request);
                    return new RollbackView(
                            plan.stage().name(),
                            plan.target(),
                            plan.primaryPod(),
                            plan.swaps(),
                            plan.keptClaims(),
                            plan.extraStorage(),
                            swapped ? setAside.deletion() : "",
                            swapped ? setAside.undoManifest() : "");
                });
    }

    /** One swap as a sentence that is true before the switch and after it. */
    public static String describe(RollbackPlan.Swap swap) {
        if (swap.stagedClaim() == null) {
            return "%s belongs to no instance, and is set aside as %s".formatted(swap.claim(), swap.setAsideClaim());
        }
        return "%s gets the volume of %s".formatted(swap.claim(), swap.stagedClaim())
                + (swap.setAsideClaim() == null ? "" : ", and its own is set aside as " + swap.setAsideClaim());
    }
}
