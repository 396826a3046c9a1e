package dev.rekindle.api.ops;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The way of one PersistentVolume from the claim that it is bound to, to another claim of the same namespace. */
public record VolumeMove(
        @JsonPropertyDescription("The PersistentVolume.") String volume,

        @JsonPropertyDescription("The claim that the volume leaves.")
        String fromClaim,

        @JsonPropertyDescription("That claim's UID. A namesake of the claim is never touched.")
        String fromUid,

        @JsonPropertyDescription("The claim that the volume is bound to afterwards.")
        String toClaim,

        @JsonPropertyDescription("That claim's UID, if the claim exists already and waits for the volume.") @Nullable
        String toUid,

        @JsonPropertyDescription("Whether the volume is set aside, and so keeps the reclaim policy Retain.")
        boolean setAside,

        @JsonPropertyDescription("The storage that the new claim requests.")
        String storage,

        @JsonPropertyDescription("The new claim's labels.") Map<String, String> labels,

        @JsonPropertyDescription("The new claim's annotations.")
        Map<String, String> annotations) {}
