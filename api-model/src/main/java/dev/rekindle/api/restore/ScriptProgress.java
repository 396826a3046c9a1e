package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** How far the script of a running Job has come, by its own report. docs/addon-authors.md describes the protocol. */
public record ScriptProgress(
        @JsonPropertyDescription("The Job's name.") String job,

        @JsonPropertyDescription("What the script is doing: backup, restore, verify, replay or finish.")
        String activity,

        @JsonPropertyDescription(
                "The bytes that the activity has handled. It is absent for work that is not counted in bytes.")
        @Nullable
        Long bytesDone,

        @JsonPropertyDescription("The bytes that the script expects the activity to handle in all.") @Nullable
        Long bytesExpected,

        @JsonPropertyDescription("The rate since the measurement before this one.") @Nullable
        Long bytesPerSecond,

        @JsonPropertyDescription("When these figures were recorded.")
        Instant measuredAt,

        @JsonPropertyDescription("When the script was last seen to have come further.")
        Instant movedAt) {}
