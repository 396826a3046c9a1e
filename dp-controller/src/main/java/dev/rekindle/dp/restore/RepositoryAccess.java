package dev.rekindle.dp.restore;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.EncryptionConfig;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.backup.RepoCopies;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.SecretKeySelector;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes sure that a Job in the Restore's namespace can read a Backup's files. Call it only after consent. */
record RepositoryAccess(Pass pass, Restore restore) {
    /** What may differ between two volumes that lead to the same storage. */
    private static final List<String> INCIDENTAL = List.of(
            "claimRef", "capacity", "accessModes", "persistentVolumeReclaimPolicy", "storageClassName", "mountOptions");

    /** The repository; none for a Backup that names none. */
    Uni<Verdict<Optional<BackupRepo>>> to(Backup backup) {
        String name = requireNonNullElse(backup.status().backupRepoName(), "");
        if (name.isEmpty()) {
            return just(go(Optional.empty()));
        }
        return passPhrase(backup)
                .chain(ifGo(present -> pass.fresh(Kind.BACKUP_REPO, name).map(found -> ready(name, found, backup))))
                .chain(ifGo(repo -> RepoCopies.movedFrom(pass, repo, backup).map(moved -> Verdict.unless(moved, repo))))
                .chain(ifGo(repo -> reach(repo, backup)))
                .map(verdict -> verdict.map(Optional::of));
    }

    private boolean local() {
        return restore.namespace().equals(restore.getSpec().backup().namespace());
    }

    private Uni<Verdict<Backup>> passPhrase(Backup backup) {
        EncryptionConfig encryption = backup.status().encryptionConfig();
        if (encryption == null) {
            return just(go(backup));
        }
        SecretKeySelector key = encryption.passPhraseSecretKeyRef();
        String message =
                "Backup %s is encrypted, and namespace %s has no Secret %s with key %s. Create it with the Backup's pass phrase; it is never copied."
                        .formatted(backup.name(), restore.namespace(), key.getName(), key.getKey());
        return pass.fresh(Kind.SECRET, requireNonNullElse(key.getName(), "")).map(secret -> {
            if (secret.filter(found -> found.getData().containsKey(key.getKey()))
                    .isPresent()) {
                return go(backup);
            }
            return local() ? waitFor(Reason.SecretMissing, message) : refuse(Reason.SecretMissing, message);
        });
    }

    private static Verdict<BackupRepo> ready(String name, Optional<BackupRepo> found, Backup backup) {
        if (found.isEmpty()) {
            return refuse(
                    Reason.RepositoryNotFound,
                    "Backup %s is stored in BackupRepo %s, which does not exist. Create it over the same storage, then create the request again."
                            .formatted(backup.name(), name));
        }
        BackupRepo repo = found.get();
        if (BackupRepo.READY.equals(repo.status().phase()) && !repo.accessName().isEmpty()) {
            return go(repo);
        }
        // One that is being deleted is not checked again, and waits for its Backups, which wait for this Restore.
        return Meta.terminating(repo)
                ? refuse(
                        Reason.RepositoryNotFound,
                        "Backup %s is stored in BackupRepo %s, which is not Ready and is being deleted. Create it anew over the same storage, then create the request again."
                                .formatted(backup.name(), name))
                : waitFor(
                        Reason.RepositoryNotReady,
                        "Waiting for BackupRepo %s to be Ready; it is %s. Its conditions say why."
                                .formatted(
                                        name, requireNonNullElse(repo.status().phase(), "new")));
    }

    /** The kubelet gives a running Job the repository's new settings, so its script may have read another bucket. */
    Uni<Optional<Problem>> moved(PlanStep step) {
        return pass.confirmed(Kind.BACKUP, restore.getSpec().backup().key().sibling(step.backupName()), any -> true)
                .chain(found -> found.filter(backup ->
                                Meta.annotation(backup, Labels.STORED_AT).isPresent())
                        .map(backup -> pass.fresh(Kind.BACKUP_REPO, requireNonNull(step.repoName()))
                                .chain(repo -> repo.map(live -> RepoCopies.movedFrom(pass, live, backup))
                                        .orElseGet(() -> just(Optional.empty()))))
                        .orElseGet(() -> just(Optional.empty())));
    }

    /** A Job that reads through a second volume does not hold the first, whose provisioner may wipe the files. */
    Uni<Optional<Problem>> sourceVolumeLost(String repoName) {
        if (local() || repoName.isEmpty()) {
            return just(Optional.empty());
        }
        return pass.fresh(Kind.BACKUP_REPO, repoName)
                .chain(found -> found.filter(RepositoryAccess::volumePerNamespace)
                        .map(repo -> lost(sourceClaim(repo)))
                        .orElseGet(() -> just(Optional.empty())));
    }

    private Uni<Optional<Problem>> lost(ObjectKey claim) {
        return pass.fresh(Kind.CLAIM, claim)
                .map(found ->
                        found.filter(present -> !Meta.terminating(present)).isPresent()
                                ? Optional.empty()
                                : Optional.of(Reason.BackupChanged.because(
                                        "Claim %s holds the Backup's files, and was deleted during the restore, so they may have gone while they were read. Bind a claim of that name to the same storage, then create the request again."
                                                .formatted(claim))));
    }

