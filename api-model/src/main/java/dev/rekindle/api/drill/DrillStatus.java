package dev.rekindle.api.drill;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import io.fabric8.kubernetes.api.model.Condition;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The whole record of a RestoreDrill. */
@Buildable
public record DrillStatus(
        @JsonPropertyDescription("The metadata.generation that this status describes.") @Nullable
        Long observedGeneration,

        @JsonPropertyDescription("The run that is waiting or under way.") @Nullable
        CurrentRun current,

        @JsonPropertyDescription("The highest number that a run has had.")
        long lastNumber,

        @JsonPropertyDescription("The runs that have ended, newest first.")
        List<DrillRun> runs,

        @JsonPropertyDescription("The newest run that passed. It stays when that run has left the history.") @Nullable
        DrillRun lastProof,

        @JsonPropertyDescription("When the next scheduled run is due. It is absent while the drill is suspended.")
        @Nullable
        Instant nextRunTime,

        @JsonPropertyDescription("When the last scheduled run that has ended was due.") @Nullable
        Instant lastScheduleTime,

        @JsonPropertyDescription("The value of the annotation rekindle.dev/run-now that was last acted on.") @Nullable
        String lastRunRequest,

        @JsonPropertyDescription("The number of the failed run whose claims or Cluster are kept.") @Nullable
        Long keptRun,

        @JsonPropertyDescription(
                "Ready is True if the last run passed and no other is under way. CleanedUp says whether anything is left of the runs that have ended.")
        List<Condition> conditions)
        implements DrillStatusBuilder.With {
    public Optional<DrillRun> lastRun() {
        return runs.stream().findFirst();
    }
}
