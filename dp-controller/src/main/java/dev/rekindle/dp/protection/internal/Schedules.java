package dev.rekindle.dp.protection.internal;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.Cron;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The enabled entries of a policy's schedules, and whether their Backups keep coming. It serves KubeBlocks' schedules too. */
final class Schedules {

    private record Entry(BackupSchedule schedule, BackupSchedule.Entry settings) {

        String describe() {
            return "Entry %s of BackupSchedule %s".formatted(settings.nameOrMethod(), Meta.name(schedule));
        }
    }

    private final Optional<BackupPolicy> policy;
    private final BackupCatalog catalog;
    private final List<Backup> backups;
    private final Instant now;
    private final List<Entry> entries;

    Schedules(
            List<BackupSchedule> schedules,
            Optional<BackupPolicy> policy,
            BackupCatalog catalog,
            List<Backup> backups,
            Instant now) {
        this.policy = policy;
        this.catalog = catalog;
        this.backups = backups;
        this.now = now;
        this.entries = schedules.stream()
                .flatMap(schedule -> schedule.getSpec().schedules().stream()
                        .filter(BackupSchedule.Entry::on)
                        .map(entry -> new Entry(schedule, entry)))
                .toList();
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /** The enabled entries that keep a Continuous Backup running. */
    List<BackupSchedule.Entry> continuous() {
        return entries.stream().filter(this::isContinuous).map(Entry::settings).toList();
    }

    private boolean isContinuous(Entry entry) {
        return policy.stream()
                        .flatMap(found -> found.getSpec().backupMethods().stream())
                        .filter(method -> method.name().equals(entry.settings().backupMethod()))
                        .flatMap(method -> Stream.ofNullable(
                                catalog.library().actionSets().get(requireNonNullElse(method.actionSetName(), ""))))
                        .flatMap(actionSet -> actionSet.type().stream())
                        .anyMatch(BackupType.Continuous::equals)
                || backupsOf(entry).anyMatch(catalog::isLog);
    }

    private Stream<Entry> periodic() {
        return entries.stream().filter(entry -> !isContinuous(entry));
    }

    /** A Backup that was taken by hand counts too, since it protects as well as a scheduled one. */
    private Stream<Backup> backupsOf(Entry entry) {
        return backups.stream()
                .filter(backup ->
                        backup.getSpec().backupMethod().equals(entry.settings().backupMethod()));
    }

    Optional<Instant> nextRun() {
        return periodic()
                .flatMap(entry -> cronOf(entry).flatMap(cron -> cron.next(lastRun(entry), now)).stream())
                .min(Instant::compareTo);
    }

    private static Instant lastRun(Entry entry) {
        return Optional.ofNullable(entry.schedule()
                        .status()
                        .schedules()
                        .get(entry.settings().nameOrMethod()))
                .map(BackupSchedule.EntryState::lastScheduleTime)
                .orElse(Meta.created(entry.schedule()));
    }

    private static Optional<Cron> cronOf(Entry entry) {
        try {
            return Optional.of(Cron.parse(entry.settings().cronExpression()));
        } catch (IllegalArgumentException unreadable) {
            return Optional.empty();
        }
    }

    Stream<Fault> overdue() {
        return periodic().flatMap(entry -> overdue(entry).stream());
    }

    /** The Backups themselves are the evidence, since a schedule's status can look well while its runs fail. */
    private Optional<Fault> overdue(Entry entry) {
        Optional<Backup> last = backupsOf(entry)
                .filter(backup -> catalog.holdsData(backup, now))
                .max(Retention.NEWER);
        Instant since = Stream.concat(
                        last.map(Schedules::completion).stream(), Stream.of(Meta.created(entry.schedule())))
                .max(Instant::compareTo)
                .orElseThrow();
        Optional<Cron> cron = cronOf(entry);
        Optional<Instant> due = cron.flatMap(valid -> valid.next(since, since));
        if (due.isEmpty()) {
            return Optional.of(Fault.Cause.ScheduleOverdue.because(
                    "%s never runs, because its cronExpression cannot be read or names no day that exists. Correct it."
                            .formatted(entry.describe())));
        }
        return now.isAfter(deadline(entry, cron.orElseThrow(), due.get(), last))
                ? Optional.of(Fault.Cause.ScheduleOverdue.because(
                        "%s was due at %s, and no Backup of its method has completed since. %s"
                                .formatted(entry.describe(), due.get(), cause(entry, due.get()))))
                : Optional.empty();
    }

    private static Instant completion(Backup backup) {
        return requireNonNullElse(
                backup.status().completionTimestamp(), backup.end().orElseThrow());
    }

    /** A run that is still going may take twice as long as the last one, or until the next run is due. */
    private Instant deadline(Entry entry, Cron cron, Instant due, Optional<Backup> last) {
        if (backupsOf(entry).noneMatch(backup -> backup.inPhase(Backup.RUNNING))) {
            return due.plus(Fault.GRACE);
        }
        Duration took = last.map(
                        backup -> Duration.between(backup.start().orElse(completion(backup)), completion(backup)))
                .orElse(Duration.ZERO);
        return Collections.max(List.of(
                        due.plus(took.multipliedBy(2)), cron.next(due, due).orElse(due)))
                .plus(Fault.GRACE);
    }

    private String cause(Entry entry, Instant due) {
        return backupsOf(entry)
                .filter(backup -> !backup.inPhase(Backup.COMPLETED)
                        && !Meta.created(backup).isBefore(due))
                .max(comparing(Meta::created))
                .map(backup -> "Backup %s is %s. Its status and Events say why."
                        .formatted(
                                backup.name(),
                                requireNonNullElse(backup.status().phase(), Backup.NEW)))
                .orElse(
                        "No Backup was created. If the entry was enabled only since then, take a Backup now. Otherwise check the schedule's status, and that its controller is running.");
    }
}
