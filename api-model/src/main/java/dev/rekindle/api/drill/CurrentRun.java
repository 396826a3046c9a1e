package dev.rekindle.api.drill;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A run that has no result yet. Each step is recorded here before the next one creates anything. */
@Buildable
public record CurrentRun(
        @JsonPropertyDescription(
                "The number in the names of the run's objects. A run that yields starts again under the next number.")
        long number,

        @JsonPropertyDescription("How far the run has come.")
        Phase phase,

        @JsonPropertyDescription(
                "The time of the schedule that the run is for. It is absent if the run was asked for with rekindle.dev/run-now.")
        @Nullable
        Instant scheduleTime,

        @JsonPropertyDescription("When the run began to wait for its start.")
        Instant queueTime,

        @JsonPropertyDescription("When the run started.") @Nullable
        Instant startTime,

        @JsonPropertyDescription("What else the result will say, such as that earlier runs were missed.")
        List<String> notes,

        @JsonPropertyDescription("What the run restores. It is written once, at the start.") @Nullable
        DrillPlan plan,

        @JsonPropertyDescription("The Backups that were restored, oldest first.")
        List<String> backups,

        @JsonPropertyDescription("The UIDs of the restored claims, or those of the recovered Cluster and its Pod.")
        List<String> restoredUids,

        @JsonPropertyDescription("How long the restore took.") @Nullable
        Long recoverySeconds)
        implements CurrentRunBuilder.With {
    public enum Phase {
        Waiting,
        Restoring,
        Checking
    }

    public boolean started() {
        return phase != Phase.Waiting;
    }
}
