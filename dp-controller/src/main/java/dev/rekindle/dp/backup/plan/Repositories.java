package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.internal.DatasafedConfig;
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

/** Chooses a Backup's BackupRepo, and builds the claim or Secret through which a namespace reaches the repository. */
public final class Repositories {
    private static final String DEFAULT = "dataprotection.kubeblocks.io/is-default-repo";

    private Repositories() {}

    /**
     * Chooses the BackupRepo named by the Backup's status, or else by its label, or else by its policy. If none is
     * named, exactly one BackupRepo must be the default. A Backup that has not started yet needs the BackupRepo to be
     * Ready.
     */
    public static Verdict<BackupRepo> choose(Backup backup, BackupPolicy policy, List<BackupRepo> repos) {
        Optional<String> name = Optional.ofNullable(backup.status().backupRepoName())
                .or(() -> Meta.label(backup, Labels.BACKUP_REPO))
                .or(() -> Optional.ofNullable(policy.getSpec().backupRepoName()));
        Verdict<BackupRepo> chosen = name.isPresent() ? findByName(name.get(), repos) : findDefault(repos);
        boolean started = backup.status().backupRepoName() != null;
        return started ? chosen : chosen.then(Repositories::awaitReady);
    }

    /** The BackupRepo that the policy's next Backup would be stored in, once that is Ready. */
    public static Verdict<BackupRepo> ofPolicy(BackupPolicy policy, List<BackupRepo> repos) {
        String name = policy.getSpec().backupRepoName();
        return (name == null ? findDefault(repos) : findByName(name, repos))
                .check(repo -> Optional.of(Reason.RepositoryNotReady.because(
                                "BackupRepo %s is not Ready. Its conditions say why.".formatted(Meta.name(repo))))
                        .filter(problem ->
                                !BackupRepo.READY.equals(repo.status().phase())));
    }

    private static Verdict<BackupRepo> findByName(String name, List<BackupRepo> repos) {
        List<BackupRepo> matches =
                repos.stream().filter(repo -> Meta.name(repo).equals(name)).toList();
        return matches.size() == 1
                ? go(matches.get(0))
                : refuse(Reason.RepositoryNotFound, "BackupRepo " + name + " does not exist. Create it first.");
    }

    private static Verdict<BackupRepo> findDefault(List<BackupRepo> repos) {
        List<BackupRepo> defaults = repos.stream()
                .filter(repo -> Meta.annotation(repo, DEFAULT).equals(Optional.of("true")))
                .toList();
        return defaults.size() == 1
                ? go(defaults.get(0))
                : refuse(
                        Reason.RepositoryNotFound,
                        "The policy names no BackupRepo, and %d are annotated %s. Set backupRepoName."
                                .formatted(defaults.size(), DEFAULT));
    }

    private static Verdict<BackupRepo> awaitReady(BackupRepo repo) {
        String phase = requireNonNullElse(repo.status().phase(), "new");
        if (phase.equals(BackupRepo.READY)) {
            return go(repo);
        }
        String why = repo.status().conditions().stream()
                .filter(condition -> !"True".equals(condition.getStatus()))
                .map(Condition::getMessage)
                .findFirst()
                .orElse("");
        if (phase.equals(Backup.FAILED) || Meta.terminating(repo)) {
            String message = "BackupRepo %s is %s. Fix it, then create the Backup again. %s"
                    .formatted(Meta.name(repo), phase, why);
            return refuse(Reason.RepositoryNotReady, message.strip());
        }
        String message = "Waiting for BackupRepo %s to be Ready. %s".formatted(Meta.name(repo), why);
        return waitFor(Reason.RepositoryNotReady, message.strip());
    }

    /**
     * Returns a status for the BackupRepo that names its claim or Secret. That name derives from the BackupRepo's name
     * and not from its UID, so that a BackupRepo that is created again finds its files.
     */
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

    /**
     * Builds the repository's claim for a namespace. The claim has no owner, because deleting a BackupRepo must not
     * delete the backups.
     */
    public static PersistentVolumeClaim claim(BackupRepo repo, String namespace) {
        Map<String, String> config = repo.getSpec().config();
        String accessMode = config.getOrDefault("accessMode", "");
        return new PersistentVolumeClaimBuilder()
                .withNewMetadata()
                .withName(repo.accessName())
                .withNamespace(namespace)
                .addToLabels(Labels.BACKUP_REPO, Names.fit(Meta.name(repo)))
                .endMetadata()
                .withNewSpec()
                .withAccessModes(accessMode.isEmpty() ? "ReadWriteOnce" : accessMode)
                .withStorageClassName(config.get("storageClassName"))
                .withNewResources()
                .addToRequests("storage", repo.getSpec().volumeCapacity())
                .endResources()
                .endSpec()
                .build();
    }

    /** Builds the Secret that holds the repository's datasafed configuration in a namespace. */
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
                .addToData("datasafed.conf", Base64.getEncoder().encodeToString(DatasafedConfig.bytesOf(configuration)))
                .build();
    }
}
