package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Labels;
import dev.rekindle.api.Limits;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupStatusBuilder;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.internal.Deadlines;
import dev.rekindle.dp.plan.Parameters;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides what a new Backup will read and where it will store its data. */
public final class BackupPlanner {
    private BackupPlanner() {}

    /** Returns the named method of a BackupPolicy, if the policy exists and is valid for that method. */
    public static Verdict<BackupMethod> method(String name, String policyName, Optional<BackupPolicy> found) {
        if (found.isEmpty()) {
            return refuse(Reason.InvalidSpec, "BackupPolicy %s does not exist. Create it first.".formatted(policyName));
        }
        BackupPolicy policy = found.orElseThrow();
        Optional<String> fault = Validation.of(policy, method -> method.name().equals(name));
        if (fault.isPresent()) {
            return refuse(Reason.InvalidSpec, "BackupPolicy %s cannot be used. %s".formatted(policyName, fault.get()));
        }
        List<BackupMethod> methods = policy.getSpec().backupMethods();
        String names = Text.list(methods.stream().map(BackupMethod::name).toList());
        return methods.stream()
                .filter(method -> method.name().equals(name))
                .findFirst()
                .map(Verdict::go)
                .orElseGet(() -> refuse(
                        Reason.InvalidSpec,
                        "BackupPolicy %s has no method %s. It has: %s.".formatted(policyName, name, names)));
    }

    /** Returns the ActionSet if it can take this Backup. A setting that Rekindle would ignore is refused by name. */
    public static Verdict<ActionSet> actionSet(Backup.Spec backup, BackupMethod method, Optional<ActionSet> found) {
        if (method.takesSnapshots()) {
            return new Verdict.Refuse<>(unsupported("snapshotVolumes"));
        }
        if (found.map(set -> set.backupSteps().backupData()).isEmpty()) {
            return refuse(
                    Reason.ActionSetNotFound,
                    "ActionSet %s does not exist, or has no backup.backupData. Install it first."
                            .formatted(method.actionSetName()));
        }
        return go(found.orElseThrow())
                .check(BackupPlanner::checkValid)
                .check(BackupPlanner::checkTypeIsSupported)
                .check(actionSet -> checkNoParent(backup))
                .check(actionSet -> Retention.period(backup.retentionPeriod()).obstacle())
                .check(actionSet -> checkParameters(backup, actionSet));
    }

    private static Optional<Problem> checkValid(ActionSet actionSet) {
        return Validation.of(actionSet)
                .map(fault -> Reason.InvalidSpec.because(
                        "ActionSet %s cannot be used. %s".formatted(actionSet.name(), fault)));
    }

    private static Optional<Problem> checkTypeIsSupported(ActionSet actionSet) {
        BackupType type = actionSet.type().orElseThrow();
        ActionSet.BackupSteps steps = actionSet.backupSteps();
        return switch (type) {
            case Full, Selective -> Optional.empty();
            case Incremental, Differential -> Optional.of(unsupported("backupType " + type));
            case Continuous ->
                steps.preBackup().isEmpty() && steps.postBackup().isEmpty()
                        ? Optional.empty()
                        : Optional.of(unsupported("preBackup or postBackup steps around a Continuous script"));
        };
    }

    private static Optional<Problem> checkNoParent(Backup.Spec backup) {
        return requireNonNullElse(backup.parentBackupName(), "").isEmpty()
                ? Optional.empty()
                : Optional.of(unsupported("parentBackupName"));
    }

    private static Optional<Problem> checkParameters(Backup.Spec backup, ActionSet actionSet) {
        return Parameters.objection(
                backup.parameters(), actionSet.backupSteps().withParameters(), Optional.of(actionSet));
    }

    private static Problem unsupported(String feature) {
        return Reason.UnsupportedField.because(
                "Without KubeBlocks, Rekindle cannot take a Backup with %s. Use a Full, Selective or Continuous method without it."
                        .formatted(feature));
    }

    /**
     * Returns the labels by which a point-in-time restore finds its base Backup. A name that is too long for a label
     * value is left out.
     */
    public static Map<String, String> labels(Backup backup, Recipe recipe) {
        Map<String, String> labels = new HashMap<>(Map.of(
                Labels.BACKUP_TYPE,
                recipe.type().name(),
                Labels.BACKUP_POLICY,
                backup.getSpec().backupPolicyName(),
                Labels.BACKUP_REPO,
                Meta.name(recipe.repo())));
        labels.values().removeIf(value -> value.length() > 63);
        return labels;
    }

