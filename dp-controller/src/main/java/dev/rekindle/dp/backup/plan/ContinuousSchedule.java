package dev.rekindle.dp.backup.plan;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Decides for a schedule entry with a Continuous method, which keeps one Continuous Backup running. */
record ContinuousSchedule(ScheduleEntry entry) {
    /** A Backup that has not started after this long has left a larger gap in the archive than a restart would. */
    private static final Duration TIME_TO_START = Duration.ofMinutes(5);

    Timetable.Turn decide() {
        // The name holds the schedule's generation, so an entry that is switched on again gets a new Backup.
        // It must not continue the old Backup, because nothing was archived in between.
        String nameSuffix = Names.uid8(entry.schedule()) + "-"
                + entry.schedule().getMetadata().getGeneration();
        return entry.unfinishedBackup().map(this::reportHealthOf).orElseGet(() -> startArchiving(nameSuffix));
    }

    /** The entry is Failed whenever its Continuous Backup is not archiving. */
    private Timetable.Turn reportHealthOf(Backup backup) {
        if (backup.status().failureReason() != null) {
            return failed("Backup %s is not archiving. %s"
                    .formatted(backup.name(), backup.status().failureReason()));
        }
        Optional<Instant> startDeadline = Optional.ofNullable(
                        backup.getMetadata().getCreationTimestamp())
                .filter(created -> !backup.inPhase(Backup.RUNNING))
                .map(created -> Instant.parse(created).plus(TIME_TO_START));
        if (startDeadline.isPresent() && !entry.now().isBefore(startDeadline.get())) {
            return failed("Backup %s has not started, so nothing is archived. Its Events say what it waits for."
                    .formatted(backup.name()));
        }
        return new Timetable.Turn(Optional.empty(), entry.available(), startDeadline);
    }

    private Timetable.Turn startArchiving(String nameSuffix) {
        Backup wanted = entry.newBackup(nameSuffix);
        Optional<Backup> ended = entry.backupNamed(wanted.name());
        if (ended.isEmpty()) {
            return new Timetable.Turn(Optional.of(wanted), entry.available(), Optional.empty());
        }
        // A deleted Backup keeps its name for as long as a Restore reads it, and archiving must not wait for that.
        // Only a Rollback completes a Backup that its entry still wants. That Backup holds the abandoned history.
        if (Meta.terminating(ended.get()) || ended.get().inPhase(Backup.COMPLETED)) {
            return startArchiving(nameSuffix + "-" + Names.uid8(ended.get()));
        }
        return failed(
                "Backup %s has ended, so nothing is archived. Its status says why. Delete the Backup, and archiving starts again."
                        .formatted(wanted.name()));
    }

    private Timetable.Turn failed(String why) {
        return new Timetable.Turn(Optional.empty(), entry.failed(why), Optional.empty());
    }
}
