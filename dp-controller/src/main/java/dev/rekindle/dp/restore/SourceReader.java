package dev.rekindle.dp.restore;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.bus.ClusterQuestion;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.ReferenceGrant;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.backup.RepoCopies;
import dev.rekindle.dp.plan.ClusterBackups;
import dev.rekindle.dp.plan.Consent;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.dp.plan.internal.Bases;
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

    /** Whether the Restore, which has a plan, could be run again from the same Backups, now and for some time. */
    Uni<Boolean> remains(Restore restore) {
        RestorePlan plan = requireNonNull(restore.status().plan());
        return each(plan.backups(), pin -> lasting(plan.sourceNamespace(), pin)).map(found -> {
            List<Backup> chain = found.stream().flatMap(Optional::stream).toList();
            return chain.size() == found.size() && !pruned(chain, restore);
        });
    }

    private Uni<Optional<Backup>> lasting(String namespace, RestorePlan.PinnedBackup pin) {
        return pass.api()
                .get(Kind.BACKUP, new ObjectKey(namespace, pin.name()))
                .onFailure(UndecodableException.class)
                .recoverWithItem(Optional.empty())
                .map(found -> found.filter(backup -> Guards.isPinned(backup, pin)
                        && !Meta.terminating(backup)
                        && !backup.inPhase(Backup.FAILED)
                        && requireNonNullElse(backup.status().expiration(), Instant.MAX)
                                .isAfter(pass.now())))
                .chain(found -> found.map(backup -> stillStored(backup).map(stored -> found.filter(same -> stored)))
                        .orElseGet(() -> just(found)));
    }

    private Uni<Boolean> stillStored(Backup backup) {
        String name = requireNonNullElse(backup.status().backupRepoName(), "");
        return name.isEmpty()
                ? just(true)
                : pass.fresh(Kind.BACKUP_REPO, name)
                        .chain(found -> found.map(repo ->
                                        RepoCopies.movedFrom(pass, repo, backup).map(Optional::isEmpty))
                                .orElseGet(() -> just(false)));
    }

    /** Whether the chain ends in a log that no longer reaches back to its base. */
    private static boolean pruned(List<Backup> chain, Restore restore) {
        return Optional.ofNullable(restore.getSpec().restoreTime())
                .map(time ->
                        Bases.neededFrom(chain.stream().limit(chain.size() - 1L).reduce((older, newer) -> newer), time))
                .flatMap(needed -> chain.get(chain.size() - 1).start().filter(needed::isBefore))
                .isPresent();
    }

    /** The Backup alone if it stands alone; else all of its namespace. */
    Uni<Verdict<Library>> libraryFor(Backup backup) {
        String namespace = backup.getMetadata().getNamespace();
        return library(namespace, List.of(backup))
                .chain(own -> own.source(backup) instanceof Verdict.Go<Source> source
                                && source.value().type() != BackupType.Full
                                && source.value().type() != BackupType.Selective
                        ? pass.freshList(Kind.BACKUP, Query.in(namespace)).chain(all -> library(namespace, all))
                        : just(own))
                .map(library -> settled(library, backup));
    }

    /** A deletion that is looking once more for readers finds this one, and gives its Backup back within moments. */
    private static Verdict<Library> settled(Library library, Backup named) {
        return library.backups().values().stream()
                .filter(backup -> backup.deletionPending()
                        && backup.getSpec()
                                .backupPolicyName()
                                .equals(named.getSpec().backupPolicyName()))
                .findFirst()
                .map(pending -> Verdict.<Library>waitFor(
                        Reason.BackupNotReady,
                        "Waiting for the operator that runs with --standalone to either delete Backup %s, or hold it for this request."
                                .formatted(ObjectKey.of(pending))))
                .orElseGet(() -> go(library));
    }

    public Uni<Verdict<BackupContents>> describe(ObjectKey key) {
        return consented(key)
                .chain(ifGo(backup -> library(key.namespace(), List.of(backup))
                        .map(library -> settled(library, backup)
                                .then(same -> library.source(backup))
                                .map(source -> new BackupContents(
                                        Meta.uid(backup),
                                        source.method().volumeNames(),
                                        !source.postReady().isEmpty())))));
    }

    public Uni<Verdict<ClusterBackup>> describeCluster(ClusterQuestion question) {
        return consented(question.backup())
                .chain(ifGo(backup -> libraryFor(backup)
                        .map(found ->
                                found.then(library -> ClusterBackups.describe(backup, question.time(), library)))));
    }

    private Uni<Library> library(String namespace, List<Backup> backups) {
        return Async.found(
                        backups.stream().flatMap(backup -> Library.actionSetName(backup).stream()),
                        name -> pass.fresh(Kind.ACTION_SET, name))
                .map(actionSets -> Library.of(namespace, backups, actionSets.values()));
    }
}
