package dev.rekindle.dp.protection.internal;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.backup.plan.Timetable;
import dev.rekindle.dp.backup.plan.internal.ArchiverLag;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.RecoveryPoint;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Judges the logs of a policy's present database.
 *
 * @param backups every Backup of that database
 * @param points what those Backups can restore
 * @param maxLag how far the policy lets a log fall behind, if it says
 */
record Archiving(
        BackupCatalog catalog,
        List<Backup> backups,
        List<RecoveryPoint> points,
        Schedules schedules,
        Optional<Duration> maxLag,
        Instant now) {

    Stream<Fault> faults() {
        List<Backup> running = logs().filter(log -> log.inPhase(Backup.RUNNING) && !Meta.terminating(log))
                .toList();
        return Stream.concat(
                stopped(running).stream(),
                running.stream()
                        .flatMap(log -> Stream.of(stalled(log), withoutBase(log)))
                        .flatMap(Optional::stream));
    }

    private Stream<Backup> logs() {
        return backups.stream().filter(catalog::isLog);
    }

    /** Archiving that was turned off on purpose is no fault once a later Backup protects the database without it. */
    private Optional<Fault> stopped(List<Backup> running) {
        Optional<BackupSchedule.Entry> unserved = schedules.continuous().stream()
                .filter(entry -> running.stream()
                        .noneMatch(log -> log.getSpec().backupMethod().equals(entry.backupMethod())))
                .findFirst();
        if (unserved.isPresent()) {
            return Optional.of(Fault.Cause.ArchiverStopped.because(
                    "Method %s is scheduled, but no Continuous Backup of it is Running. The BackupSchedule's status says why."
                            .formatted(unserved.get().backupMethod())));
        }
        return logs().filter(log -> running.isEmpty() && log.end().isPresent())
                .max(Retention.NEWER)
                .filter(log -> points.stream()
                        .noneMatch(point -> point.end().isAfter(log.end().orElseThrow())))
                .map(log -> Fault.Cause.ArchiverStopped.because(
                        "Continuous Backup %s ends at %s, and nothing later has been stored. Enable its method in a BackupSchedule, and take a Full Backup."
                                .formatted(log.name(), log.end().orElseThrow())));
    }

    private Optional<Fault> stalled(Backup log) {
        String failure = log.status().failureReason();
        if (failure != null) {
            return Optional.of(Fault.Cause.ArchiverStopped.because(
                    "Continuous Backup %s is not archiving. %s".formatted(log.name(), Text.shorten(failure, 1000))));
        }
        Instant last = log.end().or(log::start).orElse(Instant.EPOCH);
        Duration allowed = maxLag.orElseGet(() -> ArchiverLag.allowed(roundOf(log)));
        return now.isBefore(last.plus(allowed)) && !BackupCatalog.endsInTheFuture(log, now)
                ? Optional.empty()
                : Optional.of(Fault.Cause.ArchiverLagging.because(
                        "Continuous Backup %s has reported nothing after %s, which is not within %s of now. Check its archiver's Pod. If the database is only idle, allow more with the BackupPolicy's annotation rekindle.dev/max-lag."
                                .formatted(log.name(), last, GoDuration.between(now, now.plus(allowed)))));
    }

    private Duration roundOf(Backup log) {
        String cron = schedules.continuous().stream()
                .filter(entry -> entry.backupMethod().equals(log.getSpec().backupMethod()))
                .map(BackupSchedule.Entry::cronExpression)
                .findFirst()
                .orElse("");
        return Timetable.interval(cron)
                .plus(ArchiverLag.reportInterval(
                        Library.actionSetName(log).map(catalog.library().actionSets()::get)));
    }

    /** If nothing at all can be restored, the policy has that fault already. */
    private Optional<Fault> withoutBase(Backup log) {
        boolean reachesItsEnd = points.stream()
                .anyMatch(point -> point.backup().name().equals(log.name())
                        && point.end().getEpochSecond()
                                == log.end().orElseThrow().getEpochSecond());
        return reachesItsEnd || points.isEmpty()
                ? Optional.empty()
                : Optional.of(Fault.Cause.NoUsableBase.because(
                        "What Continuous Backup %s archives cannot be restored. %s Take a Full Backup."
                                .formatted(log.name(), catalog.whyUnusable(log))));
    }
}
