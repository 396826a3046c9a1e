package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** What the script of a Job has reported at its end. docs/addon-authors.md describes the protocol. */
public record ScriptResult(
        @JsonPropertyDescription("The Job's name.") String job,

        @JsonPropertyDescription("Where recovery stopped, in the database's own terms.") @Nullable
        String stopped,

        @JsonPropertyDescription("The timeline that the volume is on, if it was restored with a role.") @Nullable
        Long timeline,

        @JsonPropertyDescription("What the primary's script tells the standbys' scripts.") @Nullable
        String forStandbys) {}
