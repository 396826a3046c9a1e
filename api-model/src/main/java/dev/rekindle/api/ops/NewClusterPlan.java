package dev.rekindle.api.ops;

import dev.rekindle.api.Buildable;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a request of type Restore needs beside its instances. The Cluster itself is not kept, since it can hold credentials.
 *
 * @param digest identifies the Cluster that was planned
 * @param chain the UIDs of the Backups that every Restore must read
 * @param creation {@code Intended} is recorded before the Cluster is created, and {@code Applied} after
 */
@Buildable
public record NewClusterPlan(
        String digest,
        List<String> chain,
        List<String> secrets,
        List<String> shards,
        List<Load> loads,
        OpsStatus.@Nullable ReplicaChange creation)
        implements NewClusterPlanBuilder.With {

    /**
     * The postReady Restore of one component.
     *
     * @param awaitsProvision whether the component has a postProvision action, which goes first
     * @param restoreUid recorded once the Restore exists, so that one that vanishes does not load the data again
     */
    @Buildable
    public record Load(
            String component,
            @Nullable String sourceTargetName,
            @Nullable String role,
            @Nullable String secretName,
            boolean copyPerPod,
            List<VolumeMount> mounts,
            boolean awaitsProvision,
            String restoreName,
            @Nullable String restoreUid)
            implements NewClusterPlanLoadBuilder.With {}
}
