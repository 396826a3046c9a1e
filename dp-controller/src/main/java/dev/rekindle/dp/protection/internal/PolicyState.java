package dev.rekindle.dp.protection.internal;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.DatabaseId;
import dev.rekindle.dp.plan.internal.Histories;
import dev.rekindle.dp.plan.internal.RecoveryPoint;
import dev.rekindle.dp.plan.internal.Sizes;
import dev.rekindle.dp.plan.internal.Transfers;
import dev.rekindle.dp.plan.internal.Window;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** One policy with its schedules and Backups, and the judgement of them. */
public final class PolicyState {

    private final ObjectKey key;
    private final Optional<BackupPolicy> policy;
    private final BackupCatalog catalog;
    private final Map<String, BackupRepo> repos;
    private final Instant now;

    /** Every Backup of the policy, oldest first. */
    private final List<Backup> backups;

    private final List<Backup> stored;
    private final List<RecoveryPoint> points;

    /** The newest Backup of each database, if the Backups come from several. */
    private final Map<String, Backup> databases;

    private final Optional<History> history;
    /** The Backups that are not known to be of an earlier database or history. Only these can protect the present one. */
    private final List<Backup> present;

    private final Schedules schedules;

    PolicyState(
            ObjectKey key,
            Optional<BackupPolicy> policy,
            List<BackupSchedule> schedules,
            BackupCatalog catalog,
            Map<String, BackupRepo> repos,
            Instant now) {
        this.key = key;
        this.policy = policy;
        this.catalog = new BackupCatalog(catalog.library().with(policy));
        this.repos = repos;
        this.now = now;
        this.backups = catalog.ofPolicy(key.name());
        this.stored = backups.stream()
                .filter(backup -> catalog.holdsData(backup, now))
                .toList();
        this.points = stored.stream()
                .flatMap(backup -> catalog.pointsOf(backup, /* fillsClaims= */ false).stream())
                .sorted(RecoveryPoint.NEWER)
                .toList();
        this.databases = DatabaseId.conflictsAmong(stored);
        this.history = Histories.current(policy.flatMap(Histories::declaredOn), backups);
        Optional<DatabaseId> database = presentDatabase(policy, stored);
        this.present = backups.stream()
                .filter(backup ->
                        database.filter(id -> id.excludes(backup)).isEmpty() && !Histories.abandoned(backup, history))
                .toList();
        this.schedules = new Schedules(schedules, policy, catalog, present, now);
    }

    /**
     * KubeBlocks makes a Cluster the owner of its policies. Otherwise the newest Backup is of the present database. A
     * Pod's name is too weak to rule a Backup out, since a base may be taken from a replica's own StatefulSet.
     */
    private static Optional<DatabaseId> presentDatabase(Optional<BackupPolicy> policy, List<Backup> stored) {
        return policy.flatMap(Meta::controller)
                .filter(owner -> owner.getKind().equals("Cluster"))
                .map(owner -> new DatabaseId(DatabaseId.Evidence.CLUSTER_UID, owner.getUid()))
                .or(() -> stored.stream().max(Retention.NEWER).flatMap(DatabaseId::of))
                .filter(id -> id.evidence() != DatabaseId.Evidence.WORKLOAD_NAME);
    }

    public ObjectKey key() {
        return key;
    }

    public Instant now() {
        return now;
    }

    public BackupCatalog catalog() {
        return catalog;
    }

    /** What can be restored, of any database, oldest first. */
    public List<RecoveryPoint> points() {
        return points;
    }

    /** The ID that a request for this point must give, if the policy's Backups come from several databases. */
    public Optional<String> databaseIdOf(RecoveryPoint point) {
        return databases.isEmpty()
                ? Optional.empty()
                : DatabaseId.of(point.backup()).map(DatabaseId::value);
    }

    /**
     * Judges the policy.
     *
     * @param doubts faults that the caller knows of, such as kinds that it could not list
     */
    public Protection judge(List<Fault> doubts) {
        Set<String> names = present.stream().map(Backup::name).collect(toSet());
        List<RecoveryPoint> own = points.stream()
                .filter(point -> names.contains(point.backup().name()))
                .toList();
        Optional<RecoveryPoint> newest = own.stream().max(RecoveryPoint.NEWER);
        List<Fault> faults = Stream.of(
                        doubts.stream(),
                        newest.isEmpty() ? Stream.of(nothingToRestore()) : laterUnusable(newest.get()).stream(),
                        repositoryFaults(newest),
                        new Archiving(
                                        catalog,
                                        present,
                                        own,
                                        schedules,
                                        policy.flatMap(found -> Meta.annotation(found, Labels.MAX_LAG))
                                                .flatMap(GoDuration::parse),
                                        now)
                                .faults(),
                        schedules.overdue(),
                        newest
                                .filter(point -> schedules.isEmpty())
                                .flatMap(point -> Fault.ifUnscheduled(point.end(), "BackupSchedule", now))
                                .stream())
                .flatMap(some -> some)
                .toList();
        Protection.Facts facts = new Protection.Facts(
                windows(),
                newest.map(RecoveryPoint::end),
                bases(),
                schedules.nextRun(),
                stored.stream().flatMap(backup -> Sizes.of(backup).stream()).reduce(Long::sum),
                lastFailure());
        return Protection.of(Protection.POLICY, key, facts, faults, notes(), now)
                .withRunning(running());
    }

