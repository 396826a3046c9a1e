package dev.rekindle.dp.restore;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Filling;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.dp.plan.SpecCheck;
import dev.rekindle.dp.plan.internal.Bases;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Checks that what a running Restore relies on is still as the plan found it. */
record Guards(Pass pass, Restore restore, RestorePlan plan) {

    /** From the caches, for every pass. Only bad news is confirmed by a fresh read. */
    Uni<Optional<Problem>> glance() {
        return check(plan.backups(), false);
    }

    /** Past the caches, before the success of a Job is recorded. */
    Uni<Optional<Problem>> inspect() {
        return check(plan.backups(), true).chain(problem -> problem.isPresent() ? just(problem) : repositories());
    }

    private Uni<Optional<Problem>> repositories() {
        RepositoryAccess access = new RepositoryAccess(pass, restore);
        Collection<PlanStep> onePerBackup = plan.steps().stream()
                .filter(step -> step.kind() != PlanStep.Action.PostReadyExec && step.repoName() != null)
                .collect(toMap(PlanStep::backupName, step -> step, (first, later) -> first, LinkedHashMap::new))
                .values();
        List<String> repositories = onePerBackup.stream()
                .map(step -> requireNonNull(step.repoName()))
                .distinct()
                .toList();
        return first(each(repositories, access::sourceVolumeLost))
                .chain(lost -> lost.isPresent() ? just(lost) : first(each(onePerBackup, access::moved)));
    }

    /** A Job finds its Pod by name, so one that was released just before its Cluster was replaced has worked on the namesake. */
    Uni<Optional<Problem>> replacedCluster() {
        return first(each(
                restore.status().allActions().stream()
                        .map(RestoreAction::cluster)
                        .filter(Objects::nonNull)
                        .distinct()
                        .toList(),
                loaded -> pass.fresh(Kind.CLUSTER, loaded.name())
                        .map(found -> found.filter(cluster -> !Meta.uid(cluster).equals(loaded.uid()))
                                .map(namesake -> Reason.TargetUnverified.because(
                                        "Cluster %s was recreated during this or an earlier step, so it lacks some or all of the data. Create the request again."
                                                .formatted(loaded.name()))))));
    }

    private Uni<Optional<Problem>> check(List<RestorePlan.PinnedBackup> pins, boolean fresh) {
        return Uni.combine()
                .all()
                .unis(backups(pins, fresh), claims(fresh), mounts(fresh))
                .with((backups, claims, mounts) -> backups.or(() -> claims).or(() -> mounts));
    }

    private <T extends HasMetadata> Uni<Boolean> holds(
            boolean fresh, Kind<T> kind, ObjectKey key, Predicate<T> expected) {
        return (fresh ? pass.fresh(kind, key) : pass.confirmed(kind, key, expected))
                .map(found -> found.filter(expected).isPresent());
    }

    private Uni<Optional<Problem>> backups(List<RestorePlan.PinnedBackup> pins, boolean fresh) {
        return first(each(
                pins,
                pin -> holds(
                                fresh,
                                Kind.BACKUP,
                                new ObjectKey(plan.sourceNamespace(), pin.name()),
                                backup -> isPinned(backup, pin))
                        .map(intact -> intact ? Optional.empty() : Optional.of(changed(pin.name())))));
    }

    static boolean isPinned(Backup backup, RestorePlan.PinnedBackup pin) {
        return Meta.uid(backup).equals(pin.uid()) && (!backup.mayHaveLostFiles() || backup.deletionPending());
    }

    Problem changed(String backup) {
        return Reason.BackupChanged.because(
                "Backup %s/%s is pinned in the plan, and was deleted, replaced or moved during the restore. Create a new request from a Backup that will stay."
                        .formatted(plan.sourceNamespace(), backup));
    }

    private Uni<Optional<Problem>> claims(boolean fresh) {
        List<String> uids = restore.status().claimUids();
        return first(each(IntStream.range(0, uids.size()).boxed().toList(), index -> {
            String name = plan.claims().get(index).name();
            return holds(
                            fresh,
                            Kind.CLAIM,
                            ObjectKey.of(restore).sibling(name),
                            claim -> Filling.isSame(claim, uids.get(index)))
                    .map(same -> same ? Optional.empty() : Optional.of(Filling.replaced(name)));
        }));
    }

    private Uni<Optional<Problem>> mounts(boolean fresh) {
        // A claim that a snapshot alone fills is whole as soon as anything can mount it.
        List<String> unfinished = plan.prepareDataSteps().isEmpty()
                ? List.of()
                : Filling.unfinished(plan, restore.status()).stream()
                        .map(RestorePlan.PlannedClaim::name)
                        .toList();
        boolean suspect = fresh
                || unfinished.stream()
                        .flatMap(claim -> pass.tagged(Kind.POD, Watched.mounting(claim)).stream())
                        .anyMatch(pod -> Filling.intrudes(pod, restore));
        return suspect
                ? pass.freshPodsMounting(unfinished).map(pods -> Filling.intrusion(restore, unfinished, pods))
                : just(Optional.empty());
    }

