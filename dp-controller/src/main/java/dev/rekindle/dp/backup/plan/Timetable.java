package dev.rekindle.dp.backup.plan;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.dp.backup.plan.internal.Cron;
import dev.rekindle.dp.backup.plan.internal.Needs;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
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
    /** A log that has not started by then leaves the database without an archive for longer than a restart would. */
    private static final Duration LOG_PATIENCE = Duration.ofMinutes(5);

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

    /** Nothing is wrong with an entry that is switched off, whatever it says. */
    public Turn disabled() {
        return available(Optional.empty());
    }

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
        if (type == BackupType.Continuous) {
            // By generation, so that one that is switched on again is another Backup: there is a gap between the two.
            return unfinished()
                    .map(this::following)
                    .orElseGet(() -> archiving(
                            Names.uid8(schedule) + "-" + schedule.getMetadata().getGeneration()));
        }
        Optional<Instant> next = cron.next(lastRun(), now);
        return next.isEmpty()
                ? failed("cronExpression \"%s\" names no day that exists.".formatted(entry.cronExpression()))
                : unlessLastRunFailed(periodic(cron, next));
    }

    private Instant lastRun() {
        return requireNonNullElse(before().lastScheduleTime(), Meta.created(schedule));
    }

    /** A Continuous entry is as well as its Backup. */
    private Turn following(Backup log) {
        if (log.status().failureReason() != null) {
            return failed("Backup %s is not archiving. %s"
                    .formatted(log.name(), log.status().failureReason()));
        }
        Optional<Instant> late = Optional.ofNullable(log.getMetadata().getCreationTimestamp())
                .filter(created -> !log.inPhase(Backup.RUNNING))
                .map(created -> Instant.parse(created).plus(LOG_PATIENCE));
        return late.filter(at -> !now.isBefore(at)).isPresent()
                ? failed("Backup %s has not started, so nothing is archived. Its Events say what it waits for."
                        .formatted(log.name()))
                : new Turn(Optional.empty(), available(Optional.empty()).state(), late);
    }

    /** The entry stays Failed until a later run succeeds. Its runs are taken all the same. */
    private Turn unlessLastRunFailed(Turn turn) {
        return own().stream()
                .filter(backup -> hasEnded(backup) && !Meta.terminating(backup))
                .max(comparing((Backup backup) -> requireNonNull(backup.status().completionTimestamp()))
                        .thenComparing(Backup::name))
                .filter(newest -> newest.inPhase(Backup.FAILED)
                        && !Backup.FAILED.equals(turn.state().phase()))
                .map(newest -> new Turn(
                        turn.create(),
                        state(
                                Backup.FAILED,
                                Text.shorten(
                                        "Backup %s failed. %s"
                                                .formatted(
                                                        newest.name(),
                                                        newest.status().failureReason()),
                                        2000),
                                turn.state().lastScheduleTime()),
                        turn.next()))
                .orElse(turn);
    }

    private boolean hasEnded(Backup backup) {
        return backup.ended() && backup.status().completionTimestamp() != null && !Needs.endsInTheFuture(backup, now);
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
    private Turn periodic(Cron cron, Optional<Instant> next) {
        Optional<Instant> due = cron.due(lastRun(), now);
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
        boolean missed = deadline != null && now.isAfter(at.plus(Duration.ofMinutes(Math.max(1, deadline))));
        Optional<Backup> running = unfinished();
        if (running.isPresent()) {
            boolean runLost = missed || !cron.next(lastRun(), lastRun()).equals(due);
            String why = runLost
                    ? "No run has been taken since %s, because Backup %s has not ended. Its Events say why."
                            .formatted(lastRun(), running.get().name())
                    : "The run of %s waits for Backup %s to end."
                            .formatted(at, running.get().name());
            return new Turn(
                    Optional.empty(),
                    state(runLost ? Backup.FAILED : "Available", why, before().lastScheduleTime()),
                    next);
        }
        return missed
                ? new Turn(
                        Optional.empty(),
                        state(
                                "Available",
                                "The run of %s was missed by more than startingDeadlineMinutes.".formatted(at),
                                before().lastScheduleTime()),
                        next)
                : new Turn(Optional.of(backup), state("Available", null, at), next);
    }

    private BackupSchedule.EntryState state(String phase, @Nullable String problem, @Nullable Instant scheduled) {
        Instant succeeded = Stream.concat(
                        Stream.ofNullable(before().lastSuccessfulTime()),
                        own().stream()
                                .filter(backup -> backup.inPhase(Backup.COMPLETED) && hasEnded(backup))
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

    /** For a Continuous script: the pause of {@code @every}; or n minutes or hours, as the first two fields say; or else a minute. */
    public static Duration interval(String cronExpression) {
        String fields = Cron.withoutZone(cronExpression);
        if (fields.startsWith(Cron.EVERY)) {
            return GoDuration.parse(fields.substring(Cron.EVERY.length()))
                    .filter(pause -> !pause.isZero())
                    .orElse(Duration.ofMinutes(1));
        }
        Matcher every = Pattern.compile("(\\S+ +)??\\*/([1-9]\\d?) .*").matcher(fields);
        return every.matches()
                ? Duration.ofMinutes(Long.parseLong(every.group(2)) * (every.group(1) == null ? 1 : 60))
                : Duration.ofMinutes(1);
    }
}
