package dev.rekindle.dp.backup.plan.internal;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.internal.Bases;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which Backups of a namespace cannot be restored without which others. Each answer takes one walk for each log. */
public record Needs(Library library) {
    /** The log's retention is rounded to so many steps, because each change of it restarts the archiver. */
    private static final int STEPS = 28;

    /** Such an end is a mistake, and must not make its Backup the newest for ever. The day is for clocks that differ. */
    public static boolean endsInTheFuture(Backup backup, Instant now) {
        return Stream.concat(Stream.ofNullable(backup.status().completionTimestamp()), backup.end().stream())
                .anyMatch(now.plus(Duration.ofDays(1))::isBefore);
    }

    /** The newest Completed Backup of each method of the policy, which retainLatestBackup keeps. */
    public List<Backup> latestOf(String policy, Instant now) {
        return List.copyOf(library.backups().values().stream()
                .filter(backup -> backup.getSpec().backupPolicyName().equals(policy)
                        && backup.inPhase(Backup.COMPLETED)
                        && !Meta.terminating(backup)
                        && !endsInTheFuture(backup, now))
                .collect(toMap(
                        backup -> backup.getSpec().backupMethod(),
                        backup -> backup,
                        BinaryOperator.maxBy(Retention.NEWER)))
                .values());
    }

    /** A Backup that needs this one, and is unexpired or retained all the same. */
    public Optional<Backup> dependent(Backup backup, Instant now, Predicate<Backup> retained) {
        Set<String> visited = new HashSet<>();
        return library.backups().values().stream()
                .filter(other -> !other.name().equals(backup.name()) && (wanted(other, now) || retained.test(other)))
                .filter(other -> reaches(
                        other,
                        backup,
                        log -> pastSeries(log, now)
                                .flatMap(bases -> keptBases(log, bases, backup, now).stream())
                                .toList(),
                        visited))
                .findFirst();
    }

    /** Whether a plan for the named Backup could read this one. Until a plan has chosen, any base of a log may be the one. */
    public boolean mayRead(ObjectKey named, Backup backup) {
        Backup head = library.backups().get(named.name());
        return named.equals(ObjectKey.of(backup))
                || (head != null
                        && named.equals(ObjectKey.of(head))
                        && reaches(
                                head,
                                backup,
                                log -> series(log, Instant.MAX)
                                        .flatMap(List::stream)
                                        .toList(),
                                new HashSet<>()));
    }

    /** The visited Backups are known not to lead to the wanted one, and are not walked again. */
    private boolean reaches(
            Backup from, Backup wanted, Function<Backup, List<Backup>> basesOfLog, Set<String> visited) {
        Deque<Backup> open = new ArrayDeque<>(List.of(from));
        while (!open.isEmpty()) {
            Backup next = open.pop();
            if (next.name().equals(wanted.name())) {
                return true;
            }
            if (visited.add(next.name())) {
                Stream.of(
                                next.status().parentBackupName(),
                                next.status().baseBackupName(),
                                next.getSpec().parentBackupName())
                        .filter(Objects::nonNull)
                        .map(library.backups()::get)
                        .filter(Objects::nonNull)
                        .forEach(open::push);
                if (Meta.hasLabel(next, Labels.BACKUP_TYPE, BackupType.Continuous.name())) {
                    open.addAll(basesOfLog.apply(next));
                }
            }
        }
        return false;
    }

    /** The bases that a Restore into Pods chooses from, and those for a Restore into claims. Mostly the two are the same. */
    private Stream<List<Backup>> series(Backup log, Instant limit) {
        Instant end = log.inPhase(Backup.RUNNING) ? limit : log.end().orElse(Instant.MIN);
        return Stream.of(false, true).map(fillsClaims -> new Bases(log, library, fillsClaims).reaching(end));
    }

    private Stream<List<Backup>> pastSeries(Backup log, Instant now) {
        return series(log, now.plus(Duration.ofDays(1)));
    }

    /**
     * The oldest base reaches all of the log's range. The one that reaches the start of the log's retention, and the
     * next, let that range move on. The newest spares a long replay if all have expired. Someone who deletes a base on
     * purpose is held back only if it is the last.
     */
    private static List<Backup> keptBases(Backup log, List<Backup> all, Backup asked, Instant now) {
        List<Backup> staying = staying(all);
        if (staying.isEmpty()) {
            return all;
        }
        List<Backup> kept = new ArrayList<>(List.of(staying.get(0)));
        Retention.period(log.getSpec())
                .filter(period -> log.inPhase(Backup.RUNNING) && !Meta.terminating(asked))
                .ifPresent(period -> kept.addAll(fromHorizon(staying, now.minus(period)).stream()
                        .limit(2)
                        .toList()));
        if (staying.stream().noneMatch(base -> wanted(base, now))) {
            kept.add(staying.get(staying.size() - 1));
        }
        return kept;
    }