    /** Chooses the Pods to back up, and returns each target with its {@code selectedTargetPods} set. */
    public static Verdict<List<BackupTarget>> choose(List<BackupTarget> targets, List<Pod> pods) {
        return Verdict.all(
                targets.stream().map(target -> choosePods(target, pods)).toList());
    }

    private static Verdict<BackupTarget> choosePods(BackupTarget target, List<Pod> pods) {
        return Pods.choose(requireNonNull(target.podSelector()), pods)
                .map(chosen -> chosen.stream().map(Meta::name).toList())
                .map(target::withSelectedTargetPods);
    }

    /**
     * Returns the status with which the Backup starts running.
     *
     * @param others the Backups of the same namespace
     */
    public static Verdict<BackupStatus> start(
            Backup backup, Recipe recipe, List<Pod> pods, List<Backup> others, Instant now) {
        BackupPolicy policy = recipe.policy();
        BackupStatus running = runningStatus(backup, recipe, now);
        return go(policy.targetsOf(recipe.method()))
                .check(targets -> checkFolderIsFree(backup, running, others))
                .check(targets -> Deadlines.objection(backup, policy))
                .then(targets -> choose(targets, pods))
                .check(targets -> checkJobLimit(targets, recipe))
                .map(targets -> withTargets(running, targets, recipe))
                .map(status -> withNewActions(status, recipe));
    }

    private static BackupStatus runningStatus(Backup backup, Recipe recipe, Instant now) {
        return BackupStatusBuilder.builder()
                .phase(Backup.RUNNING)
                .formatVersion("0.1.0")
                .startTimestamp(now)
                .backupRepoName(Meta.name(recipe.repo()))
                .persistentVolumeClaimName(
                        recipe.repo().mounted() ? recipe.repo().accessName() : null)
                .path(folder(backup, recipe))
                .backupMethod(recipe.method())
                .encryptionConfig(recipe.policy().getSpec().encryptionConfig())
                .build();
    }

    private static String folder(Backup backup, Recipe recipe) {
        return Stream.of(
                        recipe.repo().getSpec().pathPrefix(),
                        backup.getMetadata().getNamespace(),
                        recipe.policy().getSpec().pathPrefix(),
                        backup.name())
                .filter(Objects::nonNull)
                .flatMap(part -> Stream.of(part.split("/", -1)))
                .filter(part -> !part.isEmpty())
                .collect(joining("/", "/", ""));
    }

    private static Optional<Problem> checkFolderIsFree(Backup backup, BackupStatus status, List<Backup> others) {
        return Retention.overlapping(backup, status, others)
                .map(other -> Reason.NameTaken.because(
                        "The Backup's folder %s would contain that of Backup %s, or lie inside it. Choose another name or pathPrefix."
                                .formatted(status.path(), other.name())));
    }

    private static Optional<Problem> checkJobLimit(List<BackupTarget> targets, Recipe recipe) {
        ActionSet.BackupSteps steps = recipe.actionSet().backupSteps();
        int jobs = Copy.of(targets).size()
                * (1 + steps.preBackup().size() + steps.postBackup().size());
        return jobs > Limits.JOBS_PER_BACKUP
                ? Optional.of(Reason.LimitExceeded.because(
                        "The Backup needs %d Jobs, and the limit is %d. Split its targets among several policies."
                                .formatted(jobs, Limits.JOBS_PER_BACKUP)))
                : Optional.empty();
    }

    /** Sets {@code status.target} or {@code status.targets}, whichever form the policy uses. */
    private static BackupStatus withTargets(BackupStatus status, List<BackupTarget> targets, Recipe recipe) {
        return recipe.policy().hasSingularTarget(recipe.method())
                ? status.withTarget(targets.get(0)).withTargets(List.of())
                : status.withTarget(null).withTargets(targets);
    }

    private static BackupStatus withNewActions(BackupStatus status, Recipe recipe) {
        return status.withActions(
                Task.of(status, recipe.actionSet()).stream().map(Task::asNew).toList());
    }
}
