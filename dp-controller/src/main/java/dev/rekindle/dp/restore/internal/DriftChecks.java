package dev.rekindle.dp.restore.internal;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Filling;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Checks that what a running Restore relies on is still as its plan found it: the Backups, their repositories, the
 * claims, and that no other Pod mounts a claim. Each check refuses at the first difference.
 */
record DriftChecks(Pass pass, Restore restore, RestorePlan plan) {
    static final Predicate<RestorePlan.PlannedClaim> ALL_CLAIMS = claim -> true;

    private enum ReadFrom {
        /** The caches are believed if they show no change. Any change that they show is confirmed by a fresh read. */
        CACHES,
        FRESH_READS
    }

    /** The claims that the Jobs rely on. Reading all claims for each of many Jobs would grow with the square of their number. */
    static Predicate<RestorePlan.PlannedClaim> claimsOf(List<RestoreAction> jobs) {
        return claim -> jobs.stream().anyMatch(job -> !job.fillsClaims() || claim.mountedBy(job.index()));
    }

    /** The cheap check of every pass. */
    Step<?> checkFromCaches() {
        return Step.unless(backupsAndClaims(plan.backups(), ALL_CLAIMS, ReadFrom.CACHES));
    }

    /**
     * The check before Jobs are released. It skips the Backup that was named or chosen, because {@link
     * StepOrders#toRelease} checks that Backup next, with its consent.
     */
    Step<?> checkBeforeRelease(Predicate<RestorePlan.PlannedClaim> claims) {
        List<RestorePlan.PinnedBackup> others = plan.backups().stream()
                .filter(pin -> !pin.name().equals(plan.head().name()))
                .toList();
        return Step.unless(backupsAndClaims(others, claims, ReadFrom.FRESH_READS));
    }

    /** The check before the end of a Job, or a volume that was made from a snapshot, is recorded. */
    Step<?> checkAfterWork(Predicate<RestorePlan.PlannedClaim> claims) {
        return Step.unless(backupsAndClaims(plan.backups(), claims, ReadFrom.FRESH_READS))
                .then(() -> Step.unless(lostRepositoryVolume()))
                .then(() -> Step.unless(movedRepository()))
                .then(() -> Step.unless(replacedCluster()));
    }

    /** Checks only the Backups, by fresh reads. */
    Step<?> checkBackups() {
        return Step.unless(changedBackup(plan.backups(), ReadFrom.FRESH_READS));
    }

    /**
     * Whether this is the pinned Backup, with all its files. A Backup whose deletion is only pending has the phase
     * Deleting, but has lost no file, and will be given back to its readers.
     */
    static boolean isPinned(Backup backup, RestorePlan.PinnedBackup pin) {
        return Objects.equals(Meta.uid(backup), pin.uid()) && (!backup.mayHaveLostFiles() || backup.deletionPending());
    }

    static Problem backupChanged(RestorePlan plan, String backup) {
        return Reason.BackupChanged.because(
                "Backup %s/%s is pinned in the plan, and was deleted, replaced or moved during the restore. Create a new request from a Backup that will stay."
                        .formatted(plan.sourceNamespace(), backup));
    }

    private Uni<Optional<Problem>> backupsAndClaims(
            List<RestorePlan.PinnedBackup> pins, Predicate<RestorePlan.PlannedClaim> claims, ReadFrom source) {
        return Uni.combine()
                .all()
                .unis(changedBackup(pins, source), replacedClaim(claims, source), intrudingPod(source))
                .with((backup, claim, pod) -> backup.or(() -> claim).or(() -> pod));
    }

    private Uni<Optional<Problem>> changedBackup(List<RestorePlan.PinnedBackup> pins, ReadFrom source) {
        return Reads.firstFound(pins, pin -> changedBackup(pin, source));
    }

    private Uni<Optional<Problem>> changedBackup(RestorePlan.PinnedBackup pin, ReadFrom source) {
        ObjectKey key = new ObjectKey(plan.sourceNamespace(), pin.name());
        return isAsExpected(source, Kind.BACKUP, key, backup -> isPinned(backup, pin))
                .map(same -> same ? Optional.empty() : Optional.of(backupChanged(plan, pin.name())));
    }

