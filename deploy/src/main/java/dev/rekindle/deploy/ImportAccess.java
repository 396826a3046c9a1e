package dev.rekindle.deploy;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.internal.RepositoryCopies;
import dev.rekindle.dp.importing.internal.ImportSettings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gives the namespace of an import its access to the repository, which a new cluster does not have yet. */
record ImportAccess(ImportSession session) {

    BackupRepo toRepository(String name) {
        BackupRepo repo = session.until(() -> ready(name));
        if (hasAccess(repo)) {
            return repo;
        }
        if (repo.getSpec().storageProviderRef().equals(BackupRepo.CLAIM_PROVIDER)) {
            throw new StartException(
                    "BackupRepo %s keeps each namespace's files on a claim of its own, and namespace %s has no claim %s. Bind a claim of that name to the old volume."
                            .formatted(name, session.namespace(), repo.accessName()));
        }
        if (repo.hasFinalizer("dataprotection.kubeblocks.io/finalizer") || !repo.hasFinalizer(Labels.FINALIZER)) {
            askKubeBlocks(repo);
        } else {
            session.until(() -> session.connection()
                    .await(() ->
                            new RepositoryCopies(session.pass(), repo).ensure().verdict()));
        }
        return repo;
    }

    private Verdict<BackupRepo> ready(String name) {
        Optional<BackupRepo> found = session.get(Kind.BACKUP_REPO, name);
        if (found.isEmpty()) {
            return refuse(
                    Reason.RepositoryNotFound,
                    "BackupRepo %s does not exist. Create it over the storage that holds the Backups.".formatted(name));
        }
        String phase = requireNonNullElse(found.get().status().phase(), "new");
        if (phase.equals(BackupRepo.READY) && !found.get().accessName().isEmpty()) {
            return go(found.get());
        }
        String message = "BackupRepo %s is %s, not Ready. Its conditions say why.".formatted(name, phase);
        return phase.equals("Failed")
                ? refuse(Reason.RepositoryNotReady, message)
                : waitFor(Reason.RepositoryNotReady, message);
    }

    private boolean hasAccess(BackupRepo repo) {
        return repo.mounted()
                ? session.get(Kind.CLAIM, repo.accessName()).isPresent()
                : session.get(Kind.SECRET, repo.accessName()).isPresent();
    }

    /** KubeBlocks prepares a namespace for any Backup with these labels. It takes no Backup that has the annotation. */
    private void askKubeBlocks(BackupRepo repo) {
        Backup placeholder = new Backup();
        placeholder.setMetadata(new ObjectMetaBuilder()
                .withNamespace(session.namespace())
                .withName("rekindle-import-" + ImportSession.uniqueSuffix())
                .withLabels(Map.of(Labels.BACKUP_REPO, Meta.name(repo), ImportSettings.AWAITS_ACCESS, "true"))
                .withAnnotations(Map.of(Labels.SKIP_RECONCILIATION, "true"))
                .build());
        placeholder.setSpec(new Backup.Spec("rekindle-import", "none", null, List.of(), "Retain", null));
        Backup created = session.connection().await(() -> session.api().create(Kind.BACKUP, placeholder));
        try {
            session.until(() -> hasAccess(repo)
                    ? go(repo)
                    : Verdict.<BackupRepo>waitFor(
                            Reason.RepositoryNotReady,
                            "Waiting for KubeBlocks to give namespace %s access to BackupRepo %s. Check that its data-protection controller is running."
                                    .formatted(session.namespace(), Meta.name(repo))));
        } finally {
            session.connection().await(() -> session.api().delete(Kind.BACKUP, created));
        }
    }
}
