package dev.rekindle.dp.backup.plan;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.Cron;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Decides what one entry of a BackupSchedule does now: which Backup it creates, and what status it shows.
 *
 * @param backups the Backups that the schedule has created
 */
public record Timetable(BackupSchedule schedule, BackupSchedule.Entry entry, List<Backup> backups, Instant now) {
    /**
     * The decision for one entry.
     *
     * @param create the Backup to create now
     * @param state the entry's next status
     * @param next when to decide again, even if nothing changes until then
     */
    public record Turn(Optional<Backup> create, BackupSchedule.EntryState state, Optional<Instant> next) {}

    /** Returns the spec of the Backups that the entry creates. */
    public Backup.Spec spec() {
        return scheduleEntry().backupSpec();
    }

    public Turn failed(String why) {
        return new Turn(Optional.empty(), scheduleEntry().failed(why), Optional.empty());
    }

    /**
     * Returns the decision for an entry that is switched off. Such an entry is Available even if its settings are
     * invalid.
     */
    public Turn disabled() {
        return new Turn(Optional.empty(), scheduleEntry().available(), Optional.empty());
    }

    /** Returns the decision for an entry whose method takes Backups of the given type. */
    public Turn turn(BackupType type) {
        if (!entry.on()) {
            return disabled();
        }
        Cron cron;
        try {
            cron = Cron.parse(entry.cronExpression());
        } catch (IllegalArgumentException e) {
            return failed(
                    "cronExpression \"%s\" cannot be read: %s. Write it as for a CronJob, such as 0 3 * * *, with CRON_TZ=Europe/Berlin in front for a zone other than UTC."
                            .formatted(Text.shorten(entry.cronExpression(), 100), e.getMessage()));
        }
        return switch (type) {
            case Continuous -> new ContinuousSchedule(scheduleEntry()).decide();
            case Full, Selective, Differential, Incremental -> periodic(cron);
        };
    }

    private Turn periodic(Cron cron) {
        ScheduleEntry scheduleEntry = scheduleEntry();
        return cron.next(scheduleEntry.lastRun(), now)
                .map(nextRun -> new PeriodicSchedule(scheduleEntry, cron, nextRun).decide())
                .orElseGet(() ->
                        failed("cronExpression \"%s\" names no day that exists.".formatted(entry.cronExpression())));
    }

    private ScheduleEntry scheduleEntry() {
        return new ScheduleEntry(schedule, entry, backups, now);
    }

    /** Returns the schedule entry that wants this Continuous Backup to keep running, if there still is one. */
    public static Optional<BackupSchedule.Entry> keeping(Backup backup, List<BackupSchedule> schedules) {
        return schedules.stream()
                .filter(schedule -> Meta.hasLabel(backup, Labels.SCHEDULE, Names.fit(Meta.name(schedule)))
                        && schedule.getSpec()
                                .backupPolicyName()
                                .equals(backup.getSpec().backupPolicyName()))
                .flatMap(schedule -> schedule.getSpec().schedules().stream())
                .filter(entry -> entry.on()
                        && entry.backupMethod().equals(backup.getSpec().backupMethod())
                        && Meta.hasLabel(backup, Labels.SCHEDULE_ENTRY, Names.fit(entry.nameOrMethod())))
                .findFirst();
    }

    /**
     * Returns how often an archiver should archive. That is the period of {@code @every}, or the step of the cron
     * expression's minute or hour field, or else one minute.
     */
    public static Duration interval(String cronExpression) {
        String fields = Cron.withoutZone(cronExpression);
        if (fields.startsWith(Cron.EVERY)) {
            return GoDuration.parse(fields.substring(Cron.EVERY.length()))
                    .filter(period -> !period.isZero())
                    .orElse(Duration.ofMinutes(1));
        }
        Matcher step = Pattern.compile("(?<minuteField>\\S+ +)??\\*/(?<size>[1-9]\\d?) .*")
                .matcher(fields);
        if (!step.matches()) {
            return Duration.ofMinutes(1);
        }
        long size = Long.parseLong(step.group("size"));
        return step.group("minuteField") == null ? Duration.ofMinutes(size) : Duration.ofHours(size);
    }
}
