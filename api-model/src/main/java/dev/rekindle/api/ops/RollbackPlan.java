package dev.rekindle.api.ops;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which volumes a Rollback swaps, and how far it has come. */
@Buildable
public record RollbackPlan(
        @JsonPropertyDescription("How far the Rollback has come. From Stopping on, it only goes forward.")
        Stage stage,

        @JsonPropertyDescription("The data that the StatefulSet gets, in words.")
        String target,

        @JsonPropertyDescription(
                "The Pod that becomes the primary. It is absent if the ActionSet knows no roles, and for an undo.")
        @Nullable
        String primaryPod,

        @JsonPropertyDescription(
                "One entry for each claim of the StatefulSet that gets another volume, or is set aside.")
        List<Swap> swaps,

        @JsonPropertyDescription("The claim templates and other volumes that stay as they are.")
        List<String> keptClaims,

        @JsonPropertyDescription("The storage that the staged claims need beside the present ones, such as 20Gi.")
        String extraStorage,

        @JsonPropertyDescription(
                "The BackupPolicies that back the StatefulSet up. Each starts a new history at the switch.")
        List<String> policies,

        @JsonPropertyDescription(
                "Each volume's way from one claim to another. The moves are recorded before the first of them is made.")
        List<VolumeMove> moves,

        @JsonPropertyDescription("When the last Pod on the old volumes had stopped.") @Nullable
        Instant stoppedAt)
        implements RollbackPlanBuilder.With {

    /** The stages, in order. */
    public enum Stage {
        /** A Restore fills the staged claims, while the database serves. */
        Staging,
        /** The staged claims are whole. The request is held, or waits until the switch can begin. */
        Staged,
        /** Every volume is set to Retain, and every claim gets a finalizer. */
        Protecting,
        /** The claims are fenced, and the Pods are stopped. */
        Stopping,
        /** The volumes change their claims. */
        Swapping,
        /** The Pods start on the new volumes. */
        Starting
    }

    /** What becomes of one claim of the StatefulSet. */
    public record Swap(
            @JsonPropertyDescription("The StatefulSet's claim.")
            String claim,

            @JsonPropertyDescription(
                    "The claim whose volume it gets. It is absent for a claim that is left over from another ordinal.")
            @Nullable
            String stagedClaim,

            @JsonPropertyDescription("The UID of that claim, once it holds the data.") @Nullable
            String stagedUid,

            @JsonPropertyDescription(
                    "The claim that its present volume is kept under. It is absent if there is no such volume.")
            @Nullable
            String setAsideClaim) {}

    /** Whether the Rollback is past the point from which it only goes forward. */
    public boolean switchBegun() {
        return stage.compareTo(Stage.Stopping) >= 0;
    }

    public List<String> stagedClaims() {
        return swaps.stream()
                .flatMap(swap -> Stream.ofNullable(swap.stagedClaim()))
                .toList();
    }

    public List<String> setAsideClaims() {
        return swaps.stream()
                .flatMap(swap -> Stream.ofNullable(swap.setAsideClaim()))
                .toList();
    }
}