    private static Uni<Optional<Problem>> first(Uni<List<Optional<Problem>>> findings) {
        return findings.map(all -> all.stream().flatMap(Optional::stream).findFirst());
    }

    /** As {@link #sourcesOf}, if the claims and the chain's other Backups are in order too. No Job runs without it. */
    Uni<Verdict<StepOrder.Sources>> clearedToRun(PlanStep step) {
        List<RestorePlan.PinnedBackup> others = plan.backups().stream()
                .filter(pin -> !pin.name().equals(restore.getSpec().backup().name()))
                .toList();
        return check(others, true).map(problem -> Verdict.unless(problem, step)).chain(ifGo(this::sourcesOf));
    }

    /** The Backup that the Restore names. Its consent covers the chain. */
    private Uni<Verdict<Backup>> head() {
        return new SourceReader(pass)
                .consented(restore.getSpec().backup().key())
                .chain(consent -> consent instanceof Verdict.Go<Backup> given
                        ? pinned(given.value().name(), given.value())
                        // Consent is withheld in the same words for a Backup that has gone.
                        : backups(plan.backups(), true)
                                .map(gone -> gone.<Verdict<Backup>>map(Verdict.Refuse::new)
                                        .orElse(consent)));
    }

    /** All that a step's Jobs are built from, read afresh, if consent still stands and none of it has changed. */
    Uni<Verdict<StepOrder.Sources>> sourcesOf(PlanStep step) {
        return just(Verdict.unless(SpecCheck.redirection(restore.getSpec()), step))
                .chain(ifGo(undiverted -> head()))
                .chain(ifGo(head -> each(
                                Stream.concat(Stream.of(step.backupName()), Stream.ofNullable(step.baseBackupName()))
                                        .toList(),
                                name -> pinned(name, head))
                        .map(Verdict::all)))
                .map(verdict ->
                        verdict.check(backups -> moved(backups.get(0), step).or(() -> trimmed(backups, step))))
                .chain(ifGo(backups -> pass.fresh(Kind.ACTION_SET, step.actionSetName())
                        .map(found -> unchanged(found, step))
                        .chain(ifGo(actionSet -> repository(step, backups.get(0))
                                .map(access -> access.map(repo -> new StepOrder.Sources(
                                        backups.get(0),
                                        backups.size() > 1 ? backups.get(1) : null,
                                        actionSet,
                                        repo.orElse(null))))))));
    }

    private Uni<Verdict<Backup>> pinned(String name, Backup head) {
        return (name.equals(head.name())
                        ? just(Optional.of(head))
                        : pass.fresh(Kind.BACKUP, new ObjectKey(plan.sourceNamespace(), name)))
                .map(found -> found.filter(backup -> plan.backups().stream().anyMatch(pin -> isPinned(backup, pin)))
                        .map(Verdict::go)
                        .orElseGet(() -> new Verdict.Refuse<>(changed(name))));
    }

    private Optional<Problem> moved(Backup backup, PlanStep step) {
        BackupStatus status = backup.status();
        boolean same = status.backupMethod() != null
                && Objects.equals(status.path(), step.path())
                && requireNonNullElse(status.backupRepoName(), "").equals(requireNonNullElse(step.repoName(), ""));
        return same ? Optional.empty() : Optional.of(changed(backup.name()));
    }

    /** Retention moves the start of a running log forward, and a base can take hours to restore. */
    private Optional<Problem> trimmed(List<Backup> logAndBase, PlanStep step) {
        if (restore.getSpec().restoreTime() == null
                || !step.backupName().equals(restore.getSpec().backup().name())) {
            return Optional.empty();
        }
        Instant needed = Bases.neededFrom(
                logAndBase.stream().skip(1).findFirst(), restore.getSpec().restoreTime());
        return logAndBase
                .get(0)
                .start()
                .filter(needed::isBefore)
                .map(start -> Reason.RestoreTimeUnreachable.because(
                        "Continuous Backup %s now starts at %s, and no longer reaches back to %s. Choose a later time."
                                .formatted(step.backupName(), start, needed)));
    }

    private static Verdict<ActionSet> unchanged(Optional<ActionSet> found, PlanStep step) {
        if (found.isEmpty()) {
            return waitFor(
                    Reason.ActionSetNotFound,
                    "Waiting for ActionSet %s, which was deleted after the plan was made. Install the same version again."
                            .formatted(step.actionSetName()));
        }
        return Source.digest(found.get()).equals(step.actionSetDigest())
                ? go(found.get())
                : refuse(
                        Reason.ActionSetChanged,
                        "The restore steps or variables of ActionSet %s changed after the plan was made. Create the request again to run the new ones."
                                .formatted(step.actionSetName()));
    }

    private Uni<Verdict<Optional<BackupRepo>>> repository(PlanStep step, Backup backup) {
        return step.kind() == PlanStep.Action.PostReadyExec
                ? just(go(Optional.empty()))
                : new RepositoryAccess(pass, restore).to(backup);
    }
}
