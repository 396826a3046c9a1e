package dev.rekindle.dp.backup.plan;

import static java.util.Objects.requireNonNullElse;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one entry of a BackupSchedule does at a given moment. The Backups are those that the schedule has created. */
public record Timetable(BackupSchedule schedule, BackupSchedule.Entry entry, List<Backup> backups, Instant now) {
    private static final CronParser PARSER = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));
    private static final Map<String, String> NICKNAMES = Map.of(
            "@hourly",
            "0 * * * *",
            "@daily",
            "0 0 * * *",
            "@midnight",
            "0 0 * * *",
            "@weekly",
            "0 0 * * 0",
            "@monthly",
            "0 0 1 * *",
            "@yearly",
            "0 0 1 1 *",
            "@annually",
            "0 0 1 1 *");
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("yyyyMMddHHmmss").withZone(ZoneOffset.UTC);

    /** A Backup to create, the entry's status, and when to look again. */
    public record Turn(Optional<Backup> create, BackupSchedule.EntryState state, Optional<Instant> next) {}

    private BackupSchedule.EntryState before() {
        return schedule.status()
                .schedules()
                .getOrDefault(entry.nameOrMethod(), new BackupSchedule.EntryState(null, null, null, null));
    }

    private List<Backup> own() {
        return backups.stream()
                .filter(backup -> Meta.hasLabel(backup, Labels.SCHEDULE_ENTRY, Names.fit(entry.nameOrMethod())))
                .toList();
    }

    private Optional<Backup> unfinished() {
        return own().stream()
                .filter(backup -> !backup.ended() && !backup.inPhase(Backup.DELETING))
                .findFirst();
    }

    public Backup.Spec spec() {
        return new Backup.Spec(
                schedule.getSpec().backupPolicyName(),
                entry.backupMethod(),
                null,
                entry.parameters(),
                null,
                entry.retentionPeriod());
    }

    public Turn failed(String why) {
        return new Turn(Optional.empty(), state(Backup.FAILED, why, before().lastScheduleTime()), Optional.empty());
    }

    public Turn turn(BackupType type) {
        ExecutionTime times;
        try {
            times = ExecutionTime.forCron(
                    PARSER.parse(NICKNAMES.getOrDefault(entry.cronExpression(), entry.cronExpression())));
        } catch (IllegalArgumentException e) {
            return failed("cronExpression \"%s\" cannot be read. Give five fields, in UTC, such as 0 3 * * *."
                    .formatted(Text.shorten(entry.cronExpression(), 100)));
        }
        if (!entry.on()) {
            return available(Optional.empty());
        }
        if (type == BackupType.Continuous) {
            // By generation, so that one that is switched on again is another Backup: there is a gap between the two.
            return unfinished().isPresent()
                    ? available(Optional.empty())
                    : archiving(
                            Names.uid8(schedule) + "-" + schedule.getMetadata().getGeneration());
        }
        Optional<Instant> next = times.nextExecution(now.atZone(ZoneOffset.UTC)).map(ZonedDateTime::toInstant);
        return next.isEmpty()
                ? failed("cronExpression \"%s\" names no day that exists.".formatted(entry.cronExpression()))
                : periodic(times, next);
    }

    private Turn available(Optional<Backup> create) {
        return new Turn(create, state("Available", null, before().lastScheduleTime()), Optional.empty());
    }

    /** A deleted log keeps its name for as long as a Restore reads it, and archiving must not wait for that. */
    private Turn archiving(String suffix) {
        Backup wanted = backup(suffix);
        return own().stream()
                .filter(namesake -> namesake.name().equals(wanted.name()))
                .findFirst()
                .map(ended -> Meta.terminating(ended)
                        ? archiving(suffix + "-" + Names.uid8(ended))
                        : failed(
                                "Backup %s has ended, so nothing is archived. Its status says why. Delete it, and it starts again."
                                        .formatted(ended.name())))
                .orElseGet(() -> available(Optional.of(wanted)));
    }

    /** However many runs were missed, only the last one is made up for. */
    private Turn periodic(ExecutionTime times, Optional<Instant> next) {
        Instant last = requireNonNullElse(before().lastScheduleTime(), Meta.created(schedule));
        Optional<Instant> due = times.lastExecution(now.plusSeconds(1).atZone(ZoneOffset.UTC))
                .map(ZonedDateTime::toInstant)
                .filter(at -> at.isAfter(last) && !at.isAfter(now));
        if (due.isEmpty()) {
            return new Turn(Optional.empty(), state("Available", null, before().lastScheduleTime()), next);
        }
        Instant at = due.orElseThrow();
        Backup backup = backup(STAMP.format(at));
        if (own().stream().anyMatch(existing -> existing.name().equals(backup.name()))) {
            return new Turn(Optional.empty(), state("Available", null, at), next);
        }
        Long deadline = schedule.getSpec().startingDeadlineMinutes();
        // No run starts in the very second that it is due.
        if (deadline != null && now.isAfter(at.plus(Duration.ofMinutes(Math.max(1, deadline))))) {
            return new Turn(
                    Optional.empty(),
                    state(
                            "Available",
                            "The run of %s was missed by more than startingDeadlineMinutes.".formatted(at),
                            before().lastScheduleTime()),
                    next);
        }
        return unfinished()
                .map(running -> new Turn(
                        Optional.empty(),
                        state(
                                "Available",
                                "The run of %s waits for Backup %s to end.".formatted(at, running.name()),
                                before().lastScheduleTime()),
                        next))
                .orElseGet(() -> new Turn(Optional.of(backup), state("Available", null, at), next));
    }

    private BackupSchedule.EntryState state(String phase, @Nullable String problem, @Nullable Instant scheduled) {
        Instant succeeded = Stream.concat(
                        Stream.ofNullable(before().lastSuccessfulTime()),
                        own().stream()
                                .filter(backup -> backup.inPhase(Backup.COMPLETED))
                                .flatMap(backup ->
                                        Stream.ofNullable(backup.status().completionTimestamp())))
                .max(Instant::compareTo)
                .orElse(null);
        return new BackupSchedule.EntryState(phase, problem, scheduled, succeeded);
    }

    /** It has no owner: deleting a schedule must not delete its Backups. */
    private Backup backup(String suffix) {
        Backup backup = new Backup();
        backup.setMetadata(new ObjectMetaBuilder()
                .withNamespace(schedule.getMetadata().getNamespace())
                .withName(Names.fit(Meta.name(schedule) + "-" + entry.nameOrMethod() + "-" + suffix))
                .withLabels(Map.of(
                        "dataprotection.kubeblocks.io/autobackup",
                        "true",
                        Labels.SCHEDULE,
                        Names.fit(Meta.name(schedule)),
                        Labels.SCHEDULE_ENTRY,
                        Names.fit(entry.nameOrMethod())))
                .build());
        backup.setSpec(spec());
        return backup;
    }

    /** The entry that wants this Continuous Backup to run, if one still does. */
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

    /** For a Continuous script: every n minutes or hours, as the expression's first two fields say, and otherwise a minute. */
    public static Duration interval(String cronExpression) {
        Matcher every = Pattern.compile("(\\S+ +)??\\*/([1-9]\\d?) .*").matcher(cronExpression);
        return every.matches()
                ? Duration.ofMinutes(Long.parseLong(every.group(2)) * (every.group(1) == null ? 1 : 60))
                : Duration.ofMinutes(1);
    }
}
