package dev.rekindle.api.ops;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a scale-out will add. It is written once, before the first Restore exists. */
public record ScaleOutPlan(
        String workloadUid,
        int fromReplicas,
        int toReplicas,
        String backupUid,
        List<NewInstance> instances,
        List<String> warnings) {

    /**
     * A replica to be.
     *
     * @param claims the claim for each volume that the Backup holds, by the volume's name
     * @param restoreUid recorded once the Restore exists, so that one that vanishes is not made again
     */
    public record NewInstance(
            String name,
            int ordinal,
            Map<String, String> claims,
            String restoreName,
            @Nullable String restoreUid) {}
}
