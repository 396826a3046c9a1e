package dev.rekindle.kube.watch.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupStatusBuilder;
import dev.rekindle.api.dataprotection.BackupTarget;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What the cache keeps of a Backup: what decides when it expires, which moments it can restore, and of which database. */
public final class TrimmedBackups {

    private TrimmedBackups() {}

    public static void trim(Backup backup) {
        Optional<Backup.Spec> spec = Optional.ofNullable(backup.getSpec());
        Map<String, String> annotations = new HashMap<>(backup.getMetadata().getAnnotations());
        annotations
                .keySet()
                .retainAll(Set.of(Labels.STORED_AT, Labels.RUN_AS, Labels.IMPORTED, Labels.SKIP_RECONCILIATION));
        backup.getMetadata().setAnnotations(Map.copyOf(annotations));
        backup.setSpec(new Backup.Spec(
                spec.map(Backup.Spec::backupPolicyName).orElse(""),
                spec.map(Backup.Spec::backupMethod).orElse(""),
                spec.map(Backup.Spec::parentBackupName).orElse(null),
                List.of(),
                null,
                spec.map(Backup.Spec::retentionPeriod).orElse(null)));
        backup.setStatus(trimmed(backup.status()));
    }

    private static BackupStatus trimmed(BackupStatus status) {
        BackupMethod method = status.backupMethod();
        return BackupStatusBuilder.builder(status)
                .formatVersion(null)
                .duration(null)
                .kopiaRepoPath(null)
                .persistentVolumeClaimName(null)
                .encryptionConfig(null)
                .actions(List.of())
                .extras(status.extras().stream()
                        .filter(extra -> extra.containsKey(Labels.DATABASE_ID) || extra.containsKey(Labels.PROGRESS))
                        .toList())
                .backupMethod(method == null ? null : volumesOnly(method))
                .target(status.target() == null ? null : namesOnly(status.target()))
                .targets(
                        status.targets().stream().map(TrimmedBackups::namesOnly).toList())
                .build();
    }

    private static BackupMethod volumesOnly(BackupMethod method) {
        return new BackupMethod(
                method.name(),
                method.actionSetName(),
                method.snapshotVolumes(),
                method.compatibleMethod(),
                method.targetVolumes(),
                List.of(),
                null,
                null,
                List.of());
    }

    private static BackupTarget namesOnly(BackupTarget target) {
        return new BackupTarget(target.name(), null, null, null, null, target.selectedTargetPods());
    }
}
