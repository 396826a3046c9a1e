package dev.rekindle.dp.backup.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.Providers;
import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.dp.backup.plan.internal.RepositoryPermissions;
import dev.rekindle.dp.backup.plan.internal.StorageLocation;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.Optional;

/**
 * Gives the pass's namespace its access to a repository that {@code --standalone} runs: a claim to mount, or a Secret
 * with datasafed's configuration. For a Restore, call it only after consent.
 */
public record RepositoryCopies(Pass pass, BackupRepo repo) {
    /** Gives datasafed's configuration, which holds the repository's credentials. */
    Step<String> configuration() {
        return Step.from(readCredential()).decide(secret -> Providers.configuration(repo.getSpec(), secret));
    }

    private Uni<Optional<Secret>> readCredential() {
        SecretReference credential = repo.getSpec().credential();
        if (credential == null) {
            return Reads.nothing();
        }
        return pass.fresh(
                Kind.SECRET,
                new ObjectKey(
                        requireNonNullElse(credential.getNamespace(), ""),
                        requireNonNullElse(credential.getName(), "")));
    }

    /** Says where the repository leads now. The result is empty if its settings cannot be read. */
    Uni<Optional<String>> location() {
        return configuration()
                .map(text -> Optional.of(StorageLocation.of(repo, text)))
                .orElse(unreadable -> Optional.empty());
    }

    /** Objects if the repository has been pointed elsewhere since the Backup was stored. */
    @CheckReturnValue
    public Uni<Optional<Problem>> movedFrom(Backup backup) {
        if (Meta.annotation(backup, Labels.STORED_AT).isEmpty()) {
            return Reads.nothing();
        }
        return configuration()
                .map(text -> StorageLocation.moved(backup, repo, text))
                .orElse(unreadable -> Optional.empty());
    }

    /** Creates the claim or the Secret, and brings a Secret up to date. */
    @CheckReturnValue
    public Step<BackupRepo> ensure() {
        return neededConfiguration().then(this::ensureCopy);
    }

    /** Like {@link #ensure()}, but refuses a repository that no longer leads to the Backup's files. */
    Step<BackupRepo> ensureFor(Backup backup) {
        return neededConfiguration()
                .refuseIf(text -> StorageLocation.moved(backup, repo, text))
                .then(this::ensureCopy);
    }

    /** A repository that is mounted needs no configuration. */
    private Step<String> neededConfiguration() {
        return repo.mounted() ? Step.go("") : configuration();
    }

    private Step<BackupRepo> ensureCopy(String configuration) {
        return (repo.mounted() ? ensureClaim() : ensureSecret(configuration)).replaceWith(repo);
    }

    private <T extends HasMetadata> Step<Optional<T>> readCopy(Kind<T> kind) {
        return Step.from(pass.api().get(kind, new ObjectKey(pass.namespace(), repo.accessName())));
    }

    private Step<PersistentVolumeClaim> ensureClaim() {
        return readCopy(Kind.CLAIM).then(found -> found.map(Step::go).orElseGet(this::createClaim));
    }

    private Step<PersistentVolumeClaim> createClaim() {
        PersistentVolumeClaim claim = Repositories.claim(repo, pass.namespace())
                .edit()
                .editMetadata()
                .addToAnnotations(Labels.NON_ROOT, RepositoryPermissions.ofNewClaim(repo))
                .endMetadata()
                .build();
        return Step.of(Children.ensure(pass, Kind.CLAIM, claim, existing -> true, Reason.NameTaken));
    }

    private Step<Secret> ensureSecret(String configuration) {
        Secret wanted = Repositories.toolConfig(repo, pass.namespace(), configuration);
        return readCopy(Kind.SECRET)
                .then(found -> found.isPresent()
                        ? update(found.get(), wanted)
                        : Step.from(pass.api().create(Kind.SECRET, wanted)));
    }

    private Step<Secret> update(Secret copy, Secret wanted) {
        if (!Meta.hasLabel(copy, Labels.BACKUP_REPO, Names.fit(Meta.name(repo)))) {
            return Step.of(Children.taken(Kind.SECRET, copy, Reason.NameTaken));
        }
        if (copy.getData().equals(wanted.getData()) && Meta.controlledBy(copy, Meta.uid(repo))) {
            return Step.go(copy);
        }
        Map<String, ?> metadata = Map.of("ownerReferences", wanted.getMetadata().getOwnerReferences());
        return Step.from(pass.api().patch(Kind.SECRET, copy, Map.of("data", wanted.getData(), "metadata", metadata)));
    }
}
