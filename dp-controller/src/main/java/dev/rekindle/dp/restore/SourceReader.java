package dev.rekindle.dp.restore;

import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.bus.ClusterQuestion;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.ReferenceGrant;
import dev.rekindle.dp.plan.ClusterBackups;
import dev.rekindle.dp.plan.Consent;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.UndecodableException;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/** Reads Backups for the pass's namespace, consent first. */
public record SourceReader(Pass pass) {

    Uni<Verdict<Backup>> consented(ObjectKey key) {
        String asker = pass.namespace();
        boolean local = key.namespace().equals(asker);
        Uni<List<ReferenceGrant>> grants = local || !Names.isValid(key.namespace())
                ? just(List.of())
                : pass.freshList(Kind.REFERENCE_GRANT, Query.in(key.namespace()))
                        .map(all -> all.stream()
                                .filter(grant -> !Meta.terminating(grant))
                                .map(ReferenceGrant::of)
                                .toList());
        return grants.chain(found -> pass.fresh(Kind.BACKUP, key)
                // Even that a Backup cannot be read would tell a stranger that it exists.
                .onFailure(failure ->
                        failure instanceof UndecodableException && !local && !Consent.granted(found, key, asker))
                .recoverWithItem(Optional.empty())
                .map(backup -> Consent.toUse(key, backup, found, asker)));
    }

    /** The Backup alone if it stands alone; else all of its namespace. */
    Uni<Library> libraryFor(Backup backup) {
        String namespace = backup.getMetadata().getNamespace();
        return library(namespace, List.of(backup))
                .chain(own -> own.source(backup) instanceof Verdict.Go<Source> source
                                && source.value().type() != BackupType.Full
                                && source.value().type() != BackupType.Selective
                        ? pass.freshList(Kind.BACKUP, Query.in(namespace)).chain(all -> library(namespace, all))
                        : just(own));
    }

    public Uni<Verdict<BackupContents>> describe(ObjectKey key) {
        return consented(key)
                .chain(ifGo(backup -> library(key.namespace(), List.of(backup))
                        .map(library -> library.source(backup)
                                .map(source -> new BackupContents(
                                        Meta.uid(backup),
                                        source.method().volumeNames(),
                                        !source.postReady().isEmpty())))));
    }

    public Uni<Verdict<ClusterBackup>> describeCluster(ClusterQuestion question) {
        return consented(question.backup())
                .chain(ifGo(backup ->
                        libraryFor(backup).map(library -> ClusterBackups.describe(backup, question.time(), library))));
    }

    private Uni<Library> library(String namespace, List<Backup> backups) {
        return Async.found(
                        backups.stream().flatMap(backup -> Library.actionSetName(backup).stream()),
                        name -> pass.fresh(Kind.ACTION_SET, name))
                .map(actionSets -> Library.of(namespace, backups, actionSets.values()));
    }
}
