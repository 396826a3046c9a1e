package dev.rekindle.dp.restore;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.bus.ClusterQuestion;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.ReferenceGrant;
import dev.rekindle.api.restore.RestorePlan;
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
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Reads Backups for the pass's namespace, consent first. */
public record SourceReader(Pass pass) {

    /** The ReferenceGrants that are in force in a namespace. */
    public Uni<List<ReferenceGrant>> grantsIn(String namespace) {
        return pass.freshList(Kind.REFERENCE_GRANT, Query.in(namespace))
                .map(all -> all.stream()
                        .filter(grant -> !Meta.terminating(grant))
                        .map(ReferenceGrant::of)
                        .toList());
    }

    Uni<Verdict<Backup>> consented(ObjectKey key) {
        Uni<List<ReferenceGrant>> grants = key.namespace().equals(pass.namespace()) || !Names.isValid(key.namespace())
                ? just(List.of())
                : grantsIn(key.namespace());
        return grants.onItemOrFailure()
                .transformToUni((found, failure) -> failure == null
                        ? consented(key, found)
                        // The annotation is consent enough. Without it, a grant that we may not read could be.
                        : consented(key, List.of())
                                .chain(verdict -> verdict instanceof Verdict.Go<Backup>
                                        ? just(verdict)
                                        : Uni.createFrom().failure(failure)));
    }

    private Uni<Verdict<Backup>> consented(ObjectKey key, List<ReferenceGrant> grants) {
        String asker = pass.namespace();
        return pass.fresh(Kind.BACKUP, key)
                // Even that a Backup cannot be read would tell a stranger that it exists.
                .onFailure(failure -> failure instanceof UndecodableException
                        && !key.namespace().equals(asker)
                        && !Consent.granted(grants, key, asker))
                .recoverWithItem(Optional.empty())
                .map(backup -> Consent.toUse(key, backup, grants, asker));
    }

    /** Whether every Backup of the plan is still there, and neither deleted nor expired. */
    Uni<Boolean> remains(RestorePlan plan) {
        return each(
                        plan.backups(),
                        pin -> pass.api()
                                .get(Kind.BACKUP, new ObjectKey(plan.sourceNamespace(), pin.name()))
                                .onFailure(UndecodableException.class)
                                .recoverWithItem(Optional.empty())
                                .map(found -> found.filter(backup -> Guards.isPinned(backup, pin)
                                                && !Meta.terminating(backup)
                                                && requireNonNullElse(
                                                                backup.status().expiration(), Instant.MAX)
                                                        .isAfter(pass.now()))
                                        .isPresent()))
                .map(each -> !each.contains(false));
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
