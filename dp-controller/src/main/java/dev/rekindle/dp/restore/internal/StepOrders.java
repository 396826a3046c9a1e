package dev.rekindle.dp.restore.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.PodSelector;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.plan.Move;
import dev.rekindle.dp.plan.Slots;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.dp.plan.SpecCheck;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.control.internal.TargetPods;
import dev.rekindle.kube.internal.Step;
import io.smallrye.common.annotation.CheckReturnValue;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Prepares the orders from which dispatch builds and releases the Jobs of a step. All that an order holds is read
 * afresh, and is refused unless consent still stands and it still matches the plan. The dry run prepares its orders
 * here too.
 */
public record StepOrders(Pass pass, Restore restore, RestorePlan plan, PlanMode mode) {
    /** The Backup that a step reads, and its base if it has one. */
    private record StepBackups(Backup backup, Optional<Backup> base) {}

    /** Prepares the Jobs of a prepareData step. */
    @CheckReturnValue
    public Step<StepOrder> toFill(Move.Fill move) {
        return readSources(move.step())
                .map(sources -> order(move.step(), sources, Slots.forClaims(restore, move, sources.backup())));
    }

    /** Chooses the target Pods of a postReady step, and prepares a Job for each. */
    @CheckReturnValue
    public Step<StepOrder> toLoad(PlanStep step, StepOrder.Sources sources) {
        PodSelector selector = Slots.selector(requireNonNull(restore.getSpec().readyConfig()), step);
        return TargetPods.read(pass, List.of(selector))
                .decide(pods -> Slots.forPods(restore, step, sources.backup(), pods))
                .map(slots -> order(step, sources, slots));
    }

    /** Prepares the release of the Jobs that are on record. */
    Step<StepOrder> toRelease(Move.AwaitJobs move) {
        List<StepOrder.Slot> slots = move.running().stream()
                .map(action -> new StepOrder.Slot(action.index(), null, List.of(), action.target()))
                .toList();
        return readSources(move.step()).map(sources -> order(move.step(), sources, slots));
    }

    private StepOrder order(PlanStep step, StepOrder.Sources sources, List<StepOrder.Slot> slots) {
        return new StepOrder(pass.waiter(), restore, step, sources, slots);
    }

    /** Reads the Backups, the ActionSet and the repository that a step's Jobs are built from. */
    @CheckReturnValue
    public Step<StepOrder.Sources> readSources(PlanStep step) {
        return Step.unless(SpecCheck.redirection(restore.getSpec()))
                .then(this::readNamedBackup)
                .then(named -> readBackups(step, named))
                .refuseIf(backups -> moved(backups.backup(), step))
                .refuseIf(backups -> pruned(backups, step))
                .then(backups -> addActionSetAndRepository(backups, step));
    }

    /** Reads the Backup that was named or chosen. Its consent covers the whole chain. */
    private Step<Backup> readNamedBackup() {
        return new BackupReader(pass)
                .withConsent(plan.head())
                .onRefusal(this::goneOrWithheld)
                .decide(named -> pinned(named.name(), Optional.of(named)));
    }

    /**
     * So that a stranger learns nothing, consent is refused in the same words whether or not the Backup exists. This
     * Restore had consent when it was planned, so if its Backup has gone, the refusal says that instead.
     */
    private Step<Backup> goneOrWithheld(Problem refusal) {
        return new DriftChecks(pass, restore, plan).checkBackups().then(() -> Step.refuse(refusal));
    }

    private Step<StepBackups> readBackups(PlanStep step, Backup named) {
        List<String> names = Stream.concat(Stream.of(step.backupName()), Stream.ofNullable(step.baseBackupName()))
                .toList();
        return Step.each(names, name -> name.equals(named.name()) ? Step.go(named) : readPinned(name))
                .map(backups ->
                        new StepBackups(backups.get(0), backups.stream().skip(1).findFirst()));
    }

    private Step<Backup> readPinned(String name) {
        return Step.from(pass.fresh(Kind.BACKUP, new ObjectKey(plan.sourceNamespace(), name)))
                .decide(found -> pinned(name, found));
    }

    private Verdict<Backup> pinned(String name, Optional<Backup> found) {
        return found.filter(backup -> plan.backups().stream().anyMatch(pin -> DriftChecks.isPinned(backup, pin)))
                .map(Verdict::go)
                .orElseGet(() -> new Verdict.Refuse<>(DriftChecks.backupChanged(plan, name)));
    }

    private Optional<Problem> moved(Backup backup, PlanStep step) {
        BackupStatus status = backup.status();
        boolean same = status.backupMethod() != null
                && Objects.equals(status.path(), step.path())
                && requireNonNullElse(status.backupRepoName(), "").equals(requireNonNullElse(step.repoName(), ""));
        return same ? Optional.empty() : Optional.of(DriftChecks.backupChanged(plan, backup.name()));
    }

    /** Retention moves the start of a running Continuous Backup forward, and its base can take hours to restore. */
    private Optional<Problem> pruned(StepBackups backups, PlanStep step) {
        Optional<Instant> time = RestoreTime.of(restore);
        if (time.isEmpty() || !step.backupName().equals(plan.head().name())) {
            return Optional.empty();
        }
        Instant needed = BackupCatalog.logNeededFrom(backups.base(), time.get());
        return backups.backup()
                .start()
                .filter(needed::isBefore)
                .map(start -> Reason.RestoreTimeUnreachable.because(
                        "Continuous Backup %s now starts at %s, and no longer reaches back to %s. Choose a later time."
                                .formatted(step.backupName(), start, needed)));
    }

    private Step<StepOrder.Sources> addActionSetAndRepository(StepBackups backups, PlanStep step) {
        Backup backup = backups.backup();
        Backup base = backups.base().orElse(null);
        return Step.from(pass.fresh(Kind.ACTION_SET, step.actionSetName()))
                .decide(found -> unchanged(found, step))
                .then(actionSet -> repository(step, backup)
                        .map(repo -> new StepOrder.Sources(backup, base, actionSet, repo.orElse(null))));
    }

    static Verdict<ActionSet> unchanged(Optional<ActionSet> found, PlanStep step) {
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

    /** A dry run has reported the repository's state with the plan, and shows the Jobs whatever that state is. */
    private Step<Optional<BackupRepo>> repository(PlanStep step, Backup backup) {
        if (step.kind() == PlanStep.Action.PostReadyExec) {
            return Step.go(Optional.empty());
        }
        return mode.isDryRun()
                ? Step.from(pass.fresh(Kind.BACKUP_REPO, requireNonNullElse(step.repoName(), "")))
                : new RepositoryAccess(pass, restore).ensure(backup);
    }
}
