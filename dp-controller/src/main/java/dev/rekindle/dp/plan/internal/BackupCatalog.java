package dev.rekindle.dp.plan.internal;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.kube.model.Meta;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Knows how the Backups of one namespace build on one another, and which moments they can restore. The Restore planner
 * asks which base a log can be replayed onto, retention asks which Backups must stay, and the dashboard, the metrics
 * and the command line ask for the recovery points. All ask here, so that none can disagree with another.
 *
 * <p>A "log" is a Continuous Backup, and a "base" is a Full or Incremental Backup that a log is replayed onto.
 */
public record BackupCatalog(Library library) {
    /** A Backup that was considered as a base, with the reason why it cannot be the base, if there is one. */
    public record Candidate(Backup backup, Optional<String> exclusion) {}

    /**
     * Gives every other Backup as a candidate for the base of a restore to that time, newest first. Backups of other
     * databases come last, so that a long list of them does not hide the rest in a message.
     *
     * @param fillsClaims whether the Restore fills claims, so that a dump will not do
     */
    public List<Candidate> candidates(Backup log, Instant time, boolean fillsClaims) {
        BaseRules rules = new BaseRules(log, library, fillsClaims);
        Comparator<Backup> ownDatabaseFirst =
                comparing(backup -> rules.otherDatabase(backup).isPresent());
        return others(log)
                .sorted(ownDatabaseFirst.thenComparing(Retention.NEWER.reversed()))
                .map(backup -> new Candidate(backup, rules.exclusion(backup, time)))
                .toList();
    }

    /**
     * Gives what a Restore that names the Backup can bring back: nothing, its one moment, or the stretches of a log.
     *
     * @param fillsClaims whether the Restore fills claims, so that a dump will not do as a base
     */
    public List<RecoveryPoint> pointsOf(Backup backup, boolean fillsClaims) {
        if (!(library.source(backup) instanceof Verdict.Go<Source> source)) {
            return List.of();
        }
        if (source.value().type() == BackupType.Continuous) {
            return PointInTime.stretches(source.value(), library, fillsClaims);
        }
        return chainOf(backup) instanceof Verdict.Go<BackupChain> chain
                ? backup.end().map(end -> new RecoveryPoint(chain.value(), end, end)).stream()
                        .toList()
                : List.of();
    }

    /** Says why a Backup has no recovery point. */
    public String whyUnusable(Backup backup) {
        return isLog(backup) && library.source(backup).obstacle().isEmpty()
                ? "No usable base Backup ended within its time range."
                : chainOf(backup).obstacle().map(Problem::message).orElse("Its status does not say when it ended.");
    }

    private Verdict<BackupChain> chainOf(Backup backup) {
        return library.source(backup).then(source -> BackupChain.of(source, Optional.empty(), library));
    }

