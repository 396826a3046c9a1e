package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One Job of a step. Its receipt is for people to read, and no other Job is ever built from it. */
@Buildable
public record RestoreAction(
        @JsonPropertyDescription("The step's name.") String name,

        @JsonPropertyDescription("Which Job of the step this is, counted from 0.")
        int index,

        @JsonPropertyDescription("The Backup that the Job reads.")
        String backupName,

        @JsonPropertyDescription("The Job, as Job/NAME.") String objectKey,
        @JsonPropertyDescription("The Job's UID.") String jobUid,

        @JsonPropertyDescription("How far the Job has come.")
        State status,

        @JsonPropertyDescription("Why the Job failed, in one word.") @Nullable
        String reason,

        @JsonPropertyDescription(
                "For a failed Job: the exit code and the last lines of the log, with credentials masked.")
        @Nullable
        String message,

        @JsonPropertyDescription("When the Job started.") @Nullable
        Instant startTime,

        @JsonPropertyDescription("When the Job ended.") @Nullable
        Instant endTime,

        @JsonPropertyDescription("The target Pod of a postReady Job.") @Nullable
        TargetPod target,

        @JsonPropertyDescription(
                "The target Pod's KubeBlocks Cluster. It is set only on the first action in each Cluster.")
        @Nullable
        TargetCluster cluster,

        @JsonPropertyDescription(
                "The objects that were checked to verify the target Pod, from the Pod up through its owners.")
        List<String> checked,

        @JsonPropertyDescription("The receipt: each variable that was offered to the Job, and where it came from.")
        List<EnvReceipt> env,

        @JsonPropertyDescription(
                "The index of the action whose receipt this action repeats, apart from the entries in env.")
        @Nullable
        Integer envSameAs,

        @JsonPropertyDescription("True if the status had no room left for this receipt.") @Nullable
        Boolean envOmitted)
        implements RestoreActionBuilder.With {

    public static final String JOB_PREFIX = "Job/";

    public enum State {
        Processing,
        Completed,
        Failed
    }

    /** The Pod that a postReady Job was made for. */
    public record TargetPod(
            @JsonPropertyDescription("The Pod's name.") String name,
            @JsonPropertyDescription("The Pod's UID.") String uid) {}

    /** The target Pod's KubeBlocks Cluster. A later step refuses a recreated Cluster, which would lack what this step loaded. */
    public record TargetCluster(
            @JsonPropertyDescription("The Cluster's name.") String name,

            @JsonPropertyDescription("The Cluster's UID. A later step fails if the Cluster has been recreated.")
            String uid) {}

    public String jobName() {
        return objectKey.substring(JOB_PREFIX.length());
    }

    public boolean fillsClaims() {
        return target == null;
    }
}
