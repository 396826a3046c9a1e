package dev.rekindle.api.ops;

import dev.rekindle.api.Buildable;
import io.fabric8.kubernetes.api.model.Condition;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The whole record of a request.
 *
 * @param replicaChange absent until every Restore has completed
 */
@Buildable
public record OpsStatus(
        @Nullable OpsPhase phase,
        @Nullable String progress,
        @Nullable Long observedGeneration,
        @Nullable Instant startTimestamp,
        @Nullable Instant completionTimestamp,
        @Nullable ScaleOutPlan plan,
        @Nullable ReplicaChange replicaChange,
        List<Condition> conditions)
        implements OpsStatusBuilder.With {

    /** {@code Intended} is recorded before the workload is patched, and {@code Applied} after. */
    public enum ReplicaChange {
        Intended,
        Applied
    }

    public boolean ended() {
        return phase != null && phase.ended();
    }
}
