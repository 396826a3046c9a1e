package dev.rekindle.api.ops;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a request of type Restore needs besides its instances. The Cluster itself is not kept, since it can hold credentials. */
@Buildable
public record NewClusterPlan(
        @JsonPropertyDescription("Identifies the Cluster that was planned.")
        String digest,

        @JsonPropertyDescription("The UIDs of the Backups that every Restore must read.")
        List<String> chain,

        @JsonPropertyDescription("The names of the account Secrets to create.")
        List<String> secrets,

        @JsonPropertyDescription("The shards whose Components Rekindle creates.")
        List<String> shards,

        @JsonPropertyDescription("The postReady Restore of each component that has one.")
        List<Load> loads,

        @JsonPropertyDescription("Intended is recorded before the Cluster is created, and Applied after.")
        OpsStatus.@Nullable ReplicaChange creation)
        implements NewClusterPlanBuilder.With {

    /** The postReady Restore of one component. */
    @Buildable
    public record Load(
            @JsonPropertyDescription("The component's name.")
            String component,

            @JsonPropertyDescription("The source target that is loaded.") @Nullable
            String sourceTargetName,

            @JsonPropertyDescription("The role of the Pod that takes writes, if the component has roles.") @Nullable
            String role,

            @JsonPropertyDescription("The account Secret that the script logs in with.") @Nullable
            String secretName,

            @JsonPropertyDescription("Whether the Backup holds one copy for each Pod.")
            boolean copyPerPod,

            @JsonPropertyDescription("The volumes of the target Pod that the Job mounts.")
            List<VolumeMount> mounts,

            @JsonPropertyDescription("Whether the component has a postProvision action, which must finish first.")
            boolean awaitsProvision,

            @JsonPropertyDescription("The Restore's name.") String restoreName,

            @JsonPropertyDescription(
                    "Recorded once the Restore exists, so that deleting the Restore does not load the data again.")
            @Nullable
            String restoreUid)
            implements NewClusterPlanLoadBuilder.With {}
}
