package dev.rekindle.dp.restore.internal;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.backup.internal.RepositoryCopies;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.UndecodableException;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Meta;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Finds out whether a Restore that has a plan could be run again from the same Backups, now and for some time. If it
 * could not, its claims may be the only copy of the data.
 */
record SourceRemains(Pass pass, Restore restore) {
    Uni<Boolean> check() {
        RestorePlan plan = requireNonNull(restore.status().plan());
        return Reads.allFound(plan.backups(), pin -> readLasting(plan.sourceNamespace(), pin))
                .map(chain -> chain.size() == plan.backups().size() && !logIsPruned(chain));
    }

    private Uni<Optional<Backup>> readLasting(String namespace, RestorePlan.PinnedBackup pin) {
        return pass.api()
                .get(Kind.BACKUP, new ObjectKey(namespace, pin.name()))
                .onFailure(UndecodableException.class)
                .recoverWithItem(Optional.empty())
                .map(found -> found.filter(backup -> DriftChecks.isPinned(backup, pin) && willStay(backup)))
                .chain(Reads.ifFound(this::ifStillStored));
    }

    private boolean willStay(Backup backup) {
        return !Meta.terminating(backup)
                && !backup.inPhase(Backup.FAILED)
                && requireNonNullElse(backup.status().expiration(), Instant.MAX).isAfter(pass.now());
    }

    /** The result is empty if the Backup's repository is gone, or has been pointed elsewhere. */
    private Uni<Optional<Backup>> ifStillStored(Backup backup) {
        String repository = requireNonNullElse(backup.status().backupRepoName(), "");
        if (repository.isEmpty()) {
            return just(Optional.of(backup));
        }
        return pass.fresh(Kind.BACKUP_REPO, repository)
                .chain(Reads.ifFound(repo -> new RepositoryCopies(pass, repo)
                        .movedFrom(backup)
                        .map(moved -> Optional.of(backup).filter(stored -> moved.isEmpty()))));
    }

    /** Whether the chain ends in a log that no longer reaches back to its base. */
    private boolean logIsPruned(List<Backup> chain) {
        Optional<Instant> time = RestoreTime.of(restore);
        if (time.isEmpty()) {
            return false;
        }
        Optional<Backup> base = chain.size() > 1 ? Optional.of(chain.get(chain.size() - 2)) : Optional.empty();
        return chain.get(chain.size() - 1)
                .start()
                .filter(BackupCatalog.logNeededFrom(base, time.get())::isBefore)
                .isPresent();
    }
}
