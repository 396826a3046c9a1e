package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The whole record of the claims that name a BackupSource. */
public record BackupSourceStatus(
        @JsonPropertyDescription("The metadata.generation that this status describes.") @Nullable
        Long observedGeneration,

        @JsonPropertyDescription("One entry for the claims of each Pod, for as long as those claims exist.")
        List<Fill> fills,

        @JsonPropertyDescription(
                "For a KubeBlocks Cluster: one entry for each component whose postReady steps have been started.")
        List<Load> loads,

        @JsonPropertyDescription("Ready is True while no claim waits. Otherwise it names the first blocker or failure.")
        List<Condition> conditions) {

    /** The Restore that loads data into one running component. */
    public record Load(
            @JsonPropertyDescription("The Restore's name.") String restoreName,

            @JsonPropertyDescription(
                    "The Restore's UID, so that a deleted Restore is created again only if it had failed.")
            String restoreUid,

            @JsonPropertyDescription("The Restore's last known phase.")
            RestorePhase phase) {}
}
