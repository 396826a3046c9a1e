package dev.rekindle.dp.importing.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.EncryptionConfig;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What an import reads from, and registers into.
 *
 * @param key the pass phrase with which encrypted files are read, if there is one
 * @param ignoreSizes whether a Backup is registered even if its folder holds less than its script reported
 */
public record ImportSettings(BackupRepo repo, String namespace, Optional<EncryptionConfig> key, boolean ignoreSizes) {

    private static final String AUTO_BACKUP = "dataprotection.kubeblocks.io/autobackup";

    /** The label by which a Backup asks KubeBlocks to give its namespace access to its repository. */
    public static final String AWAITS_ACCESS = "dataprotection.kubeblocks.io/wait-repo-preparation";

    /**
     * Makes the Backup to register from a stored one. No controller takes it again, lets it expire or deletes its files,
     * and no schedule takes it for its own. Consent is left out, since it may have been withdrawn after the Backup.
     */
    Backup registered(Backup stored, String folder, boolean encrypted) {
        ObjectMetaBuilder metadata = new ObjectMetaBuilder()
                .withName(stored.name())
                .withNamespace(namespace)
                .addToLabels(stored.getMetadata().getLabels())
                .addToAnnotations(stored.getMetadata().getAnnotations())
                .addToAnnotations(Labels.SKIP_RECONCILIATION, "true")
                .addToAnnotations(Labels.IMPORTED, "");
        Meta.label(stored, Labels.SCHEDULE).ifPresent(schedule -> metadata.addToAnnotations(Labels.SCHEDULE, schedule));
        Stream.of(Labels.SCHEDULE, Labels.SCHEDULE_ENTRY, AUTO_BACKUP, AWAITS_ACCESS, Labels.REMOVING_FILES)
                .forEach(metadata::removeFromLabels);
        Stream.of(
                        Labels.ALLOW_RESTORE_TO,
                        Labels.STORED_AT,
                        "kubectl.kubernetes.io/last-applied-configuration",
                        "argocd.argoproj.io/tracking-id")
                .forEach(metadata::removeFromAnnotations);
        Backup.Spec spec = stored.getSpec();
        Backup backup = new Backup();
        backup.setMetadata(metadata.addToLabels(Labels.BACKUP_REPO, Names.fit(Meta.name(repo)))
                .build());
        backup.setSpec(new Backup.Spec(
                spec.backupPolicyName(),
                spec.backupMethod(),
                spec.parentBackupName(),
                spec.parameters(),
                "Retain",
                null));
        backup.setStatus(stored.status()
                .withPhase(Backup.COMPLETED)
                .withFailureReason(null)
                .withDeletionFailureReason(null)
                .withExpiration(null)
                .withBackupRepoName(Meta.name(repo))
                .withPersistentVolumeClaimName(repo.mounted() ? repo.accessName() : null)
                .withPath(folder)
                .withActions(List.of())
                .withEncryptionConfig(encrypted ? key.orElseThrow() : null));
        return backup;
    }

    /** The key that the namespace's policies use, if they all use the same or none. */
    public static Optional<EncryptionConfig> onlyKeyOf(List<BackupPolicy> policies) {
        List<EncryptionConfig> keys = policies.stream()
                .flatMap(policy -> Stream.ofNullable(policy.getSpec().encryptionConfig()))
                .distinct()
                .toList();
        return keys.size() == 1 ? Optional.of(keys.get(0)) : Optional.empty();
    }
}
