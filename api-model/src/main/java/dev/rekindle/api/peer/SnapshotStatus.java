package dev.rekindle.api.peer;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Quantity;
import org.jspecify.annotations.Nullable;

/** The status of a VolumeSnapshot. */
public record SnapshotStatus(
        boolean readyToUse,
        @Nullable String boundVolumeSnapshotContentName,
        @Nullable Quantity restoreSize,
        @Nullable Failure error) {
    public record Failure(@Nullable String message) {}

    public static SnapshotStatus of(GenericKubernetesResource snapshot) {
        return Views.section(snapshot, "status", SnapshotStatus.class);
    }
}