    /** The newest base that had ended by then, or else the oldest, and all after it. */
    private static List<Backup> fromHorizon(List<Backup> bases, Instant horizon) {
        int ended = (int) bases.stream()
                .filter(base -> !base.end().orElseThrow().isAfter(horizon))
                .count();
        return bases.subList(Math.max(0, ended - 1), bases.size());
    }

    /**
     * How much of a log its script must keep; empty for all. The oldest moment of its retention is reached from the
     * base before it, so the longest gap between bases is added. With regular bases that stays the same from day to day.
     */
    public Optional<Duration> logLength(Backup log, Instant now) {
        return Retention.period(log.getSpec()).map(period -> withLongestGap(period, log, now));
    }

    private Duration withLongestGap(Duration period, Backup log, Instant now) {
        Duration step = Collections.max(List.of(period.dividedBy(STEPS), Duration.ofMinutes(1)));
        return pastSeries(log, now)
                .flatMap(bases -> gaps(fromHorizon(staying(bases), now.minus(period)), period, now))
                .max(Duration::compareTo)
                .map(gap -> period.plus(step.multipliedBy(gap.dividedBy(step) + 1)))
                .orElse(period);
    }

    private static Stream<Duration> gaps(List<Backup> bases, Duration retention, Instant now) {
        List<Instant> ends =
                bases.stream().map(base -> base.end().orElseThrow()).collect(toCollection(ArrayList::new));
        // The time since the newest base counts well before the script could prune up to that base.
        if (!ends.isEmpty() && ends.get(ends.size() - 1).isBefore(now.minus(retention.dividedBy(2)))) {
            ends.add(now);
        }
        return IntStream.range(1, ends.size())
                .mapToObj(index -> Duration.between(ends.get(index - 1), ends.get(index)));
    }

    private static List<Backup> staying(List<Backup> bases) {
        return bases.stream().filter(base -> !Meta.terminating(base)).toList();
    }

    private static boolean wanted(Backup backup, Instant now) {
        return !Meta.terminating(backup)
                && !backup.inPhase(Backup.FAILED)
                && Retention.expiry(backup.getSpec(), backup.status())
                        .filter(at -> !now.isBefore(at))
                        .isEmpty();
    }

    /** A Restore or request, of any namespace, that has not ended and reads the Backup or may come to. */
    public Optional<HasMetadata> reader(Backup backup, List<Restore> restores, List<OpsRequest> requests) {
        Map<ObjectKey, Boolean> known = new HashMap<>();
        Predicate<ObjectKey> mayRead = named -> known.computeIfAbsent(named, key -> mayRead(key, backup));
        return Stream.<HasMetadata>concat(
                        restores.stream().filter(restore -> reads(restore, Meta.uid(backup), mayRead)),
                        requests.stream().filter(request -> reads(request, Meta.uid(backup), mayRead)))
                .findFirst();
    }

    private static boolean reads(Restore restore, String uid, Predicate<ObjectKey> mayRead) {
        RestorePlan plan = restore.status().plan();
        return !Meta.settled(restore, restore.status().ended())
                && (plan == null
                        ? mayRead.test(restore.getSpec().backup().key())
                        : plan.backups().stream()
                                .anyMatch(pinned -> pinned.uid().equals(uid)));
    }

    /** A scale-out pins only the Backups that it names. Its Restores choose their bases later. */
    private static boolean reads(OpsRequest request, String uid, Predicate<ObjectKey> mayRead) {
        OpsStatus status = request.status();
        if (status.ended()) {
            return false;
        }
        if (status.newCluster() != null) {
            return status.newCluster().chain().contains(uid);
        }
        return Stream.ofNullable(status.plan())
                        .flatMap(plan -> plan.parts().stream())
                        .anyMatch(part -> part.backupUid().equals(uid))
                || (status.replicaChange() == null && named(request).anyMatch(mayRead));
    }

    /** The Backups that a request's spec names. */
    public static Stream<ObjectKey> named(OpsRequest request) {
        String home = request.getMetadata().getNamespace();
        return Stream.concat(
                Stream.ofNullable(request.getSpec().restore()).map(restore -> restore.backup(home)),
                request.getSpec().horizontalScaling().stream()
                        .flatMap(scaling -> Stream.ofNullable(scaling.scaleOut()))
                        .flatMap(scaleOut -> Stream.ofNullable(scaleOut.fromBackup()))
                        .map(from -> new ObjectKey(
                                Optional.ofNullable(from.namespace())
                                        .filter(given -> !given.isEmpty())
                                        .orElse(home),
                                from.name())));
    }
}
