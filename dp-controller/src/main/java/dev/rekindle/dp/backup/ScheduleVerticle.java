package dev.rekindle.dp.backup;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toCollection;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.Timetable;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Creates the Backups of each BackupSchedule. A Backup is named after its due time, so no crash creates it twice. */
final class ScheduleVerticle extends StandaloneVerticle<BackupSchedule> {

    ScheduleVerticle(Kube kube, Rival rival) {
        super(kube, rival, "schedule", Kind.BACKUP_SCHEDULE);
    }

    @Override
    Uni<Next> look(Pass pass, BackupSchedule schedule) {
        List<BackupSchedule.Entry> entries = entriesThatCount(schedule);
        if (entries.stream().map(BackupSchedule.Entry::nameOrMethod).distinct().count() < entries.size()) {
            return save(
                            pass,
                            schedule,
                            Optional.of(
                                    "Two enabled entries have the same name, or the same method and no name. Name each."),
                            schedule.status().schedules())
                    .replaceWith(Next.ON_CHANGE);
        }
        Instant now = pass.now();
        return pass.freshList(
                        Kind.BACKUP,
                        Query.in(pass.namespace()).labelled(Labels.SCHEDULE, Names.fit(Meta.name(schedule))))
                .chain(backups -> each(entries, entry -> turn(pass, new Timetable(schedule, entry, backups, now))))
                .chain(turns -> {
                    Map<String, BackupSchedule.EntryState> states = new TreeMap<>();
                    IntStream.range(0, entries.size())
                            .forEach(index -> states.put(
                                    entries.get(index).nameOrMethod(),
                                    turns.get(index).state()));
                    Optional<String> failure = states.entrySet().stream()
                            .filter(state ->
                                    Backup.FAILED.equals(state.getValue().phase()))
                            .map(state ->
                                    state.getKey() + ": " + state.getValue().failureReason())
                            .findFirst();
                    return save(pass, schedule, failure, states)
                            .replaceWith(Next.atLatest(
                                    turns.stream()
                                            .flatMap(turn -> turn.next().stream())
                                            .min(Instant::compareTo),
                                    now));
                });
    }

    @Override
    Uni<?> explain(Pass pass, BackupSchedule schedule, Problem problem) {
        return save(
                pass,
                schedule,
                Optional.of(problem.message()),
                schedule.status().schedules());
    }

    /** A disabled entry only keeps its place in the status, and not even that if an enabled entry has its name. */
    private static List<BackupSchedule.Entry> entriesThatCount(BackupSchedule schedule) {
        List<BackupSchedule.Entry> all = schedule.getSpec().schedules();
        Set<String> names = all.stream()
                .filter(BackupSchedule.Entry::on)
                .map(BackupSchedule.Entry::nameOrMethod)
                .collect(toCollection(HashSet::new));
        return all.stream()
                .filter(entry -> entry.on() || names.add(entry.nameOrMethod()))
                .toList();
    }

    private static Uni<Timetable.Turn> turn(Pass pass, Timetable timetable) {
        if (!timetable.entry().on()) {
            return just(timetable.disabled());
        }
        return Recipes.method(pass, timetable.spec())
                .chain(ifGo(method -> Recipes.actionSet(pass, timetable.spec(), method.method())))
                .map(verdict -> verdict.match(
                        actionSet -> timetable.turn(actionSet.type().orElseThrow()),
                        wait -> timetable.failed(wait.message()),
                        refusal -> timetable.failed(refusal.message())))
                .chain(turn -> turn.create()
                        .map(backup -> Children.ensure(
                                        pass,
                                        Kind.BACKUP,
                                        backup,
                                        existing -> existing.getMetadata()
                                                .getLabels()
                                                .entrySet()
                                                .containsAll(backup.getMetadata()
                                                        .getLabels()
                                                        .entrySet()),
                                        Reason.NameTaken)
                                .map(created -> created.obstacle()
                                        .map(problem -> new Timetable.Turn(
                                                Optional.empty(),
                                                timetable
                                                        .failed(problem.message())
                                                        .state(),
                                                turn.next()))
                                        .orElse(turn)))
                        .orElseGet(() -> just(turn)));
    }

    private static Uni<BackupSchedule> save(
            Pass pass,
            BackupSchedule schedule,
            Optional<String> failure,
            Map<String, BackupSchedule.EntryState> states) {
        return Records.saveStatus(
                pass,
                Kind.BACKUP_SCHEDULE,
                schedule,
                new BackupSchedule.State(
                        failure.isPresent() ? Backup.FAILED : "Available",
                        failure.orElse(null),
                        schedule.getMetadata().getGeneration(),
                        states));
    }
}
