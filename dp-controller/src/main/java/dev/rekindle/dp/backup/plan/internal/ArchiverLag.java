package dev.rekindle.dp.backup.plan.internal;

import dev.rekindle.api.dataprotection.ActionSet;
import java.time.Duration;
import java.util.Optional;

/** How far behind the clock a healthy archiver's report can be. */
public final class ArchiverLag {

    private static final int DEFAULT_REPORT_SECONDS = 60;

    private ArchiverLag() {}

    /** How often an archiver of this ActionSet reports its progress. */
    public static Duration reportInterval(Optional<ActionSet> actionSet) {
        int seconds = actionSet
                .map(found -> found.backupSteps().backupData())
                .map(ActionSet.JobStep::syncProgress)
                .map(ActionSet.SyncProgress::intervalSeconds)
                .orElse(DEFAULT_REPORT_SECONDS);
        return Duration.ofSeconds(Math.max(1, seconds));
    }

    /**
     * Gives three rounds and five minutes.
     *
     * @param round the longest time that a healthy archiver takes from one report of progress to the next
     */
    public static Duration allowed(Duration round) {
        return round.multipliedBy(3).plus(Duration.ofMinutes(5));
    }
}
