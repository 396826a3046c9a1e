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

/** Fixes what a Backup will read, and where it will store it. */
public final class BackupPlanner {

    private BackupPlanner() {}

    public static Verdict<BackupMethod> method(String name, String policyName, Optional<BackupPolicy> found) {
        if (found.isEmpty()) {
            return refuse(Reason.InvalidSpec, "BackupPolicy %s does not exist. Create it first.".formatted(policyName));
        }
        BackupPolicy policy = found.orElseThrow();
        List<BackupMethod> methods = policy.getSpec().backupMethods();
        return Verdict.unless(
                        Validation.of(policy, method -> method.name().equals(name))
                                .map(fault -> Reason.InvalidSpec.because(
                                        "BackupPolicy %s cannot be used. %s".formatted(policyName, fault))),
                        methods)
                .then(valid -> valid.stream()
                        .filter(method -> method.name().equals(name))
                        .findFirst()
                        .map(Verdict::go)
                        .orElseGet(() -> refuse(
                                Reason.InvalidSpec,
                                "BackupPolicy %s has no method %s. It has: %s."
                                        .formatted(
                                                policyName,
                                                name,
                                                Text.list(methods.stream()
                                                        .map(BackupMethod::name)
                                                        .toList())))));
    }

    /** The ActionSet, if it can take this Backup. Whatever would have no effect is refused by name. */
    public static Verdict<ActionSet> actionSet(Backup.Spec backup, BackupMethod method, Optional<ActionSet> found) {
        if (method.takesSnapshots()) {
            return unsupported("snapshotVolumes");
        }
        if (found.map(set -> set.backupSteps().backupData()).isEmpty()) {
            return refuse(
                    Reason.ActionSetNotFound,
                    "ActionSet %s does not exist, or has no backup.backupData. Install it first."
                            .formatted(method.actionSetName()));
        }
        ActionSet actionSet = found.orElseThrow();
        return Verdict.unless(
                        Validation.of(actionSet)
                                .map(fault -> Reason.InvalidSpec.because(
                                        "ActionSet %s cannot be used. %s".formatted(actionSet.name(), fault))),
                        actionSet)
                .then(valid -> {
                    BackupType type = valid.type().orElseThrow();
                    if (type == BackupType.Incremental || type == BackupType.Differential) {
                        return unsupported("backupType " + type);
                    }
                    if (type == BackupType.Continuous
                            && !(valid.backupSteps().preBackup().isEmpty()
                                    && valid.backupSteps().postBackup().isEmpty())) {
                        return unsupported("preBackup or postBackup steps around a Continuous script");
                    }
                    return requireNonNullElse(backup.parentBackupName(), "").isEmpty()
                            ? go(valid)
                            : unsupported("parentBackupName");
                })
                .check(valid -> Retention.period(backup.retentionPeriod()).obstacle())
                .check(valid -> Parameters.objection(
                        backup.parameters(), valid.backupSteps().withParameters(), found));
    }

    private static <T> Verdict<T> unsupported(String feature) {
        return refuse(
                Reason.UnsupportedField,
                "Without KubeBlocks, Rekindle cannot take a Backup with %s. Use a Full, Selective or Continuous method without it."
                        .formatted(feature));
    }

    /** What a point-in-time restore finds its base by. A name that is too long for a label is left out. */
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

    /** Each target with its Pods. */
    public static Verdict<List<BackupTarget>> choose(List<BackupTarget> targets, List<Pod> pods) {
        return Verdict.all(targets.stream()
                .map(target -> Pods.choose(requireNonNull(target.podSelector()), pods)
                        .map(chosen -> target.withSelectedTargetPods(
                                chosen.stream().map(Meta::name).toList())))
                .toList());
    }

    /** The status with which the Backup starts running. The others are the Backups of its namespace. */
    public static Verdict<BackupStatus> start(
            Backup backup, Recipe recipe, List<Pod> pods, List<Backup> others, Instant now) {
        BackupPolicy policy = recipe.policy();
        String path = Stream.of(
                        recipe.repo().getSpec().pathPrefix(),
                        backup.getMetadata().getNamespace(),
                        policy.getSpec().pathPrefix(),
                        backup.name())
                .filter(Objects::nonNull)
                .flatMap(part -> Stream.of(part.split("/", -1)))
                .filter(part -> !part.isEmpty())
                .collect(joining("/", "/", ""));
        BackupStatus started = BackupStatusBuilder.builder()
                .phase(Backup.RUNNING)
                .formatVersion("0.1.0")
                .startTimestamp(now)
                .backupRepoName(Meta.name(recipe.repo()))
                .persistentVolumeClaimName(
                        recipe.repo().mounted() ? recipe.repo().accessName() : null)
                .path(path)
                .backupMethod(recipe.method())
                .encryptionConfig(policy.getSpec().encryptionConfig())
                .build();
        Optional<Problem> overlap = Retention.overlapping(backup, started, others)
                .map(other -> Reason.NameTaken.because(
                        "The Backup's folder %s would contain that of Backup %s, or lie inside it. Choose another name or pathPrefix."
                                .formatted(path, other.name())));
        boolean singular = policy.hasSingularTarget(recipe.method());
        return Verdict.unless(overlap.or(() -> Deadlines.objection(backup, policy)), policy.targetsOf(recipe.method()))
                .then(targets -> choose(targets, pods))
                .check(chosen -> tooMany(chosen, recipe))
                .map(chosen ->
                        started.withTarget(singular ? chosen.get(0) : null).withTargets(singular ? List.of() : chosen))
                .map(status -> status.withActions(Task.of(status, recipe.actionSet()).stream()
                        .map(Task::asNew)
                        .toList()));
    }

    private static Optional<Problem> tooMany(List<BackupTarget> chosen, Recipe recipe) {
        ActionSet.BackupSteps steps = recipe.actionSet().backupSteps();
        int jobs = Copy.of(chosen).size()
                * (1 + steps.preBackup().size() + steps.postBackup().size());
        return jobs > Limits.JOBS_PER_BACKUP
                ? Optional.of(Reason.LimitExceeded.because(
                        "The Backup needs %d Jobs, and the limit is %d. Split its targets among several policies."
                                .formatted(jobs, Limits.JOBS_PER_BACKUP)))
                : Optional.empty();
    }
}
