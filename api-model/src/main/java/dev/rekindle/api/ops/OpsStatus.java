package dev.rekindle.api.ops;

import dev.rekindle.api.Buildable;
import io.fabric8.kubernetes.api.model.Condition;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The whole record of a request.
 *
 * @param components by component name, or by the StatefulSet's
 * @param replicaChange absent until every Restore has completed
 * @param clusterGeneration the workload's generation when the change was first intended
 */
@Buildable
public record OpsStatus(
        @Nullable OpsPhase phase,
        @Nullable String progress,
        @Nullable Long observedGeneration,
        @Nullable Instant startTimestamp,
        @Nullable Instant completionTimestamp,
        @Nullable Instant cancelTimestamp,
        @Nullable ScaleOutPlan plan,
        @Nullable NewClusterPlan newCluster,
        @Nullable ReplicaChange replicaChange,
        @Nullable Long clusterGeneration,
        Map<String, ComponentProgress> components,
        List<Condition> conditions)
        implements OpsStatusBuilder.With {

    /** {@code Intended} is recorded before the workload is patched, and {@code Applied} after. */
    public enum ReplicaChange {
        Intended,
        Applied
    }

    public record ComponentProgress(String message, List<InstanceProgress> progressDetails) {}

    public record InstanceProgress(
            String group,
            String objectKey,
            State status,
            String message,
            @Nullable Instant startTime,
            @Nullable Instant endTime) {}

    public enum State {
        Pending,
        Processing,
        Succeed,
        Failed
    }

    public boolean ended() {
        return phase != null && phase.ended();
    }
}
