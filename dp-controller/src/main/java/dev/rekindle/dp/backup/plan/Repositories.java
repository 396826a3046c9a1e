package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The choice of a BackupRepo, and the objects through which a namespace reaches it. */
public final class Repositories {
    private static final String DEFAULT = "dataprotection.kubeblocks.io/is-default-repo";

    private Repositories() {}

    /** By the Backup's status or label, else by its policy, else the one default. */
    public static Verdict<BackupRepo> choose(Backup backup, BackupPolicy policy, List<BackupRepo> repos) {
        Optional<String> named = Optional.ofNullable(backup.status().backupRepoName())
                .or(() -> Meta.label(backup, Labels.BACKUP_REPO))
                .or(() -> Optional.ofNullable(policy.getSpec().backupRepoName()));
        List<BackupRepo> meant = repos.stream()
                .filter(repo -> named.map(Meta.name(repo)::equals)
                        .orElseGet(() -> Meta.annotation(repo, DEFAULT)
                                .filter("true"::equals)
                                .isPresent()))
                .toList();
        if (meant.size() != 1) {
            return refuse(
                    Reason.RepositoryNotFound,
                    named.map(name -> "BackupRepo " + name + " does not exist. Create it first.")
                            .orElse("The policy names no BackupRepo, and %d are annotated %s. Set backupRepoName."
                                    .formatted(meant.size(), DEFAULT)));
        }
        BackupRepo repo = meant.get(0);
        String phase = requireNonNullElse(repo.status().phase(), "new");
        if (phase.equals(BackupRepo.READY) || backup.status().backupRepoName() != null) {
            return go(repo);
        }
        String why = repo.status().conditions().stream()
                .filter(condition -> !"True".equals(condition.getStatus()))
                .map(Condition::getMessage)
                .findFirst()
                .orElse("");
        return phase.equals(Backup.FAILED) || Meta.terminating(repo)
                ? refuse(
                        Reason.RepositoryNotReady,
                        "BackupRepo %s is %s. Mend it, then create the Backup again. %s"
                                .formatted(Meta.name(repo), phase, why)
                                .strip())
                : waitFor(
                        Reason.RepositoryNotReady,
                        "Waiting for BackupRepo %s to be Ready. %s"
                                .formatted(Meta.name(repo), why)
                                .strip());
    }

    /** With the name of its claim or Secret. Not after its UID: one that is created again must find its files. */
    public static BackupRepo.State named(BackupRepo repo, String phase, List<Condition> conditions) {
        BackupRepo.State before = repo.status();
        return new BackupRepo.State(
                phase,
                repo.mounted()
                        ? requireNonNullElse(before.backupPVCName(), Names.fit("pvc-" + Meta.name(repo)))
                        : before.backupPVCName(),
                repo.mounted()
                        ? before.toolConfigSecretName()
                        : requireNonNullElse(
                                before.toolConfigSecretName(), Names.fit("tool-config-" + Meta.name(repo))),
                repo.getMetadata().getGeneration(),
                conditions);
    }

    /** It has no owner: deleting a BackupRepo must not take the backups with it. */
    public static PersistentVolumeClaim claim(BackupRepo repo, String namespace) {
        Map<String, String> config = repo.getSpec().config();
        return new PersistentVolumeClaimBuilder()
                .withNewMetadata()
                .withName(repo.accessName())
                .withNamespace(namespace)
                .addToLabels(Labels.BACKUP_REPO, Names.fit(Meta.name(repo)))
                .endMetadata()
                .withNewSpec()
                .withAccessModes(config.getOrDefault("accessMode", "ReadWriteOnce"))
                .withStorageClassName(config.get("storageClassName"))
                .withNewResources()
                .addToRequests("storage", repo.getSpec().volumeCapacity())
                .endResources()
                .endSpec()
                .build();
    }

    public static Secret toolConfig(BackupRepo repo, String namespace, String configuration) {
        ObjectMeta metadata = Meta.childOf(
                repo,
                repo.accessName(),
                Map.of(
                        Labels.BACKUP_REPO,
                        Names.fit(Meta.name(repo)),
                        "dataprotection.kubeblocks.io/is-tool-config",
                        "true"));
        metadata.setNamespace(namespace);
        return new SecretBuilder()
                .withMetadata(metadata)
                .addToData("datasafed.conf", Base64.getEncoder().encodeToString(configuration.getBytes(UTF_8)))
                .build();
    }
}