    private ObjectKey sourceClaim(BackupRepo repo) {
        return new ObjectKey(restore.getSpec().backup().namespace(), repo.accessName());
    }

    private static boolean volumePerNamespace(BackupRepo repo) {
        return BackupRepo.CLAIM_PROVIDER.equals(repo.getSpec().storageProviderRef());
    }

    private Uni<Verdict<BackupRepo>> reach(BackupRepo repo, Backup backup) {
        boolean volumePerNamespace = volumePerNamespace(repo);
        if (volumePerNamespace && !local()) {
            return sameStorage(repo);
        }
        if (!repo.mounted()
                && Records.hasFinalizer(repo)
                && !repo.hasFinalizer("dataprotection.kubeblocks.io/finalizer")) {
            // A repository that --standalone runs, and that KubeBlocks has not taken over.
            // In a dry run no write goes through, and the real run makes it.
            return RepoCopies.ensure(pass, repo)
                    .onFailure(ApiException.withCode(404))
                    .recoverWithItem(go(repo));
        }
        Kind<? extends HasMetadata> kind = repo.mounted() ? Kind.CLAIM : Kind.SECRET;
        Verdict<BackupRepo> missing = waitFor(
                Reason.RepositoryNotReady,
                "Waiting for %s %s, through which namespace %s reads BackupRepo %s. %s"
                        .formatted(
                                kind.name(),
                                repo.accessName(),
                                restore.namespace(),
                                Meta.name(repo),
                                volumePerNamespace
                                        ? "It held the Backup's files: bind a claim of that name to the same volume."
                                        : "KubeBlocks' data-protection controller creates it; check that it is running."));
        return pass.fresh(kind, repo.accessName()).chain(access -> {
            if (access.filter(found -> !Meta.terminating(found)).isPresent()) {
                return just(go(repo));
            }
            // A new volume of such a repository would be empty, so there is nothing to ask KubeBlocks for.
            return volumePerNamespace
                    ? just(missing)
                    : askKubeBlocks(backup).map(asked -> asked.then(parked -> missing));
        });
    }

    private Uni<Verdict<BackupRepo>> sameStorage(BackupRepo repo) {
        String source = restore.getSpec().backup().namespace();
        return Uni.combine()
                .all()
                .unis(storage(sourceClaim(repo)), storage(new ObjectKey(restore.namespace(), repo.accessName())))
                .with((theirs, ours) -> theirs.isPresent() && theirs.equals(ours)
                        ? go(repo)
                        : refuse(
                                Reason.CrossNamespaceUnsupported,
                                "BackupRepo %s gives each namespace a volume of its own, and the Backup's files are in that of %s. Restore there, use object storage, or bind claim %s in %s to a volume over the same storage."
                                        .formatted(Meta.name(repo), source, repo.accessName(), restore.namespace())));
    }

    private Uni<Optional<JsonNode>> storage(ObjectKey claim) {
        return pass.fresh(Kind.CLAIM, claim)
                .chain(found -> pass.api()
                        .get(
                                Kind.VOLUME,
                                ObjectKey.clusterScoped(found.filter(bound -> !Meta.terminating(bound))
                                        .map(bound -> bound.getSpec().getVolumeName())
                                        .orElse(""))))
                .map(volume -> volume.map(found ->
                        Json.MAPPER.<ObjectNode>valueToTree(found.getSpec()).remove(INCIDENTAL)));
    }

    /** KubeBlocks prepares a namespace for a Restore of its own. One with a dataSourceRef it then parks, and runs no Job. */
    private Uni<Verdict<Boolean>> askKubeBlocks(Backup backup) {
        GenericKubernetesResource parked = new GenericKubernetesResourceBuilder()
                .withApiVersion(Kind.KUBEBLOCKS_RESTORE.apiVersion())
                .withKind(Kind.KUBEBLOCKS_RESTORE.name())
                .withMetadata(Meta.childOf(
                        restore,
                        Names.fit("rekindle-access-" + Names.uid8(restore) + "-" + backup.name()),
                        Map.of(Labels.RESTORE_UID, restore.uid())))
                .addToAdditionalProperties(
                        "spec",
                        Map.of(
                                "backup",
                                        Map.of(
                                                "name",
                                                backup.name(),
                                                "namespace",
                                                backup.getMetadata().getNamespace()),
                                "prepareDataConfig",
                                        Map.of(
                                                "volumeClaimRestorePolicy",
                                                "Parallel",
                                                "dataSourceRef",
                                                Map.of("volumeSource", "unused", "mountPath", "/unused"))))
                .build();
        return Children.ensure(pass, Kind.KUBEBLOCKS_RESTORE, parked)
                .map(verdict -> verdict.map(created -> true))
                .onFailure(ApiException.withCode(404))
                .recoverWithItem(go(false));
    }
}
