package dev.rekindle.api.ops;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import io.fabric8.kubernetes.api.model.Condition;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The whole record of an OpsRequest. */
@Buildable
public record OpsStatus(
        @JsonPropertyDescription("How far the request has come. Succeed, Failed, Cancelled and Aborted are final.")
        @Nullable
        OpsPhase phase,

        @JsonPropertyDescription(
                "The finished instances and all new instances, such as 1/2. It is -/- before there is a plan.")
        @Nullable
        String progress,

        @JsonPropertyDescription("The metadata.generation that this status describes.") @Nullable
        Long observedGeneration,

        @JsonPropertyDescription("When the request left the queue.") @Nullable
        Instant startTimestamp,

        @JsonPropertyDescription("When the request ended, in whatever phase.") @Nullable
        Instant completionTimestamp,

        @JsonPropertyDescription("When cancelling began.") @Nullable
        Instant cancelTimestamp,

        @JsonPropertyDescription(
                "The instances to add, or to roll back. The plan is written before the first Restore exists.")
        @Nullable
        ScaleOutPlan plan,

        @JsonPropertyDescription("For type Restore: what is created besides the instances.") @Nullable
        NewClusterPlan newCluster,

        @JsonPropertyDescription(
                "Intended is recorded before the workload is patched, and Applied after. It is absent until every Restore has completed.")
        @Nullable
        ReplicaChange replicaChange,

        @JsonPropertyDescription("The workload's generation when the change of replicas was first intended.") @Nullable
        Long clusterGeneration,

        @JsonPropertyDescription("The progress of each component, or of the StatefulSet, by its name.")
        Map<String, ComponentProgress> components,

        @JsonPropertyDescription(
                "Ready gives the blocker, the failure or the success. CleanedUp says what was removed or kept. The others are KubeBlocks' conditions.")
        List<Condition> conditions)
        implements OpsStatusBuilder.With {

    /** {@code Intended} is recorded before the workload is patched, and {@code Applied} after. */
    public enum ReplicaChange {
        Intended,
        Applied
    }

    public record ComponentProgress(
            @JsonPropertyDescription("Whether the data is still being restored.")
            String message,

            @JsonPropertyDescription("One entry for each new instance.")
            List<InstanceProgress> progressDetails) {}

    public record InstanceProgress(
            @JsonPropertyDescription("The name of the instance's component or StatefulSet, followed by /Create.")
            String group,

            @JsonPropertyDescription("The instance's Pod, as Pod/NAME.")
            String objectKey,

            @JsonPropertyDescription("How far the instance has come.")
            State status,

            @JsonPropertyDescription("What the instance waits for, or how it ended.")
            String message,

            @JsonPropertyDescription("When work on the instance began.") @Nullable
            Instant startTime,

            @JsonPropertyDescription("When the instance succeeded or failed.") @Nullable
            Instant endTime) {}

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
