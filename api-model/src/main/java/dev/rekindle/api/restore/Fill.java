package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import dev.rekindle.api.ops.VolumeMove;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The claims of one Pod, the data that they get, and how far that has come. */
@Buildable
public record Fill(
        @JsonPropertyDescription("The Pod's name, or the claim's name if no Pod is known.")
        String pod,

        @JsonPropertyDescription("The StatefulSet or Cluster that the Pod belongs to. It is empty for any other Pod.")
        String workload,

        @JsonPropertyDescription("The UID of each claim, by the claim's name.")
        Map<String, String> claims,

        @JsonPropertyDescription("How far the claims have come.")
        Phase phase,

        @JsonPropertyDescription("The reason of the blocker or the failure, or Completed.")
        String reason,

        @JsonPropertyDescription("What the claims wait for, or what they hold.")
        String message,

        @JsonPropertyDescription("The data that the claims get. It is pinned before any Restore exists.") @Nullable
        Data data,

        @JsonPropertyDescription(
                "Each staged volume's way to its claim. The moves are recorded before the first of them is made.")
        List<VolumeMove> moves,

        @JsonPropertyDescription(
                "For a StatefulSet's first Pod: when its volumes were whole. A new history starts then.")
        @Nullable
        Instant filledAt,

        @JsonPropertyDescription("For a primary: what its Job has told the Jobs of standbys.") @Nullable
        String forStandbys,

        @JsonPropertyDescription("For a StatefulSet's first Pod: the other Pods that are still to get the same data.")
        List<String> peers)
        implements FillBuilder.With {

    /** The phases, in order. Bypassed takes the place of the last three. */
    public enum Phase {
        /** No data has been chosen yet. */
        Waiting,
        /** A Restore fills the staged claims. */
        Filling,
        /** The staged volumes are being bound to the claims. */
        HandingOver,
        Bound,
        /** A claim was bound to a volume that Rekindle did not fill. */
        Bypassed
    }

    /** What a Restore makes of the volumes, where the ActionSet knows roles. */
    public enum Role {
        Primary,
        Standby
    }

    /** The data of one Pod's claims. */
    @Buildable
    public record Data(
            @JsonPropertyDescription("The BackupSource's generation that the data was chosen for.")
            long generation,

            @JsonPropertyDescription("The Backup. It is absent if the volumes start empty.")
            RestoreSpec.@Nullable BackupRef backup,

            @JsonPropertyDescription("The time at which replay stops.") @Nullable
            String restoreTime,

            @JsonPropertyDescription(
                    "The Backup's volume for each claim that is filled, by the claim's name. Any other claim gets an empty volume.")
            Map<String, String> volumes,

            @JsonPropertyDescription("The role of the restored volumes.") @Nullable
            Role role,

            @JsonPropertyDescription(
                    "For a standby that replays up to its primary's start: what the primary's Job has told it.")
            @Nullable
            String fromPrimary,

            @JsonPropertyDescription(
                    "Whether the Pod is the first of its StatefulSet to get data, and so starts a history.")
            boolean first,

            @JsonPropertyDescription("Whether postReady steps load data once the Pod's component runs.")
            boolean loads,

            @JsonPropertyDescription("Why this data was chosen.")
            String explanation)
            implements FillDataBuilder.With {}
}
