package dev.rekindle.dp.plan.internal;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.kube.model.Text;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/** The policies and the Backups of a StatefulSet's namespace, and which of them are of that StatefulSet's database. */
public record DatabaseBackups(
        String namespace, RollbackQuestions.Database database, List<BackupPolicy> policies, List<Backup> backups) {

    /**
     * Gives the policies that back the database up. It waits while one of them has a log that Rekindle did not start,
     * since that log would go on across the Rollback.
     */
    public Verdict<List<String>> policiesOnceArchiversCanStop() {
        List<String> own = ownPolicies();
        return runningLogs(backups)
                .filter(log -> own.contains(log.getSpec().backupPolicyName()) && !log.hasFinalizer(Labels.FINALIZER))
                .findFirst()
                .map(log -> Verdict.<List<String>>waitFor(
                        Reason.ArchiverRunning,
                        "Continuous Backup %s is Running, and Rekindle cannot complete it, because another controller takes it. Disable its schedule's entry. After the Rollback, enable the entry and take a base Backup."
                                .formatted(log.name())))
                .orElseGet(() -> Verdict.go(own));
    }

    private static Stream<Backup> runningLogs(List<Backup> backups) {
        return backups.stream()
                .filter(backup -> backup.inPhase(Backup.RUNNING)
                        && !Meta.terminating(backup)
                        && Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Continuous.name()));
    }

    /** Gives the logs of the policies that are still running in a history before the given one. */
    public static List<RollbackQuestions.OldLog> oldLogs(
            List<BackupPolicy> policies, List<Backup> backups, History history) {
        Set<String> names = policies.stream().map(Meta::name).collect(toSet());
        return runningLogs(backups)
                .filter(log -> names.contains(log.getSpec().backupPolicyName())
                        && Histories.abandoned(log, Optional.of(history)))
                .map(log -> new RollbackQuestions.OldLog(
                        log.name(),
                        log.status().actions().stream().anyMatch(action -> Backup.COMPLETED.equals(action.phase()))))
                .toList();
    }

    /** A selector by role matches no Pod while the database is down, so a policy's newest Backup counts too. */
    private List<String> ownPolicies() {
        Map<String, Backup> newest = backups.stream()
                .filter(backup -> backup.end().isPresent())
                .collect(toMap(
                        backup -> backup.getSpec().backupPolicyName(),
                        backup -> backup,
                        BinaryOperator.maxBy(Retention.NEWER)));
        return policies.stream()
                .filter(policy -> selectsAPod(policy)
                        || Optional.ofNullable(newest.get(Meta.name(policy)))
                                .filter(this::wasTakenOfAPod)
                                .isPresent())
                .map(Meta::name)
                .sorted()
                .toList();
    }

    private boolean selectsAPod(BackupPolicy policy) {
        return policy.getSpec().backupMethods().stream()
                .flatMap(method -> policy.targetsOf(method).stream())
                .flatMap(target -> Stream.ofNullable(target.podSelector()))
                .anyMatch(selector -> database.pods().values().stream()
                        .anyMatch(labels -> Selectors.matches(selector.labelSelector(), labels)));
    }

    private static List<String> podsOf(Backup backup) {
        return backup.status().allTargets().stream()
                .flatMap(target -> target.selectedTargetPods().stream())
                .toList();
    }

    private boolean wasTakenOfAPod(Backup backup) {
        return podsOf(backup).stream().anyMatch(this::isOwnPod);
    }

    private boolean isOwnPod(String name) {
        return Names.ordinal(name)
                .filter(ordinal -> name.equals(database.statefulSet() + "-" + ordinal))
                .isPresent();
    }

    /**
     * Describes the Backup that a Rollback restores.
     *
     * @param targetName the request's sourceTargetName, or an empty text
     */
    public RollbackQuestions.Origin originOf(Source source, String targetName) {
        Backup backup = source.backup();
        List<BackupTarget> all = backup.status().allTargets();
        List<BackupTarget> named = all.stream()
                .filter(target -> target.nameOrEmpty().equals(targetName))
                .toList();
        List<BackupTarget> targets = named.isEmpty() ? all : named;
        List<String> pods = targets.stream()
                .flatMap(target -> target.selectedTargetPods().stream())
                .toList();
        return new RollbackQuestions.Origin(
                otherPlace(backup, pods).or(() -> predecessor(backup)),
                backup.end(),
                targets.stream().allMatch(target -> target.selectedTargetPods().size() < 2),
                source.actionSet().filter(Roles::areKnownTo).isPresent(),
                pods.stream()
                        .filter(pod -> source.type() == BackupType.Continuous && isOwnPod(pod))
                        .findFirst());
    }

    private Optional<String> otherPlace(Backup backup, List<String> pods) {
        String home = backup.getMetadata().getNamespace();
        if (!home.equals(namespace)) {
            return Optional.of("is of namespace " + home);
        }
        if (pods.isEmpty()) {
            String policy = backup.getSpec().backupPolicyName();
            return Optional.of("names no Pod, and its policy %s selects no Pod of the StatefulSet".formatted(policy))
                    .filter(words -> !ownPolicies().contains(policy));
        }
        return pods.stream().anyMatch(this::isOwnPod)
                ? Optional.empty()
                : Optional.of("was taken of Pod " + Text.list(pods));
    }

    /** A database that was initialised again has the Pods' names of its predecessor, and another ID. */
    private Optional<String> predecessor(Backup backup) {
        return DatabaseId.of(backup)
                .flatMap(id -> backups.stream()
                        .filter(other ->
                                other.end().isPresent() && !other.inPhase(Backup.FAILED) && wasTakenOfAPod(other))
                        .max(Retention.NEWER)
                        .filter(id::excludes)
                        .map(newest -> "is of database %s, while the StatefulSet's newest Backup %s is of database %s"
                                .formatted(
                                        id.value(),
                                        newest.name(),
                                        DatabaseId.of(newest).orElseThrow().value())));
    }
}