    private List<Protection.RunningBackup> running() {
        return backups.stream()
                .filter(backup -> backup.inPhase(Backup.RUNNING))
                .flatMap(backup -> Transfers.of(backup.status()).stream()
                        .map(progress -> new Protection.RunningBackup(
                                backup.name(), progress, Transfers.describe(progress, now))))
                .toList();
    }

    private Fault nothingToRestore() {
        String found = present.stream()
                .filter(backup -> catalog.holdsData(backup, now))
                .max(Retention.NEWER)
                .map(backup -> "Backup %s is the newest, and cannot be restored. %s"
                        .formatted(backup.name(), catalog.whyUnusable(backup)))
                .or(() -> history.map(
                        current -> "No Backup has completed since the history of %s began.".formatted(current.start())))
                .orElse(
                        stored.isEmpty()
                                ? "No Backup has completed."
                                : "Every Completed Backup is of an earlier database of this name.");
        return Fault.Cause.NoUsableBase.because(found
                + schedules
                        .nextRun()
                        .map(" Take a Full Backup now, or wait for the run of %s."::formatted)
                        .orElse(" Take a Full Backup."));
    }

    /** Backups that keep completing but cannot be restored would otherwise satisfy the schedule while the usable data ages. */
    private Optional<Fault> laterUnusable(RecoveryPoint newest) {
        return present.stream()
                .filter(backup -> backup.end().filter(newest.end()::isBefore).isPresent()
                        && catalog.holdsData(backup, now)
                        && !catalog.isLog(backup))
                .max(Retention.NEWER)
                .map(later -> Fault.Cause.NoUsableBase.because("Backup %s is the newest, and cannot be restored. %s"
                        .formatted(later.name(), catalog.whyUnusable(later))));
    }

    /** A restore reads the repositories of the newest chain, and the next Backup is written to the policy's. */
    private Stream<Fault> repositoryFaults(Optional<RecoveryPoint> newest) {
        Stream<String> read = newest.stream()
                .flatMap(point -> point.backups().stream())
                .flatMap(backup -> Stream.ofNullable(backup.status().backupRepoName()));
        return Stream.concat(read, policy.map(found -> found.getSpec().backupRepoName()).stream())
                .filter(name -> !name.isEmpty())
                .distinct()
                .flatMap(name -> repositoryFault(name).stream());
    }

    private Optional<Fault> repositoryFault(String name) {
        BackupRepo repo = repos.get(name);
        if (repo == null) {
            return Optional.of(Fault.Cause.RepositoryNotReady.because(
                    "BackupRepo %s does not exist. Create it over the same storage.".formatted(name)));
        }
        String phase = requireNonNullElse(repo.status().phase(), "new");
        return phase.equals(BackupRepo.READY)
                ? Optional.empty()
                : Optional.of(Fault.Cause.RepositoryNotReady.because(
                        "BackupRepo %s is %s, not Ready. Its conditions say why.".formatted(name, phase)));
    }

    /** What the points of one window have in common. */
    private record Lineage(Optional<String> databaseId, boolean abandoned) {
        Protection.DatabaseWindow describe(Window window) {
            return new Protection.DatabaseWindow(window.start(), window.end(), databaseId.orElse(null), abandoned);
        }
    }

    /** Whether a Rollback has left the point's history behind. */
    public boolean isAbandoned(RecoveryPoint point) {
        return Histories.abandoned(point.backup(), history);
    }

    private List<Protection.DatabaseWindow> windows() {
        return points.stream()
                .collect(groupingBy(point -> new Lineage(databaseIdOf(point), isAbandoned(point))))
                .entrySet()
                .stream()
                .flatMap(lineage -> Window.of(lineage.getValue()).stream().map(lineage.getKey()::describe))
                .sorted(comparing(Protection.DatabaseWindow::end))
                .toList();
    }

    private List<Protection.StoredBackup> bases() {
        return points.stream()
                .filter(point -> !point.replays())
                .map(point -> new Protection.StoredBackup(
                        point.backup().name(),
                        point.backup().getSpec().backupMethod(),
                        point.end(),
                        Sizes.of(point.backup()).orElse(null),
                        isAbandoned(point)))
                .toList();
    }

    /** A log that is failing now comes before any Backup that has failed. */
    private Optional<Protection.Failure> lastFailure() {
        return backups.stream()
                .filter(backup -> backup.inPhase(Backup.FAILED)
                        || (backup.inPhase(Backup.RUNNING) && backup.status().failureReason() != null))
                .max(comparing((Backup backup) -> backup.inPhase(Backup.RUNNING))
                        .thenComparing(backup -> failedAt(backup).orElse(Instant.MIN)))
                .map(backup -> new Protection.Failure(
                        backup.name(),
                        failedAt(backup).orElse(null),
                        Text.shorten(
                                requireNonNullElse(backup.status().failureReason(), "It gives no reason."), 2000)));
    }

    /** KubeBlocks gives a failed Backup no end. */
    private static Optional<Instant> failedAt(Backup backup) {
        return backup.end()
                .or(backup::start)
                .or(() -> Optional.ofNullable(backup.getMetadata().getCreationTimestamp())
                        .map(Instant::parse));
    }

    private String notes() {
        return (policy.isEmpty() ? " The BackupPolicy does not exist." : "")
                + (policy.isPresent() && schedules.isEmpty() ? " No schedule is enabled." : "")
                + (databases.isEmpty()
                        ? ""
                        : " The Backups come from several databases, so a restore by policy needs a databaseId: %s."
                                .formatted(Text.list(databases.keySet())));
    }
}
