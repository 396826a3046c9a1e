package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.Providers;
import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.dp.backup.plan.internal.StorageLocation;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Gives a namespace its way into a repository that we run. For a Restore, call it only after consent. */
public final class RepoCopies {
    private RepoCopies() {}

    static Uni<Verdict<String>> configuration(Pass pass, BackupRepo repo) {
        SecretReference credential = repo.getSpec().credential();
        return (credential == null
                        ? just(Optional.<Secret>empty())
                        : pass.fresh(
                                Kind.SECRET,
                                new ObjectKey(
                                        requireNonNullElse(credential.getNamespace(), ""),
                                        requireNonNullElse(credential.getName(), ""))))
                .map(secret -> Providers.configuration(repo.getSpec(), secret));
    }

    /** Where the repository leads now. Empty if its settings cannot be read. */
    static Uni<Optional<String>> location(Pass pass, BackupRepo repo) {
        return configuration(pass, repo)
                .map(verdict -> verdict instanceof Verdict.Go<String> text
                        ? Optional.of(StorageLocation.of(repo, text.value()))
                        : Optional.empty());
    }

    /** The refusal to read a Backup of ours through a repository that has been pointed elsewhere. */
    @CheckReturnValue
    public static Uni<Optional<Problem>> movedFrom(Pass pass, BackupRepo repo, Backup backup) {
        return Meta.annotation(backup, Labels.STORED_AT).isEmpty()
                ? just(Optional.empty())
                : configuration(pass, repo)
                        .map(verdict -> verdict instanceof Verdict.Go<String> text
                                ? StorageLocation.moved(backup, repo, text.value())
                                : Optional.empty());
    }

    /** As {@link #ensure(Pass, BackupRepo)}, but it refuses a repository that no longer leads to the Backup's files. */
    static Uni<Verdict<BackupRepo>> ensureFor(Pass pass, BackupRepo repo, Backup backup) {
        return ensure(pass, repo, configuration -> StorageLocation.moved(backup, repo, configuration));
    }

    /** Creates the claim or the Secret, and brings a Secret up to date. */
    @CheckReturnValue
    public static Uni<Verdict<BackupRepo>> ensure(Pass pass, BackupRepo repo) {
        return ensure(pass, repo, configuration -> Optional.empty());
    }

    private static Uni<Verdict<BackupRepo>> ensure(
            Pass pass, BackupRepo repo, Function<String, Optional<Problem>> objection) {
        // A claim needs no configuration.
        return (repo.mounted() ? just(go("")) : configuration(pass, repo))
                .map(verdict -> verdict.check(objection))
                .chain(ifGo(text -> repo.mounted() ? ensureClaim(pass, repo) : ensureSecret(pass, repo, text)));
    }

    private static Uni<Verdict<BackupRepo>> ensureClaim(Pass pass, BackupRepo repo) {
        return pass.api()
                .get(Kind.CLAIM, new ObjectKey(pass.namespace(), repo.accessName()))
                .chain(found -> found.isPresent()
                        ? just(go(found.get()))
                        : Children.ensure(
                                pass,
                                Kind.CLAIM,
                                Repositories.claim(repo, pass.namespace()),
                                existing -> true,
                                Reason.NameTaken))
                .map(verdict -> verdict.map(claim -> repo));
    }

    private static Uni<Verdict<BackupRepo>> ensureSecret(Pass pass, BackupRepo repo, String configuration) {
        Secret wanted = Repositories.toolConfig(repo, pass.namespace(), configuration);
        return pass.api()
                .get(Kind.SECRET, new ObjectKey(pass.namespace(), repo.accessName()))
                .chain(found -> {
                    if (found.isEmpty()) {
                        return pass.api().create(Kind.SECRET, wanted).replaceWith(go(repo));
                    }
                    Secret copy = found.orElseThrow();
                    if (!Meta.hasLabel(copy, Labels.BACKUP_REPO, Names.fit(Meta.name(repo)))) {
                        return just(Children.taken(Kind.SECRET, copy, Reason.NameTaken)
                                .map(unused -> repo));
                    }
                    return copy.getData().equals(wanted.getData()) && Meta.controlledBy(copy, Meta.uid(repo))
                            ? just(go(repo))
                            : pass.api()
                                    .patch(
                                            Kind.SECRET,
                                            copy,
                                            Map.of(
                                                    "data",
                                                    wanted.getData(),
                                                    "metadata",
                                                    Map.of(
                                                            "ownerReferences",
                                                            wanted.getMetadata().getOwnerReferences())))
                                    .replaceWith(go(repo));
                });
    }
}
