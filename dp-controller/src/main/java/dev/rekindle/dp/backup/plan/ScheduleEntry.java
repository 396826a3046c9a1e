package dev.rekindle.dp.backup.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a BackupSchedule, with what it has done so far: its Backups and its recorded status.
 *
 * @param backupsOfSchedule the Backups that any entry of the schedule has created
 */
record ScheduleEntry(BackupSchedule schedule, BackupSchedule.Entry entry, List<Backup> backupsOfSchedule, Instant now) {
    private static final String AVAILABLE = "Available";

    /** Returns the Backups that this entry has created. */
    Stream<Backup> backups() {
        return backupsOfSchedule.stream()
                .filter(backup -> Meta.hasLabel(backup, Labels.SCHEDULE_ENTRY, Names.fit(entry.nameOrMethod())));
    }

    Optional<Backup> backupNamed(String name) {
        return backups().filter(backup -> backup.name().equals(name)).findFirst();
    }

    Optional<Backup> unfinishedBackup() {
        return backups()
                .filter(backup -> !backup.ended() && !backup.inPhase(Backup.DELETING))
                .findFirst();
    }

    /** Returns the Backups that have ended, leaving out those whose end is missing or lies in the future. */
    Stream<Backup> endedBackups() {
        return backups()
                .filter(backup -> backup.ended() && backup.status().completionTimestamp() != null)
                .filter(backup -> !BackupCatalog.endsInTheFuture(backup, now));
    }

    /** Returns when the last run was scheduled, or when the schedule was created if there has been no run. */
    Instant lastRun() {
        return requireNonNullElse(recordedState().lastScheduleTime(), Meta.created(schedule));
    }

    Backup.Spec backupSpec() {
        return new Backup.Spec(
                schedule.getSpec().backupPolicyName(),
                entry.backupMethod(),
                null,
                entry.parameters(),
                null,
                entry.retentionPeriod());
    }

    /**
     * Builds a Backup for this entry. The Backup has no owner, because deleting a schedule must not delete its Backups.
     */
    Backup newBackup(String nameSuffix) {
        Backup backup = new Backup();
        backup.setMetadata(new ObjectMetaBuilder()
                .withNamespace(schedule.getMetadata().getNamespace())
                .withName(Names.fit(Meta.name(schedule) + "-" + entry.nameOrMethod() + "-" + nameSuffix))
                .withLabels(Map.of(
                        "dataprotection.kubeblocks.io/autobackup",
                        "true",
                        Labels.SCHEDULE,
                        Names.fit(Meta.name(schedule)),
                        Labels.SCHEDULE_ENTRY,
                        Names.fit(entry.nameOrMethod())))
                .build());
        backup.setSpec(backupSpec());
        return backup;
    }

    BackupSchedule.EntryState available() {
        return state(AVAILABLE, null, recordedState().lastScheduleTime());
    }

    /** The entry is Available, and the note says why a run was not taken on time. */
    BackupSchedule.EntryState availableWithNote(String note) {
        return state(AVAILABLE, note, recordedState().lastScheduleTime());
    }

    /** The entry is Available, and has taken the run that was due at the given time. */
    BackupSchedule.EntryState ranAt(Instant due) {
        return state(AVAILABLE, null, due);
    }

    BackupSchedule.EntryState failed(String why) {
        return state(Backup.FAILED, why, recordedState().lastScheduleTime());
    }

    BackupSchedule.EntryState state(String phase, @Nullable String failureReason, @Nullable Instant lastScheduleTime) {
        Stream<Instant> completions = endedBackups()
                .filter(backup -> backup.inPhase(Backup.COMPLETED))
                .map(backup -> requireNonNull(backup.status().completionTimestamp()));
        Instant lastSuccessfulTime = Stream.concat(
                        Stream.ofNullable(recordedState().lastSuccessfulTime()), completions)
                .max(Instant::compareTo)
                .orElse(null);
        return new BackupSchedule.EntryState(phase, failureReason, lastScheduleTime, lastSuccessfulTime);
    }

    private BackupSchedule.EntryState recordedState() {
        return schedule.status()
                .schedules()
                .getOrDefault(entry.nameOrMethod(), new BackupSchedule.EntryState(null, null, null, null));
    }
}
