package dev.rekindle.dp.backup.plan.internal;

import static java.util.Comparator.comparing;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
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
        return named(HISTORY_SUFFIX.matcher(log.name()).replaceFirst(""), history, log, labels, Map.of());
    }

    /** Gives the policy's first bases of the history, one for each try so far. */
    public static List<Backup> firstBases(String policy, History history, List<Backup> backups) {
        return ofPolicy(policy, backups)
                .filter(backup -> Meta.annotation(backup, Labels.FIRST_BASE).equals(Optional.of(history.id())))
                .toList();
    }

    /**
     * The next try at a history's first base. It is taken as the policy's newest Full Backup of volumes was. The result
     * is empty if there has been none.
     */
    public static Optional<Backup> firstBase(String policy, History history, List<Backup> backups) {
        int tries = firstBases(policy, history, backups).size();
        String prefix = policy + "-base" + (tries == 0 ? "" : "-" + (tries + 1));
        return ofPolicy(policy, backups)
                .filter(backup -> backup.inPhase(Backup.COMPLETED)
                        && Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Full.name()))
                .filter(backup -> Optional.ofNullable(backup.status().backupMethod())
                        .filter(method -> !method.volumeNames().isEmpty())
                        .isPresent())
                // An imported Backup has no retention period to copy.
                .max(comparing((Backup backup) ->
                                Meta.annotation(backup, Labels.IMPORTED).isEmpty())
                        .thenComparing(Retention.NEWER))
                .map(model -> named(prefix, history, model, Map.of(), Map.of(Labels.FIRST_BASE, history.id())));
    }

    private static Backup named(
            String prefix, History history, Backup model, Map<String, String> labels, Map<String, String> annotations) {
        Backup backup = new Backup();
        backup.setMetadata(new ObjectMetaBuilder()
                .withNamespace(model.getMetadata().getNamespace())
                .withName(Names.fit(prefix + "-" + history.id()))
                .addToLabels(labels)
                .addToLabels(Labels.HISTORY, history.id())
                .withAnnotations(annotations)
                .build());
        backup.setSpec(model.getSpec());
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
