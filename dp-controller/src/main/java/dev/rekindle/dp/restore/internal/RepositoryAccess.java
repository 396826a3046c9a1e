package dev.rekindle.dp.restore.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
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
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.backup.internal.RepositoryCopies;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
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
    /** The fields that may differ between two PersistentVolumes that lead to the same storage. */
    private static final List<String> INCIDENTAL = List.of(
            "claimRef", "capacity", "accessModes", "persistentVolumeReclaimPolicy", "storageClassName", "mountOptions");

    private static final String KUBEBLOCKS_FINALIZER = "dataprotection.kubeblocks.io/finalizer";

    /**
     * Goes ahead with the Backup's repository once the namespace can read it. The value is empty for a Backup that
     * names no repository.
     */
    Step<Optional<BackupRepo>> ensure(Backup backup) {
        String name = requireNonNullElse(backup.status().backupRepoName(), "");
        if (name.isEmpty()) {
            return Step.go(Optional.empty());
        }
        return passPhraseExists(backup)
                .thenAwait(exists -> pass.fresh(Kind.BACKUP_REPO, name))
                .decide(found -> ready(name, found, backup))
                .check(repo -> Step.unless(new RepositoryCopies(pass, repo).movedFrom(backup)))
                .check(repo -> reachable(repo, backup))
                .map(Optional::of);
    }

    private String sourceNamespace() {
        return restore.getSpec().backup().namespace();
    }

    private boolean sameNamespace() {
        return restore.namespace().equals(sourceNamespace());
    }

    private Step<?> passPhraseExists(Backup backup) {
        EncryptionConfig encryption = backup.status().encryptionConfig();
        if (encryption == null) {
            return Step.proceed();
        }
        SecretKeySelector key = encryption.passPhraseSecretKeyRef();
        Problem missing = Reason.SecretMissing.because(
                "Backup %s is encrypted, and namespace %s has no Secret %s with key %s. Create it with the Backup's pass phrase; it is never copied."
                        .formatted(backup.name(), restore.namespace(), key.getName(), key.getKey()));
        Step<Backup> withoutIt = sameNamespace() ? Step.waitFor(missing) : Step.refuse(missing);
        return Step.from(pass.fresh(Kind.SECRET, requireNonNullElse(key.getName(), "")))
                .map(secret -> secret.filter(found -> found.getData().containsKey(key.getKey())))
                .then(secret -> secret.isPresent() ? Step.go(backup) : withoutIt);
    }

    static Verdict<BackupRepo> ready(String name, Optional<BackupRepo> found, Backup backup) {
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
        // A repository that is being deleted is never checked again. It waits for its Backups, which wait for this
        // Restore.
        if (Meta.terminating(repo)) {
            return refuse(
                    Reason.RepositoryNotFound,
                    "Backup %s is stored in BackupRepo %s, which is not Ready and is being deleted. Create it anew over the same storage, then create the request again."
                            .formatted(backup.name(), name));
        }
        return waitFor(
                Reason.RepositoryNotReady,
                "Waiting for BackupRepo %s to be Ready; it is %s. Its conditions say why."
                        .formatted(name, requireNonNullElse(repo.status().phase(), "new")));
    }

    private Step<?> reachable(BackupRepo repo, Backup backup) {
        if (hasVolumePerNamespace(repo) && !sameNamespace()) {
            return bothClaimsLeadToTheSameStorage(repo);
        }
        if (!repo.mounted() && isRunByRekindle(repo)) {
            // A dry run answers every write with 404. The real run will make the copy.
            return new RepositoryCopies(pass, repo).ensure().onFailure(ApiException.withCode(404), dryRun -> go(repo));
        }
        return Step.from(pass.fresh(accessKind(repo), repo.accessName()))
                .then(access -> access.filter(found -> !Meta.terminating(found)).isPresent()
                        ? Step.go(repo)
                        : awaitAccess(repo, backup));
    }

    /** Whether {@code --standalone} runs the repository, and KubeBlocks has not taken it over. */
    private static boolean isRunByRekindle(BackupRepo repo) {
        return Records.hasFinalizer(repo) && !repo.hasFinalizer(KUBEBLOCKS_FINALIZER);
    }

    private static boolean hasVolumePerNamespace(BackupRepo repo) {
        return BackupRepo.CLAIM_PROVIDER.equals(repo.getSpec().storageProviderRef());
    }

    private static Kind<? extends HasMetadata> accessKind(BackupRepo repo) {
        return repo.mounted() ? Kind.CLAIM : Kind.SECRET;
    }

    /**
     * A new volume of a repository with a volume for each namespace would be empty, so KubeBlocks is not asked for one.
     */
    private Step<BackupRepo> awaitAccess(BackupRepo repo, Backup backup) {
        String missing = "Waiting for %s %s, through which namespace %s reads BackupRepo %s. "
                .formatted(accessKind(repo).name(), repo.accessName(), restore.namespace(), Meta.name(repo));
        if (hasVolumePerNamespace(repo)) {
            return Step.waitFor(Reason.RepositoryNotReady.because(
                    missing + "It held the Backup's files: bind a claim of that name to the same volume."));
        }
        Problem blocker = Reason.RepositoryNotReady.because(
                missing + "KubeBlocks' data-protection controller creates it; check that it is running.");
        return askKubeBlocks(backup).then(() -> Step.waitFor(blocker));
    }

    /**
     * KubeBlocks prepares a namespace's access for any Restore of its own. If that Restore has a dataSourceRef,
     * KubeBlocks then parks it and runs no Job.
     */
    private Step<?> askKubeBlocks(Backup backup) {
        String name = Names.fit("rekindle-access-" + Names.uid8(restore) + "-" + backup.name());
        Map<String, ?> source =
                Map.of("name", backup.name(), "namespace", backup.getMetadata().getNamespace());
        Map<String, ?> parking = Map.of(
                "volumeClaimRestorePolicy",
                "Parallel",
                "dataSourceRef",
                Map.of("volumeSource", "unused", "mountPath", "/unused"));
        GenericKubernetesResource parked = new GenericKubernetesResourceBuilder()
                .withApiVersion(Kind.KUBEBLOCKS_RESTORE.apiVersion())
                .withKind(Kind.KUBEBLOCKS_RESTORE.name())
                .withMetadata(Meta.childOf(restore, name, Map.of(Labels.RESTORE_UID, restore.uid())))
                .addToAdditionalProperties("spec", Map.of("backup", source, "prepareDataConfig", parking))
                .build();
        return Step.of(Children.ensure(pass, Kind.KUBEBLOCKS_RESTORE, parked))
                .onFailure(ApiException.withCode(404), notInstalled -> go(parked));
    }

    private Step<?> bothClaimsLeadToTheSameStorage(BackupRepo repo) {
        Problem apart = Reason.CrossNamespaceUnsupported.because(
                "BackupRepo %s gives each namespace a volume of its own, and the Backup's files are in that of %s. Restore there, use object storage, or bind claim %s in %s to a volume over the same storage."
                        .formatted(Meta.name(repo), sourceNamespace(), repo.accessName(), restore.namespace()));
        return Step.unless(Reads.both(
                storageBehind(sourceClaim(repo)),
                storageBehind(new ObjectKey(restore.namespace(), repo.accessName())),
                (source, local) ->
                        source.isPresent() && source.equals(local) ? Optional.<Problem>empty() : Optional.of(apart)));
    }

    private ObjectKey sourceClaim(BackupRepo repo) {
        return new ObjectKey(sourceNamespace(), repo.accessName());
    }

    /** Reads the fields of the claim's PersistentVolume that say where its data lies. */
    private Uni<Optional<JsonNode>> storageBehind(ObjectKey claim) {
        return pass.fresh(Kind.CLAIM, claim)
                .map(found -> found.filter(bound -> !Meta.terminating(bound))
                        .map(bound -> bound.getSpec().getVolumeName())
                        .orElse(""))
                .chain(name -> pass.api().get(Kind.VOLUME, ObjectKey.clusterScoped(name)))
                .map(volume -> volume.map(found ->
                        Json.MAPPER.<ObjectNode>valueToTree(found.getSpec()).remove(INCIDENTAL)));
    }

    /**
     * Finds out whether the repository was pointed elsewhere while a Job ran. The kubelet gives a running Job the new
     * settings, so the Job's script may have read another bucket.
     */
    Uni<Optional<Problem>> moved(String backupName, String repoName) {
        return new Caches(pass)
                .confirmed(Kind.BACKUP, new ObjectKey(sourceNamespace(), backupName), any -> true)
                .map(found -> found.map(Trimmed::keptFields)
                        .filter(backup ->
                                Meta.annotation(backup, Labels.STORED_AT).isPresent()))
                .chain(Reads.ifFound(backup -> moved(backup, repoName)));
    }

    private Uni<Optional<Problem>> moved(Backup backup, String repoName) {
        return pass.fresh(Kind.BACKUP_REPO, repoName)
                .chain(Reads.ifFound(repo -> new RepositoryCopies(pass, repo).movedFrom(backup)));
    }

    /**
     * Finds out whether the source namespace's claim was deleted while a Job ran. A Job that reads through a second
     * volume does not hold the first, whose provisioner may wipe the files.
     */
    Uni<Optional<Problem>> sourceVolumeLost(String repoName) {
        if (sameNamespace() || repoName.isEmpty()) {
            return Reads.nothing();
        }
        return pass.fresh(Kind.BACKUP_REPO, repoName)
                .map(found ->
                        found.filter(RepositoryAccess::hasVolumePerNamespace).map(this::sourceClaim))
                .chain(Reads.ifFound(this::deleted));
    }

    private Uni<Optional<Problem>> deleted(ObjectKey claim) {
        Problem deleted = Reason.BackupChanged.because(
                "Claim %s holds the Backup's files, and was deleted during the restore, so they may have gone while they were read. Bind a claim of that name to the same storage, then create the request again."
                        .formatted(claim));
        return pass.fresh(Kind.CLAIM, claim)
                .map(found ->
                        found.filter(present -> !Meta.terminating(present)).isPresent()
                                ? Optional.empty()
                                : Optional.of(deleted));
    }
}
