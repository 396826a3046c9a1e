package dev.rekindle.dp.restore.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.bus.ClusterQuestion;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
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
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/**
 * Reads Backups on behalf of the pass's namespace. Consent is checked before anything is told of a Backup in another
 * namespace.
 */
public record BackupReader(Pass pass) {
    /** Reads the Backup afresh, and refuses unless the pass's namespace may use it. */
    Step<Backup> withConsent(ObjectKey key) {
        if (key.namespace().equals(pass.namespace()) || !Names.isValid(key.namespace())) {
            return read(key, List.of());
        }
        return Step.of(grantsIn(key.namespace())
                .onItemOrFailure()
                .transformToUni((grants, failure) ->
                        (failure == null ? read(key, grants) : readWithoutGrants(key, failure)).verdict()));
    }

    /**
     * The Backup's own annotation is consent enough. Without it, a grant that could not be read might give consent, so
     * the pass fails and does not refuse.
     */
    private Step<Backup> readWithoutGrants(ObjectKey key, Throwable failure) {
        return read(key, List.of())
                .onObstacle(refusal -> Step.from(Uni.createFrom().failure(failure)));
    }

    private Step<Backup> read(ObjectKey key, List<ReferenceGrant> grants) {
        String asker = pass.namespace();
        // Even the news that a Backup cannot be decoded would tell a stranger that the Backup exists.
        boolean stranger = !key.namespace().equals(asker) && !Consent.granted(grants, key, asker);
        return Step.from(pass.fresh(Kind.BACKUP, key))
                .onFailure(
                        failure -> stranger && failure instanceof UndecodableException, hidden -> go(Optional.empty()))
                .decide(backup -> Consent.toUse(key, backup, grants, asker));
    }

    /** Reads the ReferenceGrants that are in force in a namespace. */
    @CheckReturnValue
    public Uni<List<ReferenceGrant>> grantsIn(String namespace) {
        return pass.freshList(Kind.REFERENCE_GRANT, Query.in(namespace))
                .map(all -> all.stream()
                        .filter(grant -> !Meta.terminating(grant))
                        .map(ReferenceGrant::of)
                        .toList());
    }

    /**
     * Reads all that the planner may need for this Backup: the other Backups of its namespace too, if it builds on
     * others.
     */
    Step<Library> libraryFor(Backup backup) {
        return Step.from(withActionSets(backup, List.of(backup)))
                .thenAwait(own -> buildsOnOthers(backup, own) ? wholeNamespace(backup) : just(own))
                .decide(library -> awaitPendingDeletions(library, backup));
    }

    private static boolean buildsOnOthers(Backup backup, Library own) {
        return own.source(backup) instanceof Verdict.Go<Source> source
                && source.value().type() != BackupType.Full
                && source.value().type() != BackupType.Selective;
    }

    private Uni<Library> wholeNamespace(Backup named) {
        return pass.freshList(Kind.BACKUP, Query.in(named.getMetadata().getNamespace()))
                .chain(all -> withActionSets(named, all));
    }

    private Uni<Library> withActionSets(Backup named, List<Backup> backups) {
        return Async.found(
                        backups.stream().flatMap(backup -> Library.actionSetName(backup).stream()),
                        name -> pass.fresh(Kind.ACTION_SET, name))
                .map(actionSets -> Library.of(named.getMetadata().getNamespace(), backups, actionSets.values()));
    }

    /**
     * A deletion looks once more for readers before it removes any file. It will find this reader and give the Backup
     * back within moments.
     */
    private static Verdict<Library> awaitPendingDeletions(Library library, Backup named) {
        Optional<Backup> pending = library.backups().values().stream()
                .filter(backup -> backup.deletionPending()
                        && backup.getSpec()
                                .backupPolicyName()
                                .equals(named.getSpec().backupPolicyName()))
                .findFirst();
        if (pending.isEmpty()) {
            return go(library);
        }
        return waitFor(
                Reason.BackupNotReady,
                "Waiting for the operator that runs with --standalone to either delete Backup %s, or hold it for this request."
                        .formatted(ObjectKey.of(pending.get())));
    }

    /** Tells a scale-out which volumes the Backup holds. */
    @CheckReturnValue
    public Step<BackupContents> describe(ObjectKey key) {
        return withConsent(key).then(this::contentsOf);
    }

    private Step<BackupContents> contentsOf(Backup backup) {
        return Step.from(withActionSets(backup, List.of(backup)))
                .decide(library -> awaitPendingDeletions(library, backup))
                .decide(library -> library.source(backup))
                .map(source -> new BackupContents(
                        Meta.uid(backup),
                        source.method().volumeNames(),
                        !source.postReady().isEmpty()));
    }

    /** Tells a Cluster restore what it takes to bring back the Backup's Cluster. */
    @CheckReturnValue
    public Step<ClusterBackup> describeCluster(ClusterQuestion question) {
        return withConsent(question.backup())
                .then(backup -> libraryFor(backup)
                        .decide(library -> ClusterBackups.describe(backup, question.time(), library)));
    }
}