    private Uni<Optional<Problem>> replacedClaim(Predicate<RestorePlan.PlannedClaim> claims, ReadFrom source) {
        List<String> uids = restore.status().claimUids();
        return Reads.firstFound(
                IntStream.range(0, uids.size())
                        .filter(index -> claims.test(plan.claims().get(index)))
                        .boxed()
                        .toList(),
                index -> replacedClaim(plan.claims().get(index).name(), uids.get(index), source));
    }

    private Uni<Optional<Problem>> replacedClaim(String name, String uid, ReadFrom source) {
        return isAsExpected(
                        source, Kind.CLAIM, ObjectKey.of(restore).sibling(name), claim -> Filling.isSame(claim, uid))
                .map(same -> same ? Optional.empty() : Optional.of(Filling.replaced(name)));
    }

    private <T extends HasMetadata> Uni<Boolean> isAsExpected(
            ReadFrom source, Kind<T> kind, ObjectKey key, Predicate<T> expected) {
        boolean cacheAgrees = source == ReadFrom.CACHES
                && new Caches(pass)
                        .get(kind, key)
                        .map(Trimmed::keptFields)
                        .filter(expected)
                        .isPresent();
        return cacheAgrees
                ? just(true)
                : pass.fresh(kind, key).map(found -> found.filter(expected).isPresent());
    }

    private Uni<Optional<Problem>> intrudingPod(ReadFrom source) {
        // A claim that only a snapshot fills is complete as soon as any Pod can mount it.
        List<String> unfinished = plan.prepareDataSteps().isEmpty()
                ? List.of()
                : Filling.unfinished(plan, restore.status()).stream()
                        .map(RestorePlan.PlannedClaim::name)
                        .toList();
        boolean suspect = source == ReadFrom.FRESH_READS
                || unfinished.stream()
                        .flatMap(claim -> new Caches(pass).tagged(Kind.POD, Watched.mounting(claim)).stream())
                        .anyMatch(pod -> Filling.intrudes(pod.keptFields(), restore));
        return suspect
                ? pass.freshPodsMounting(unfinished).map(pods -> Filling.intrusion(restore, unfinished, pods))
                : Reads.nothing();
    }

    private Uni<Optional<Problem>> lostRepositoryVolume() {
        List<String> repositories =
                repositoryByBackup().values().stream().distinct().toList();
        return Reads.firstFound(repositories, new RepositoryAccess(pass, restore)::sourceVolumeLost);
    }

    private Uni<Optional<Problem>> movedRepository() {
        RepositoryAccess access = new RepositoryAccess(pass, restore);
        return Reads.firstFound(
                repositoryByBackup().entrySet(), stored -> access.moved(stored.getKey(), stored.getValue()));
    }

    /** The name of the repository of each Backup whose files a Job reads. */
    private Map<String, String> repositoryByBackup() {
        return plan.steps().stream()
                .filter(step -> step.kind() != PlanStep.Action.PostReadyExec && step.repoName() != null)
                .collect(toMap(
                        PlanStep::backupName,
                        step -> requireNonNull(step.repoName()),
                        (first, later) -> first,
                        LinkedHashMap::new));
    }

    /**
     * A Job finds its target Pod by name. If the Cluster was replaced just after the Job's release, the Job has worked
     * on the new Cluster.
     */
    private Uni<Optional<Problem>> replacedCluster() {
        List<RestoreAction.TargetCluster> loaded = restore.status().allActions().stream()
                .map(RestoreAction::cluster)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return Reads.firstFound(loaded, this::replacedCluster);
    }

    private Uni<Optional<Problem>> replacedCluster(RestoreAction.TargetCluster loaded) {
        Problem replaced = Reason.TargetUnverified.because(
                "Cluster %s was recreated during this or an earlier step, so it lacks some or all of the data. Create the request again."
                        .formatted(loaded.name()));
        return pass.fresh(Kind.CLUSTER, loaded.name())
                .map(found -> found.filter(cluster -> !Meta.uid(cluster).equals(loaded.uid()))
                        .map(namesake -> replaced));
    }
}
