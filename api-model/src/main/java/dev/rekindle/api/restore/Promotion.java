package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** Which Job of the last prepareData step restores the primary. The step's other Jobs restore its standbys. */
public record Promotion(
        @JsonPropertyDescription("The index of the primary's Job.")
        int job,

        @JsonPropertyDescription("The policy whose timelines the new timeline must lie above.")
        String policyName,

        @JsonPropertyDescription(
                "The lowest timeline that the primary may start. No other Restore of the policy has it. A dry run reserves none.")
        @Nullable
        Long timeline) {}
