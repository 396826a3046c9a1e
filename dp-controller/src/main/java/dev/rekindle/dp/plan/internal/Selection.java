package dev.rekindle.dp.plan.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.plan.Source;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/**
 * The data that a request restores.
 *
 * @param time where replay stops, if the Backup is a log
 * @param explanation why this data was chosen
 */
public record Selection(Backup backup, Optional<Instant> time, String explanation, List<String> warnings) {

    /** Selects the Backup that a request names. The time {@code latest} is the end of that Backup's own newest window. */
    public static Verdict<Selection> ofNamed(
            Backup backup, RestoreTime time, BackupCatalog catalog, boolean fillsClaims) {
        if (!(time instanceof RestoreTime.Latest)) {
            return go(new Selection(
                    backup,
                    time.moment(),
                    "The request names this Backup.",
                    time.rounding().stream().toList()));
        }
        return catalog.library().source(backup).then(source -> latestOf(source, catalog, fillsClaims));
    }

    private static Verdict<Selection> latestOf(Source source, BackupCatalog catalog, boolean fillsClaims) {
        Backup log = source.backup();
        if (source.type() != BackupType.Continuous) {
            return refuse(
                    Reason.RestoreTimeUnreachable,
                    "A restore to latest was asked for, but Backup %s is of type %s and holds one moment only. Name a Continuous Backup or its policy, or leave the time out."
                            .formatted(source.name(), source.type()));
        }
        // The chain to the log's last second says what it waits for, or why there is no window.
        Optional<Instant> end = log.end().map(time -> time.truncatedTo(ChronoUnit.SECONDS));
        return BackupChain.of(source, end, catalog.library(), fillsClaims)
                .map(chain -> new Selection(
                        log,
                        end,
                        "Replay stops at %s, where Continuous Backup %s ends.".formatted(end.orElseThrow(), log.name()),
                        List.of()));
    }

    /** What is pinned in a plan. */
    public ChosenBackup asChoice(RestoreSpec.BackupRef reference) {
        return new ChosenBackup(
                reference.policyName(),
                backup.name(),
                time.map(Instant::toString).orElse(null),
                explanation);
    }
}
