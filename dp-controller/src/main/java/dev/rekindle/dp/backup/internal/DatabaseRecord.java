package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.dp.backup.plan.internal.DatabaseTraits;
import dev.rekindle.dp.backup.plan.internal.RepositoryPermissions;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.RunAs;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Writes a Backup's {@link DatabaseTraits} into its annotations, once. A Backup of an earlier release gets them too. */
record DatabaseRecord(Pass pass, Backup backup) {
    static boolean isMissing(Backup backup) {
        return Records.hasFinalizer(backup)
                && backup.status().backupRepoName() != null
                && Meta.annotation(backup, Labels.RUN_AS).isEmpty();
    }

    /** Gives whether the Backup was changed. It stays as it is while its repository or all of its Pods are gone. */
    Uni<Boolean> ensure() {
        if (!isMissing(backup)) {
            return just(false);
        }
        return Reads.allFound(podNames(), name -> pass.fresh(Kind.POD, name))
                .chain(pods -> pods.isEmpty() ? Reads.<DatabaseTraits>nothing() : traitsOf(pods))
                .call(traits -> traits.isPresent() ? annotate(traits.get()) : done())
                .map(Optional::isPresent);
    }

    private List<String> podNames() {
        return backup.status().allTargets().stream()
                .flatMap(target -> target.selectedTargetPods().stream())
                .distinct()
                .toList();
    }

    private Uni<Optional<DatabaseTraits>> traitsOf(List<Pod> pods) {
        DatabaseTraits traits = DatabaseTraits.of(pods);
        if (traits.user().isRoot()) {
            return just(Optional.of(traits));
        }
        return pass.fresh(Kind.BACKUP_REPO, requireNonNull(backup.status().backupRepoName()))
                .chain(Reads.ifFound(repo ->
                        needsRoot(repo).map(root -> Optional.of(root ? traits.withUser(RunAs.ROOT) : traits))));
    }

    private Uni<Boolean> needsRoot(BackupRepo repo) {
        return repo.mounted()
                ? pass.api()
                        .get(Kind.CLAIM, new ObjectKey(pass.namespace(), repo.accessName()))
                        .chain(claim -> needsRoot(repo, claim))
                : just(false);
    }

    private Uni<Boolean> needsRoot(BackupRepo repo, Optional<PersistentVolumeClaim> claim) {
        Uni<Optional<PersistentVolume>> volume = just(claim.map(
                        found -> found.getSpec().getVolumeName()))
                .chain(Reads.ifFound(name -> pass.api().get(Kind.VOLUME, ObjectKey.clusterScoped(name))));
        return Reads.both(
                volume,
                pass.fresh(Kind.ACTION_SET, Library.actionSetName(backup).orElse("")),
                (bound, actionSet) -> RepositoryPermissions.needRoot(
                        repo, claim, bound, actionSet.map(RunAs::needsRoot).orElse(true)));
    }

    private Uni<Backup> annotate(DatabaseTraits traits) {
        return pass.api().patch(Kind.BACKUP, backup, Map.of("metadata", Map.of("annotations", traits.asAnnotations())));
    }
}
