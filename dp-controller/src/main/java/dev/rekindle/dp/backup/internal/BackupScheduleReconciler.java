package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toCollection;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.Timetable;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.watch.Watched;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Creates the Backups of each BackupSchedule. A Backup is named after its due time, so it is never created twice, not
 * even after a crash.
 */
public final class BackupScheduleReconciler implements StandaloneReconciler<BackupSchedule, BackupSchedule.State> {
    @Override
    public Kind<BackupSchedule> kind() {
        return Kind.BACKUP_SCHEDULE;
    }

    @Override
    public Uni<Outcome<BackupSchedule.State>> advance(Pass pass, BackupSchedule schedule) {
        List<BackupSchedule.Entry> entries = entriesThatCount(schedule);
        if (entries.stream().map(BackupSchedule.Entry::nameOrMethod).distinct().count() < entries.size()) {
            return just(Outcome.save(failed(
                    schedule, "Two enabled entries have the same name, or the same method and no name. Name each.")));
        }
        Instant now = pass.now();
        return readBackups(pass, schedule)
                .chain(backups -> each(entries, entry -> runEntry(pass, new Timetable(schedule, entry, backups, now))))
                .map(turns ->
                        Outcome.save(statusOf(schedule, entries, turns)).requeue(Next.atLatest(nextRun(turns), now)));
    }

    /**
     * Reads the schedule's Backups. The cache will do if it has heard of each entry's last run, since only this
     * controller adds runs.
     */
    private static Uni<List<Backup>> readBackups(Pass pass, BackupSchedule schedule) {
        String label = Names.fit(Meta.name(schedule));
        Caches caches = new Caches(pass);
        List<Backup> cached = Trimmed.keptFieldsOf(caches.tagged(Kind.BACKUP, Watched.scheduledBy(label))).stream()
                .sorted(comparing(Backup::name))
                .toList();
        boolean upToDate = caches.isWhole(Kind.BACKUP)
                && schedule.status().schedules().entrySet().stream()
                        .allMatch(entry -> knowsLastRun(entry.getKey(), entry.getValue(), cached));
        return upToDate ? just(cached) : listBackups(pass, schedule);
    }

    private static Uni<List<Backup>> listBackups(Pass pass, BackupSchedule schedule) {
        return pass.api()
                .list(
                        Kind.BACKUP,
                        Query.in(pass.namespace()).labelled(Labels.SCHEDULE, Names.fit(Meta.name(schedule))));
    }

    private static boolean knowsLastRun(String entry, BackupSchedule.EntryState state, List<Backup> cached) {
        Instant lastRun = state.lastScheduleTime();
        return lastRun == null
                || cached.stream()
                        .anyMatch(backup -> Meta.hasLabel(backup, Labels.SCHEDULE_ENTRY, Names.fit(entry))
                                && !Meta.created(backup).isBefore(lastRun));
    }

    /** A disabled entry only keeps its place in the status, and not even that if an enabled entry has its name. */
    static List<BackupSchedule.Entry> entriesThatCount(BackupSchedule schedule) {
        List<BackupSchedule.Entry> all = schedule.getSpec().schedules();
        Set<String> names = all.stream()
                .filter(BackupSchedule.Entry::on)
                .map(BackupSchedule.Entry::nameOrMethod)
                .collect(toCollection(HashSet::new));
        return all.stream()
                .filter(entry -> entry.on() || names.add(entry.nameOrMethod()))
                .toList();
    }

    private static Uni<Timetable.Turn> runEntry(Pass pass, Timetable timetable) {
        if (!timetable.entry().on()) {
            return just(timetable.disabled());
        }
        return new RecipeReader(pass, timetable.spec())
                .readActionSet()
                .thenAwait(actionSet -> decide(pass, timetable, actionSet.type().orElseThrow()))
                .thenAwait(turn -> createDueBackup(pass, timetable, turn))
                .orElse(problem -> timetable.failed(problem.message()));
    }

    /**
     * Two decisions are made again from a list. The status does not record a log, so only a list can show that the entry
     * has none. And a cache that is behind must not take back a failure or a recovery that is on record.
     */
    private static Uni<Timetable.Turn> decide(Pass pass, Timetable timetable, BackupType type) {
        Timetable.Turn turn = timetable.turn(type);
        return (type == BackupType.Continuous && turn.create().isPresent()) || changesFailure(timetable, turn)
                ? listBackups(pass, timetable.schedule())
                        .map(listed -> new Timetable(timetable.schedule(), timetable.entry(), listed, timetable.now())
                                .turn(type))
                : just(turn);
    }

    private static boolean changesFailure(Timetable timetable, Timetable.Turn turn) {
        BackupSchedule.EntryState recorded =
                timetable.schedule().status().schedules().get(timetable.entry().nameOrMethod());
        return recorded != null
                && !Objects.equals(recorded.failureReason(), turn.state().failureReason());
    }

    /** If the Backup cannot be created, the entry fails and keeps its next run. */
    private static Uni<Timetable.Turn> createDueBackup(Pass pass, Timetable timetable, Timetable.Turn turn) {
        if (turn.create().isEmpty()) {
            return just(turn);
        }
        Backup due = turn.create().get();
        Predicate<Backup> sameRun = existing -> existing.getMetadata()
                .getLabels()
                .entrySet()
                .containsAll(due.getMetadata().getLabels().entrySet());
        return Step.of(Children.ensure(pass, Kind.BACKUP, due, sameRun, Reason.NameTaken))
                .replaceWith(turn)
                .orElse(problem -> new Timetable.Turn(
                        Optional.empty(), timetable.failed(problem.message()).state(), turn.next()));
    }

    private static Optional<Instant> nextRun(List<Timetable.Turn> turns) {
        return turns.stream().flatMap(turn -> turn.next().stream()).min(Instant::compareTo);
    }

    /** The schedule is Failed if any entry is. */
    static BackupSchedule.State statusOf(
            BackupSchedule schedule, List<BackupSchedule.Entry> entries, List<Timetable.Turn> turns) {
        Map<String, BackupSchedule.EntryState> states = new TreeMap<>();
        IntStream.range(0, entries.size())
                .forEach(index -> states.put(
                        entries.get(index).nameOrMethod(), turns.get(index).state()));
        Optional<String> failure = states.entrySet().stream()
                .filter(state -> Backup.FAILED.equals(state.getValue().phase()))
                .map(state -> state.getKey() + ": " + state.getValue().failureReason())
                .findFirst();
        return new BackupSchedule.State(
                failure.isPresent() ? Backup.FAILED : "Available",
                failure.orElse(null),
                schedule.getMetadata().getGeneration(),
                states);
    }

    private static BackupSchedule.State failed(BackupSchedule schedule, String cause) {
        return new BackupSchedule.State(
                Backup.FAILED,
                cause,
                schedule.getMetadata().getGeneration(),
                schedule.status().schedules());
    }

    @Override
    public Uni<?> showProblem(Pass pass, BackupSchedule schedule, Problem problem) {
        return Records.saveStatus(pass, Kind.BACKUP_SCHEDULE, schedule, failed(schedule, problem.message()));
    }
}
