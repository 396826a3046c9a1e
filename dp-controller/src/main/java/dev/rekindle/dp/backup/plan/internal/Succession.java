package dev.rekindle.dp.backup.plan.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.internal.Histories;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Decides which Backups protect a database again after a Rollback: a new log, and a first base. */
public final class Succession {
    private static final Pattern HISTORY_SUFFIX = Pattern.compile("-\\d{8}-\\d{6}$");

    private Succession() {}

    /** The history that a new Backup of the policy belongs to. */
    public static Optional<History> historyFor(BackupPolicy policy, List<Backup> backups) {
        return Histories.current(
                Histories.declaredOn(policy),
                ofPolicy(Meta.name(policy), backups).toList());
    }

    private static Stream<Backup> ofPolicy(String policy, List<Backup> backups) {
        return backups.stream()
                .filter(backup -> backup.getSpec().backupPolicyName().equals(policy));
    }

    /** Gives the policy's history, if a Rollback has started it since the running Backup began. */
    public static Optional<History> supersededBy(Backup running, Optional<BackupPolicy> policy) {
        return policy.flatMap(Histories::declaredOn)
                .filter(history -> Histories.abandoned(running, Optional.of(history)));
    }

    /** The Continuous Backup that takes the place of a log in a new history. It belongs to the same schedule, if any. */
    public static Backup nextLog(Backup log, History history) {
        Map<String, String> labels = new HashMap<>(log.getMetadata().getLabels());
        // A GitOps tool would prune a copy that had its labels.
        labels.keySet()
                .retainAll(Set.of(
                        Labels.SCHEDULE,
                        Labels.SCHEDULE_ENTRY,
                        Labels.BACKUP_TYPE,
                        "dataprotection.kubeblocks.io/autobackup"));
        return named(
                ObjectKey.of(log).sibling(HISTORY_SUFFIX.matcher(log.name()).replaceFirst("")),
                history,
                log.getSpec(),
                labels,
                Map.of());
    }

    /** Gives the policy's first bases of the history, one for each try so far. */
    public static List<Backup> firstBases(String policy, History history, List<Backup> backups) {
        return ofPolicy(policy, backups)
                .filter(backup -> Meta.annotation(backup, Labels.FIRST_BASE).equals(Optional.of(history.id())))
                .toList();
    }

    /**
     * The next try at a history's first base. It is taken as the policy's newest Full Backup of volumes was, or else as a
     * schedule would take one, or else by the first such method. The result is empty if the policy has no such method.
     */
    public static Optional<Backup> firstBase(
            BackupPolicy policy,
            History history,
            List<Backup> backups,
            List<BackupSchedule> schedules,
            Map<String, ActionSet> actionSets) {
        String name = Meta.name(policy);
        List<String> methods = policy.getSpec().backupMethods().stream()
                .filter(method -> !method.volumeNames().isEmpty()
                        && Optional.ofNullable(actionSets.get(method.actionSetName()))
                                .flatMap(ActionSet::type)
                                .equals(Optional.of(BackupType.Full)))
                .map(BackupMethod::name)
                .toList();
        // An imported Backup has no retention period to copy.
        Stream<Backup.Spec> taken = ofPolicy(name, backups)
                .filter(backup -> backup.inPhase(Backup.COMPLETED)
                        && Meta.annotation(backup, Labels.IMPORTED).isEmpty())
                .sorted(Retention.NEWER.reversed())
                .map(Backup::getSpec);
        Stream<Backup.Spec> scheduled = schedules.stream()
                .filter(schedule -> schedule.getSpec().backupPolicyName().equals(name))
                .flatMap(schedule -> schedule.getSpec().schedules().stream())
                .map(entry -> new Backup.Spec(
                        name, entry.backupMethod(), null, entry.parameters(), null, entry.retentionPeriod()));
        Stream<Backup.Spec> offered =
                methods.stream().map(method -> new Backup.Spec(name, method, null, List.of(), null, null));
        int tries = firstBases(name, history, backups).size();
        return Stream.of(taken, scheduled, offered)
                .flatMap(specs -> specs)
                .filter(spec -> methods.contains(spec.backupMethod()))
                .findFirst()
                .map(spec -> named(
                        ObjectKey.of(policy).sibling(name + "-base" + (tries == 0 ? "" : "-" + (tries + 1))),
                        history,
                        spec,
                        Map.of(),
                        Map.of(Labels.FIRST_BASE, history.id())));
    }

    private static Backup named(
            ObjectKey prefix,
            History history,
            Backup.Spec spec,
            Map<String, String> labels,
            Map<String, String> annotations) {
        Backup backup = new Backup();
        backup.setMetadata(new ObjectMetaBuilder()
                .withNamespace(prefix.namespace())
                .withName(Names.fit(prefix.name() + "-" + history.id()))
                .addToLabels(labels)
                .addToLabels(Labels.HISTORY, history.id())
                .withAnnotations(annotations)
                .build());
        backup.setSpec(spec);
        return backup;
    }

    public static boolean isFirstBase(Backup backup) {
        return Meta.annotation(backup, Labels.FIRST_BASE).isPresent();
    }

    /** A log can be replayed only onto a base that ended after archiving began, so a first base waits for a log that is starting. */
    public static Verdict<Backup> awaitLog(Backup backup, List<Backup> others) {
        return ofPolicy(backup.getSpec().backupPolicyName(), others)
                .filter(log ->
                        isFirstBase(backup) && Meta.hasLabel(log, Labels.BACKUP_TYPE, BackupType.Continuous.name()))
                .filter(log ->
                        !log.ended() && !Meta.terminating(log) && log.status().timeRange() == null)
                .filter(log -> log.status().failureReason() == null)
                .findFirst()
                .map(log -> Verdict.<Backup>waitFor(
                        Reason.BackupNotReady,
                        "Waiting for Continuous Backup %s to begin archiving, so that it can be replayed onto this Backup."
                                .formatted(log.name())))
                .orElseGet(() -> Verdict.go(backup));
    }
}
