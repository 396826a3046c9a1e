package dev.rekindle.ops.plan;

import dev.rekindle.api.Limits;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PrepareDataConfig;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one part of a workload would gain.
 *
 * @param edits the fields that make it so, by JSON pointer
 */
public record Growth(
        String part,
        int fromReplicas,
        int toReplicas,
        String shapeAfter,
        List<Replica> replicas,
        Map<String, Object> edits) {

    /**
     * An instance as the workload will create it.
     *
     * @param volumes one for each claim template; its name and the ordinal make the claim's name
     */
    public record Replica(
            String name,
            int ordinal,
            List<PrepareDataConfig.ClaimSpec> volumes,
            PrepareDataConfig.@Nullable Scheduling scheduling) {

        String claimName(PrepareDataConfig.ClaimSpec volume) {
            return volume.metadata().name() + "-" + ordinal;
        }
    }

    static PrepareDataConfig.ClaimSpec volume(
            String volume,
            String claimStem,
            Map<String, String> labels,
            Map<String, String> annotations,
            PersistentVolumeClaimSpec spec) {
        return new PrepareDataConfig.ClaimSpec(
                new PrepareDataConfig.ClaimMetadata(claimStem, null, labels, annotations, List.of()),
                spec,
                volume,
                null);
    }

    static Optional<Problem> outOfBounds(long added) {
        if (added < 1) {
            return Optional.of(Reason.InvalidSpec.because(
                    "The scale-out adds no replica. Set scaleOut.replicaChanges to 1 or more."));
        }
        return added > Limits.INSTANCES_PER_REQUEST
                ? Optional.of(Reason.LimitExceeded.because(
                        "The request adds %d instances, and the limit is %d. Split it into several; they run in order."
                                .formatted(added, Limits.INSTANCES_PER_REQUEST)))
                : Optional.empty();
    }
}
