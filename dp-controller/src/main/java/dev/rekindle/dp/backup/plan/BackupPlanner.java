package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupActionBuilder;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupStatusBuilder;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.plan.Parameters;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Fixes what a Full Backup will read, and where it will store it. */
public final class BackupPlanner {
    private BackupPlanner() {}

    public static Verdict<BackupMethod> method(Backup backup, BackupPolicy policy) {
        List<BackupMethod> methods = policy.getSpec().backupMethods();
        return methods.stream()
                .filter(method -> method.name().equals(backup.getSpec().backupMethod()))
                .findFirst()
                .map(Verdict::go)
                .orElseGet(() -> refuse(
                        Reason.InvalidSpec,
                        "BackupPolicy %s has no method %s. It has: %s."
                                .formatted(
                                        Meta.name(policy),
                                        backup.getSpec().backupMethod(),
                                        Text.list(methods.stream()
                                                .map(BackupMethod::name)
                                                .toList()))));
    }

    /** Whatever would have no effect is refused by name. */
    public static Optional<Problem> unsupported(
            Backup backup, BackupPolicy policy, BackupMethod method, Optional<ActionSet> actionSet) {
        Optional<ActionSet.BackupSteps> steps =
                actionSet.map(set -> set.getSpec().backup());
        Map<String, Boolean> features = new LinkedHashMap<>();
        features.put("snapshotVolumes", method.takesSnapshots());
        features.put(
                "a backupType other than Full",
                actionSet
                        .map(set -> set.getSpec().backupType())
                        .filter(type -> !type.equals("Full"))
                        .isPresent());
        features.put(
                "preBackup, postBackup or preDelete steps",
                steps.filter(all ->
                                !all.preBackup().isEmpty() || !all.postBackup().isEmpty() || all.preDelete() != null)
                        .isPresent());
        features.put("useKopia", Boolean.TRUE.equals(policy.getSpec().useKopia()));
        features.put(
                "retentionPeriod",
                !requireNonNullElse(backup.getSpec().retentionPeriod(), "").isEmpty());
        features.put("parentBackupName", backup.getSpec().parentBackupName() != null);
        return features.entrySet().stream()
                .filter(Map.Entry::getValue)
                .findFirst()
                .map(feature -> Reason.UnsupportedField.because(
                        "Without KubeBlocks, Rekindle cannot take a Backup with %s. Remove that, then create the Backup again."
                                .formatted(feature.getKey())))
                .or(() -> steps.map(ActionSet.BackupSteps::backupData).isPresent()
                        ? Parameters.objection(
                                backup.getSpec().parameters(),
                                steps.orElseThrow().withParameters(),
                                actionSet)
                        : Optional.of(Reason.ActionSetNotFound.because(
                                "ActionSet %s does not exist, or has no backup.backupData. Install it, then create the Backup again."
                                        .formatted(method.actionSetName()))));
    }

    /** What a point-in-time restore finds its base by. A name that is too long for a label is left out. */
    public static Map<String, String> labels(Backup backup, BackupRepo repo) {
        Map<String, String> labels = new HashMap<>(Map.of(
                Labels.BACKUP_TYPE,
                BackupType.Full.name(),
                Labels.BACKUP_POLICY,
                backup.getSpec().backupPolicyName(),
                Labels.BACKUP_REPO,
                Meta.name(repo)));
        labels.values().removeIf(value -> value.length() > 63);
        return labels;
    }

    /** The status with which the Backup starts running. */
    public static Verdict<BackupStatus> start(
            Backup backup, BackupPolicy policy, BackupMethod method, BackupRepo repo, List<Pod> pods, Instant now) {
        boolean ofMethod = method.target() != null || !method.targets().isEmpty();
        BackupTarget singular = ofMethod ? method.target() : policy.getSpec().target();
        List<BackupTarget> targets = singular != null
                ? List.of(singular)
                : ofMethod ? method.targets() : policy.getSpec().targets();
        String path = Stream.of(
                        repo.getSpec().pathPrefix(),
                        backup.getMetadata().getNamespace(),
                        policy.getSpec().pathPrefix(),
                        backup.name())
                .filter(Objects::nonNull)
                .flatMap(part -> Stream.of(part.split("/", -1)))
                .filter(part -> !part.isEmpty())
                .collect(joining("/", "/", ""));
        return Verdict.unless(misnamed(targets, singular != null, path), targets)
                .then(valid -> Verdict.all(valid.stream()
                        .map(target -> Pods.choose(requireNonNull(target.podSelector()), pods)
                                .map(chosen -> target.withSelectedTargetPods(
                                        chosen.stream().map(Meta::name).toList())))
                        .toList()))
                .map(chosen -> BackupStatusBuilder.builder()
                        .phase(Backup.RUNNING)
                        .formatVersion("0.1.0")
                        .startTimestamp(now)
                        .backupRepoName(Meta.name(repo))
                        .persistentVolumeClaimName(repo.accessName())
                        .path(path)
                        .backupMethod(method)
                        .encryptionConfig(policy.getSpec().encryptionConfig())
                        .target(singular == null ? null : chosen.get(0))
                        .targets(singular == null ? chosen : List.of())
                        .actions(Copy.of(chosen).stream()
                                .map(copy -> BackupActionBuilder.builder()
                                        .name(copy.action())
                                        .actionType("Job")
                                        .phase(Backup.RUNNING)
                                        .targetPodName(copy.pod())
                                        .startTimestamp(now)
                                        .build())
                                .toList())
                        .build());
    }

    private static Optional<Problem> misnamed(List<BackupTarget> targets, boolean singular, String path) {
        List<String> names = targets.stream().map(BackupTarget::nameOrEmpty).toList();
        String fault = null;
        if (targets.isEmpty()
                || targets.stream()
                        .anyMatch(target -> target.podSelector() == null
                                || Selectors.isEmpty(target.podSelector().labelSelector()))) {
            fault = "It needs a target or targets, each with a podSelector that has labels";
        } else if (Set.copyOf(names).size() < names.size()
                || names.stream().anyMatch(name -> !(singular && name.isEmpty()) && !Names.isValid(name))) {
            fault = "Each of its targets needs a name of its own, of lower-case letters, digits and dashes";
        } else if (path.contains("/../")) {
            fault = "Its pathPrefix must not contain ..";
        }
        return Optional.ofNullable(fault)
                .map(text -> Reason.InvalidSpec.because("The BackupPolicy cannot be used. " + text + "."));
    }
}
