package dev.rekindle.dp.restore.internal;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Draft;
import dev.rekindle.dp.plan.Preflight;
import dev.rekindle.dp.plan.RestorePlanner;
import dev.rekindle.dp.plan.SpecCheck;
import dev.rekindle.dp.plan.internal.Roles;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Gathers what {@link RestorePlanner} needs, and checks its draft against the destination. It creates no claim and no
 * Job.
 */
public record RestorePlanFlow(Pass pass, Restore restore) {
    /** Gives the plan to pin. */
    @CheckReturnValue
    public Step<RestorePlan> plan(PlanMode mode) {
        return draft().check(draft -> mode.requireOfCluster("Access to the repository", reachRepositories(draft)))
                .map(Draft::plan)
                .thenAwait(
                        plan -> plan.promotion() == null || mode.isDryRun() ? Async.just(plan) : reserveTimeline(plan));
    }

    /** The pass holds a lock until the plan is written, so the next Restore of the policy sees this timeline. */
    private Uni<RestorePlan> reserveTimeline(RestorePlan plan) {
        return Reads.both(
                pass.api().list(Kind.BACKUP, Query.in(plan.sourceNamespace())),
                pass.freshEverywhere(Kind.RESTORE),
                (backups, restores) -> Roles.withTimeline(plan, backups, restores));
    }

    /** Gives the plan without looking at its repositories, so the Restore need not exist yet. */
    @CheckReturnValue
    public Step<Draft> draft() {
        return Step.unless(SpecCheck.objection(restore))
                .then(() -> restore.getSpec()
                        .backup()
                        .policy()
                        .map(this::chooseFromPolicy)
                        .orElseGet(this::readNamedBackup))
                .then(this::checkDestination);
    }

    private Step<Draft> chooseFromPolicy(ObjectKey policy) {
        return new BackupReader(pass)
                .libraryForPolicy(policy)
                .decide(library -> RestorePlanner.draftByPolicy(restore, library, pass.now()));
    }

    private Step<Draft> readNamedBackup() {
        return new BackupReader(pass)
                .withConsent(restore.getSpec().backup().key())
                .then(this::resolveSource);
    }

    private Step<Draft> resolveSource(Backup backup) {
        return new BackupReader(pass)
                .libraryFor(backup)
                .decide(library -> RestorePlanner.draft(restore, backup, library));
    }

    private Step<Draft> checkDestination(Draft draft) {
        return Step.from(readDestination(draft.plan()))
                .decide(destination -> Preflight.check(restore, draft, destination))
                .map(plan -> new Draft(plan, draft.backups(), draft.shares()));
    }

    private Uni<Preflight.Destination> readDestination(RestorePlan plan) {
        List<String> claims =
                plan.claims().stream().map(RestorePlan.PlannedClaim::name).toList();
        Stream<String> snapshots =
                plan.claims().stream().map(RestorePlan.PlannedClaim::snapshot).filter(Objects::nonNull);
        return Uni.combine()
                .all()
                .unis(
                        Async.found(claims.stream(), name -> pass.fresh(Kind.CLAIM, name)),
                        pass.freshPodsMounting(claims),
                        Async.found(snapshots, name -> SnapshotClaims.readSnapshot(pass, name)))
                .with(Preflight.Destination::new);
    }

    /** Goes ahead once every Job of the draft could read its files. */
    @CheckReturnValue
    public Step<List<Optional<BackupRepo>>> reachRepositories(Draft draft) {
        Set<String> read = draft.plan().steps().stream()
                .filter(step -> step.kind() != PlanStep.Action.PostReadyExec)
                .map(PlanStep::backupName)
                .collect(toSet());
        return Step.each(
                draft.backups().stream()
                        .filter(backup -> read.contains(backup.name()))
                        .toList(),
                new RepositoryAccess(pass, restore)::ensure);
    }
}
