package dev.rekindle.dp.backup.plan;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.Cron;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Optional;

/**
 * Decides for a schedule entry that takes a Backup each time its cron expression is due.
 *
 * @param nextRun the first run after now
 */
record PeriodicSchedule(ScheduleEntry entry, Cron cron, Instant nextRun) {
    private static final DateTimeFormatter NAME_SUFFIX =
            DateTimeFormatter.ofPattern("yyyyMMddHHmmss").withZone(ZoneOffset.UTC);

    /** However many runs were missed, only the last of them is made up for. */
    Timetable.Turn decide() {
        Timetable.Turn turn =
                cron.due(entry.lastRun(), entry.now()).map(this::takeRun).orElseGet(() -> noBackup(entry.available()));
        return failedIfLastBackupFailed(turn);
    }

    private Timetable.Turn takeRun(Instant due) {
        Backup backup = entry.newBackup(NAME_SUFFIX.format(due));
        if (entry.backupNamed(backup.name()).isPresent()) {
            return noBackup(entry.ranAt(due));
        }
        Optional<Backup> unfinished = entry.unfinishedBackup();
        if (unfinished.isPresent()) {
            return noBackup(blockedBy(unfinished.get(), due));
        }
        if (missedStartingDeadline(due)) {
            return noBackup(entry.availableWithNote(
                    "The run of %s was missed by more than startingDeadlineMinutes.".formatted(due)));
        }
        return new Timetable.Turn(Optional.of(backup), entry.ranAt(due), Optional.of(nextRun));
    }

    private boolean missedStartingDeadline(Instant due) {
        Long minutes = entry.schedule().getSpec().startingDeadlineMinutes();
        // No run starts in the very second that it is due, so a deadline of zero counts as one minute.
        return minutes != null && entry.now().isAfter(due.plus(Duration.ofMinutes(Math.max(1, minutes))));
    }

    /** An unfinished Backup delays a run. Once it has cost a whole run, the entry is Failed. */
    private BackupSchedule.EntryState blockedBy(Backup unfinished, Instant due) {
        Instant lastRun = entry.lastRun();
        boolean earlierRunSkipped = !cron.next(lastRun, lastRun).equals(Optional.of(due));
        return missedStartingDeadline(due) || earlierRunSkipped
                ? entry.failed("No run has been taken since %s, because Backup %s has not ended. Its Events say why."
                        .formatted(lastRun, unfinished.name()))
                : entry.availableWithNote(
                        "The run of %s waits for Backup %s to end.".formatted(due, unfinished.name()));
    }

    /** The entry stays Failed until a later Backup succeeds. Its runs are still taken in the meantime. */
    private Timetable.Turn failedIfLastBackupFailed(Timetable.Turn turn) {
        Optional<Backup> failed = entry.endedBackups()
                .filter(backup -> !Meta.terminating(backup))
                .max(comparing(PeriodicSchedule::completionTime).thenComparing(Backup::name))
                .filter(newest -> newest.inPhase(Backup.FAILED));
        if (failed.isEmpty() || Backup.FAILED.equals(turn.state().phase())) {
            return turn;
        }
        String why = "Backup %s failed. %s"
                .formatted(failed.get().name(), failed.get().status().failureReason());
        BackupSchedule.EntryState state =
                entry.state(Backup.FAILED, Text.shorten(why, 2000), turn.state().lastScheduleTime());
        return new Timetable.Turn(turn.create(), state, turn.next());
    }

    private static Instant completionTime(Backup backup) {
        return requireNonNull(backup.status().completionTimestamp());
    }

    private Timetable.Turn noBackup(BackupSchedule.EntryState state) {
        return new Timetable.Turn(Optional.empty(), state, Optional.of(nextRun));
    }
}
