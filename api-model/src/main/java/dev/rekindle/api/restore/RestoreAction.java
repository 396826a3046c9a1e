package dev.rekindle.api.restore;

import dev.rekindle.api.Buildable;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One Job of a step.
 *
 * @param name the step's name
 * @param index which Job of the step this is
 * @param reason why it failed
 * @param cluster set on the first action in each KubeBlocks Cluster
 * @param checked the objects that vouched for the target Pod, from the Pod upwards
 * @param env the receipt: for people to read, never a source for another Job
 * @param envSameAs the action whose receipt this one repeats, apart from the entries in {@code env}
 * @param envOmitted set when the status had no room left for this receipt
 */
@Buildable
public record RestoreAction(
        String name,
        int index,
        String backupName,
        String objectKey,
        String jobUid,
        State status,
        @Nullable String reason,
        @Nullable String message,
        @Nullable Instant startTime,
        @Nullable Instant endTime,
        @Nullable TargetPod target,
        @Nullable TargetCluster cluster,
        List<String> checked,
        List<EnvReceipt> env,
        @Nullable Integer envSameAs,
        @Nullable Boolean envOmitted)
        implements RestoreActionBuilder.With {

    public static final String JOB_PREFIX = "Job/";

    public enum State {
        Processing,
        Completed,
        Failed
    }

    /** The Pod that a postReady Job was made for. */
    public record TargetPod(String name, String uid) {}

    /** The KubeBlocks Cluster of that Pod. A later step refuses a namesake, which would lack what this one loaded. */
    public record TargetCluster(String name, String uid) {}

    public String jobName() {
        return objectKey.substring(JOB_PREFIX.length());
    }

    public boolean fillsClaims() {
        return target == null;
    }
}
