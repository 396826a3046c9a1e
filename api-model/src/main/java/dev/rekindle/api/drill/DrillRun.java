package dev.rekindle.api.drill;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A run that has ended. */
@Buildable
public record DrillRun(
        @JsonPropertyDescription("The number in the names of the run's objects.")
        long number,

        @JsonPropertyDescription(
                "Passed needs a completed restore, a passed check if there is one, and every objective met.")
        Result result,

        @JsonPropertyDescription("Passed, or why the run failed, in one word.")
        String reason,

        @JsonPropertyDescription("What the run proved, or what went wrong.")
        String message,

        @JsonPropertyDescription("The policy, the Backup or the Cluster that the run was for.")
        String subject,

        @JsonPropertyDescription("The moment that was chosen.") @Nullable
        Instant point,

        @JsonPropertyDescription("The Backups that were read, oldest first.")
        List<String> backups,

        @JsonPropertyDescription("When the run started. It is absent if the run could not start.") @Nullable
        Instant startTime,

        @JsonPropertyDescription("When the run ended.") Instant completionTime,

        @JsonPropertyDescription(
                "How long the restore took, without the check. It is absent if the restore did not complete.")
        @Nullable
        Long recoverySeconds,

        @JsonPropertyDescription("The age of the newest restorable data when the run started.") @Nullable
        Long dataAgeSeconds,

        @JsonPropertyDescription("Whether a check has passed. Without one, a run proves only the restore.")
        boolean checked,

        @JsonPropertyDescription("The last lines of the check's log, with credentials masked.") @Nullable
        String checkOutput) {
    public enum Result {
        Passed,
        Failed
    }

    public boolean passed() {
        return result == Result.Passed;
    }
}