    /** Whether the Backup is a Continuous Backup, by its ActionSet, or else by its label. */
    public boolean isLog(Backup backup) {
        return Library.actionSetName(backup)
                .map(library.actionSets()::get)
                .flatMap(ActionSet::type)
                .map(type -> type == BackupType.Continuous)
                .orElseGet(() -> Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Continuous.name()));
    }

    /** Gives every Backup of the policy, whatever its phase, oldest first. */
    public List<Backup> ofPolicy(String policy) {
        return all().stream()
                .filter(backup -> backup.getSpec().backupPolicyName().equals(policy))
                .sorted(Retention.NEWER)
                .toList();
    }

    /** Gives the policy's current history. The result is empty if its database has never been rolled back. */
    public Optional<History> historyOf(String policy) {
        return Histories.current(
                Optional.ofNullable(library.policies().get(policy)).flatMap(Histories::declaredOn), ofPolicy(policy));
    }

    static Optional<Instant> reportedEnd(Backup log) {
        return Optional.ofNullable(log.status().timeRange()).map(BackupStatus.TimeRange::end);
    }

    /** Whether the Backup has stored data of a known time, and still has its files. */
    public boolean holdsData(Backup backup, Instant now) {
        boolean stored = backup.inPhase(Backup.COMPLETED) || (backup.inPhase(Backup.RUNNING) && isLog(backup));
        // A log that never reported a range would otherwise seem to reach from its start to its completion.
        Optional<Instant> end = isLog(backup) ? reportedEnd(backup) : backup.end();
        return stored && end.isPresent() && !backup.mayHaveLostFiles() && !endsInTheFuture(backup, now);
    }

    /** Gives the bases that the log can be replayed onto up to that time, oldest first. */
    public List<Backup> bases(Backup log, Instant time, boolean fillsClaims) {
        BaseRules rules = new BaseRules(log, library, fillsClaims);
        return all().stream()
                .filter(backup -> rules.exclusion(backup, time).isEmpty())
                .sorted(Retention.NEWER)
                .toList();
    }

    /** The first moment that a log must hold for a restore to that time: the end of the base, if there is a base. */
    public static Instant logNeededFrom(Optional<Backup> base, Instant restoreTime) {
        return base.flatMap(Backup::end).orElse(restoreTime);
    }

    /**
     * Whether the Backup ends more than a day from now. Such an end is a mistake, and must not make the Backup the
     * newest for ever. The day allows for clocks that differ.
     */
    public static boolean endsInTheFuture(Backup backup, Instant now) {
        Predicate<Instant> tooLate = now.plus(Duration.ofDays(1))::isBefore;
        return backup.end().filter(tooLate).isPresent()
                || Optional.ofNullable(backup.status().completionTimestamp())
                        .filter(tooLate)
                        .isPresent();
    }

    public Collection<Backup> all() {
        return library.backups().values();
    }

    public Optional<Backup> named(String name) {
        return Optional.ofNullable(library.backups().get(name));
    }

    /** Gives the newest Completed Backup of each method of the policy, which retainLatestBackup keeps. */
    public List<Backup> latestOf(String policy, Instant now) {
        Map<String, Backup> byMethod = all().stream()
                .filter(backup ->
                        backup.getSpec().backupPolicyName().equals(policy) && backup.inPhase(Backup.COMPLETED))
                .filter(backup -> !Meta.terminating(backup) && !endsInTheFuture(backup, now))
                .collect(toMap(
                        backup -> backup.getSpec().backupMethod(),
                        backup -> backup,
                        BinaryOperator.maxBy(Retention.NEWER)));
        return List.copyOf(byMethod.values());
    }

    /**
     * Finds a Backup that cannot be restored without the given Backup, and that is unexpired or retained all the same.
     */
    public Optional<Backup> dependent(Backup backup, Instant now, Predicate<Backup> retained) {
        Function<Backup, List<Backup>> keptBases = log -> retentionOf(log, now)
                .flatMap(retention -> retention.keptBases(Meta.terminating(backup)).stream())
                .toList();
        Set<String> visited = new HashSet<>();
        return others(backup)
                .filter(other -> LogRetention.unexpired(other, now) || retained.test(other))
                .filter(other -> buildsOn(other, backup, keptBases, visited))
                .findFirst();
    }

    /**
     * Whether a plan for the named Backup could read the given Backup. Until a plan has chosen, it could read any base
     * of a log.
     */
    public boolean mayRead(ObjectKey named, Backup backup) {
        Function<Backup, List<Backup>> allBases =
                log -> baseSeries(log, Instant.MAX).flatMap(List::stream).toList();
        return named.equals(ObjectKey.of(backup))
                || named(named.name())
                        .filter(head ->
                                named.equals(ObjectKey.of(head)) && buildsOn(head, backup, allBases, new HashSet<>()))
                        .isPresent();
    }

    /** Whether a plan for the reference could read the given Backup. A plan for a policy could choose any of its Backups. */
    public boolean mayRead(RestoreSpec.BackupRef reference, Backup backup) {
        if (reference.policyName() == null) {
            return reference.name() != null && mayRead(reference.key(), backup);
        }
        return reference.namespace().equals(backup.getMetadata().getNamespace())
                && (reference.policyName().equals(backup.getSpec().backupPolicyName())
                        || ofPolicy(reference.policyName()).stream()
                                .filter(this::isLog)
                                .anyMatch(log -> mayRead(ObjectKey.of(log), backup)));
    }

    /** Says how much of a log its archiver must keep. The result is empty if the whole log must be kept. */
    public Optional<Duration> logLength(Backup log, Instant now) {
        return retentionOf(log, now)
                .flatMap(retention -> retention.logLength().stream())
                .max(Duration::compareTo);
    }

    private Stream<Backup> others(Backup backup) {
        return all().stream().filter(other -> !other.name().equals(backup.name()));
    }

    /**
     * Walks from one Backup to its parents and bases. The visited Backups are known not to lead to the wanted Backup,
     * and are skipped.
     */
    private boolean buildsOn(
            Backup from, Backup wanted, Function<Backup, List<Backup>> basesOfLog, Set<String> visited) {
        Deque<Backup> open = new ArrayDeque<>(List.of(from));
        while (!open.isEmpty()) {
            Backup next = open.pop();
            if (next.name().equals(wanted.name())) {
                return true;
            }
            if (visited.add(next.name())) {
                parents(next).forEach(open::push);
                if (Meta.hasLabel(next, Labels.BACKUP_TYPE, BackupType.Continuous.name())) {
                    open.addAll(basesOfLog.apply(next));
                }
            }
        }
        return false;
    }

    private Stream<Backup> parents(Backup backup) {
        return Stream.of(
                        backup.status().parentBackupName(),
                        backup.status().baseBackupName(),
                        backup.getSpec().parentBackupName())
                .filter(Objects::nonNull)
                .flatMap(name -> named(name).stream());
    }

    /**
     * Gives the bases that a Restore into Pods chooses from, and those of a Restore into claims. Mostly the two are the
     * same.
     */
    private Stream<List<Backup>> baseSeries(Backup log, Instant limit) {
        Instant end = log.inPhase(Backup.RUNNING) ? limit : log.end().orElse(Instant.MIN);
        return Stream.of(false, true).map(fillsClaims -> bases(log, end, fillsClaims));
    }

    private Stream<LogRetention> retentionOf(Backup log, Instant now) {
        return baseSeries(log, now.plus(Duration.ofDays(1))).map(bases -> new LogRetention(log, bases, now));
    }
}
