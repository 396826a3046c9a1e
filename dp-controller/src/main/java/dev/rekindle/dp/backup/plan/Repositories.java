package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** BackupRepos that keep their files on one claim in each namespace. */
public final class Repositories {
    private static final String DEFAULT = "dataprotection.kubeblocks.io/is-default-repo";
    private static final String CONDITION = "ParametersChecked";
    private static final Set<String> SETTINGS = Set.of("storageClassName", "accessMode");

    private Repositories() {}

    public static BackupRepo.State state(BackupRepo repo, Instant now) {
        Conditions conditions = new Conditions(repo.status().conditions(), repo, now);
        Optional<Problem> objection = objection(repo.getSpec());
        // Not after the repository's UID: one that is created again must find its files.
        String claim = requireNonNullElse(repo.status().backupPVCName(), Names.fit("pvc-" + Meta.name(repo)));
        return new BackupRepo.State(
                objection.isEmpty() ? BackupRepo.READY : "Failed",
                claim,
                repo.status().toolConfigSecretName(),
                repo.getMetadata().getGeneration(),
                objection
                        .map(problem -> conditions.blocked(CONDITION, problem))
                        .orElseGet(() -> conditions.met(
                                CONDITION, CONDITION, "Each namespace gets claim " + claim + " with its first Backup."))
                        .list());
    }

    private static Optional<Problem> objection(BackupRepo.Spec spec) {
        if (!BackupRepo.CLAIM_PROVIDER.equals(spec.storageProviderRef())
                || "Tool".equals(spec.accessMethod())
                || spec.credential() != null) {
            return Optional.of(
                    Reason.UnsupportedField.because(
                            "Without KubeBlocks, a BackupRepo must have storageProviderRef pvc, accessMethod Mount and no credential. Create one like that."));
        }
        if (spec.volumeCapacity() == null) {
            return Optional.of(Reason.InvalidSpec.because(
                    "spec.volumeCapacity is missing. Set it to the size of the claim, such as 100Gi."));
        }
        return spec.config().keySet().stream()
                .filter(key -> !SETTINGS.contains(key))
                .sorted()
                .findFirst()
                .map(key -> Reason.UnsupportedField.because(
                        "spec.config has the key %s. Only storageClassName and accessMode are known.".formatted(key)));
    }

    /** By the Backup's label, else by its policy, else the one default. */
    public static Verdict<BackupRepo> choose(Backup backup, BackupPolicy policy, List<BackupRepo> repos) {
        Optional<String> named = Meta.label(backup, Labels.BACKUP_REPO)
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
        return BackupRepo.READY.equals(repo.status().phase())
                ? go(repo)
                : waitFor(
                        Reason.RepositoryNotReady,
                        "Waiting for BackupRepo %s to be Ready. Its conditions say why it is not."
                                .formatted(Meta.name(repo)));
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
}
