package dev.rekindle.dp.restore.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.bus.ClusterQuestion;
import dev.rekindle.api.bus.internal.ChoiceQuestion;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.peer.ReferenceGrant;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.dp.plan.ClusterBackups;
import dev.rekindle.dp.plan.Consent;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.DrillChoice;
import dev.rekindle.dp.plan.internal.PolicyChoice;
import dev.rekindle.dp.plan.internal.Selection;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.UndecodableException;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Reads Backups on behalf of the pass's namespace. Consent is checked before anything is told of a Backup in another
 * namespace.
 */
public record BackupReader(Pass pass) {
    /** Reads the Backup afresh, and refuses unless the pass's namespace may use it. */
    Step<Backup> withConsent(ObjectKey key) {
        return withGrants(key.namespace(), grants -> read(key, grants));
    }

    /** Reads the Backups of the policy's namespace afresh, and refuses unless the pass's namespace may use the policy. */
    Step<Library> libraryForPolicy(ObjectKey policy) {
        return withGrants(policy.namespace(), grants -> consentOfPolicy(policy, grants))
                .thenAwait(consent -> backupsIn(policy))
                .thenAwait(all -> withActionSets(policy.namespace(), all))
                .thenAwait(library -> readPolicy(policy).map(library::with))
                .decide(library -> awaitPendingDeletions(library, policy.name()));
    }

    private Step<ObjectKey> consentOfPolicy(ObjectKey policy, List<ReferenceGrant> grants) {
        Function<Optional<BackupPolicy>, Optional<Problem>> objection =
                found -> Consent.toChooseFrom(policy, found, grants, pass.namespace());
        return objection.apply(Optional.empty()).isEmpty()
                ? Step.go(policy)
                : Step.from(readPolicy(policy)).refuseIf(objection).replaceWith(policy);
    }

    /** A Backup of the policy that cannot be decoded may be its newest, so it fails the pass. */
    private Uni<List<Backup>> backupsIn(ObjectKey policy) {
        return Names.isValid(policy.namespace())
                ? pass.freshListBeyondDoubt(
                        Kind.BACKUP,
                        Query.in(policy.namespace()),
                        backup ->
                                backup.at("/spec/backupPolicyName").asString("").equals(policy.name()))
                : just(List.of());
    }

    /**
     * Reads a policy for its consent. A policy that cannot be decoded gives none, and neither does a policy that an
     * operator with the rights of an earlier release may not read.
     */
    @CheckReturnValue
    public Uni<Optional<BackupPolicy>> readPolicy(ObjectKey key) {
        return pass.fresh(Kind.BACKUP_POLICY, key)
                .onFailure(ApiException.withCode(403).or(UndecodableException.class::isInstance))
                .recoverWithItem(Optional.empty());
    }

    /**
     * Runs a check of consent with the namespace's grants. An annotation is consent enough. Without one, a grant that could
     * not be read might give consent, so the pass fails and does not refuse.
     */
    private <T> Step<T> withGrants(String namespace, Function<List<ReferenceGrant>, Step<T>> check) {
        if (namespace.equals(pass.namespace()) || !Names.isValid(namespace)) {
            return check.apply(List.of());
        }
        return Step.of(grantsIn(namespace)
                .onItemOrFailure()
                .transformToUni((grants, failure) -> failure == null
                        ? check.apply(grants).verdict()
                        : check.apply(List.of())
                                .onObstacle(
                                        refusal -> Step.from(Uni.createFrom().failure(failure)))
                                .verdict()));
    }

    private Step<Backup> read(ObjectKey key, List<ReferenceGrant> grants) {
        String asker = pass.namespace();
        // Even the news that a Backup cannot be decoded would tell a stranger that the Backup exists.
        boolean stranger = !key.namespace().equals(asker) && !Consent.granted(grants, key, asker);
        return Step.from(pass.fresh(Kind.BACKUP, key))
                .onFailure(
                        failure -> stranger && failure instanceof UndecodableException, hidden -> go(Optional.empty()))
                .then(backup -> Step.of(Consent.toUse(key, backup, grants, asker))
                        .onRefusal(refusal -> Step.from(policyOf(backup))
                                .decide(policy -> Consent.toUse(key, backup, policy, grants, asker))));
    }

    private Uni<Optional<BackupPolicy>> policyOf(Optional<Backup> backup) {
        return just(backup)
                .chain(Reads.ifFound(found ->
                        readPolicy(ObjectKey.of(found).sibling(found.getSpec().backupPolicyName()))));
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
        return Step.from(withActionSets(backup.getMetadata().getNamespace(), List.of(backup)))
                .thenAwait(own -> buildsOnOthers(backup, own) ? wholeNamespace(backup) : just(own))
                .decide(library ->
                        awaitPendingDeletions(library, backup.getSpec().backupPolicyName()));
    }

    private static boolean buildsOnOthers(Backup backup, Library own) {
        return own.source(backup) instanceof Verdict.Go<Source> source
                && source.value().type() != BackupType.Full
                && source.value().type() != BackupType.Selective;
    }

    private Uni<Library> wholeNamespace(Backup named) {
        return pass.freshList(Kind.BACKUP, Query.in(named.getMetadata().getNamespace()))
                .chain(all -> withActionSets(named.getMetadata().getNamespace(), all));
    }

    private Uni<Library> withActionSets(String namespace, List<Backup> backups) {
        return Async.found(
                        backups.stream().flatMap(backup -> Library.actionSetName(backup).stream()),
                        name -> pass.fresh(Kind.ACTION_SET, name))
                .map(actionSets -> Library.of(namespace, backups, actionSets.values()));
    }

    /**
     * A deletion looks once more for readers before it removes any file. It will find this reader and give the Backup
     * back within moments.
     */
    private static Verdict<Library> awaitPendingDeletions(Library library, String policy) {
        Optional<Backup> pending = library.backups().values().stream()
                .filter(backup -> backup.deletionPending()
                        && backup.getSpec().backupPolicyName().equals(policy))
                .findFirst();
        if (pending.isEmpty()) {
            return go(library);
        }
        return waitFor(
                Reason.BackupNotReady,
                "Waiting for the operator that runs with --standalone to either delete Backup %s, or hold it for this request."
                        .formatted(ObjectKey.of(pending.get())));
    }

    /** Tells a request which Backup and moment its policy, or the time {@code latest}, stands for. */
    Step<ChoiceQuestion.Answer> choose(ChoiceQuestion question) {
        return question.reference()
                .policy()
                .map(policy -> selectByPolicy(policy, question))
                .orElseGet(() -> selectNamed(question))
                .map(selection ->
                        new ChoiceQuestion.Answer(selection.asChoice(question.reference()), selection.warnings()));
    }

    private Step<Selection> selectByPolicy(ObjectKey policy, ChoiceQuestion question) {
        return libraryForPolicy(policy)
                .decide(library -> new PolicyChoice(
                                new BackupCatalog(library),
                                question.reference(),
                                question.time(),
                                question.destination(),
                                pass.now())
                        .choose());
    }

    private Step<Selection> selectNamed(ChoiceQuestion question) {
        return withConsent(question.reference().key())
                .then(backup -> libraryFor(backup)
                        .decide(library -> Selection.ofNamed(
                                backup,
                                question.time(),
                                new BackupCatalog(library),
                                question.destination().needsFiles())));
    }

    /** Tells a drill what its next run restores. */
    Step<DrillPlan> planDrill(DrillQuestions.PlanQuestion question) {
        Function<Library, DrillChoice> choice =
                library -> new DrillChoice(new BackupCatalog(library), question, pass.now());
        RestoreSpec.BackupRef reference = question.drill().reference();
        return reference
                .policy()
                .map(policy -> libraryForPolicy(policy).map(choice).decide(DrillChoice::ofPolicy))
                .orElseGet(() -> withConsent(reference.key())
                        .then(backup -> libraryFor(backup).map(choice).decide(among -> among.ofNamed(backup))));
    }

    /** Tells a scale-out which volumes the Backup holds. */
    @CheckReturnValue
    public Step<BackupContents> describe(ObjectKey key) {
        return withConsent(key).then(this::contentsOf);
    }

    private Step<BackupContents> contentsOf(Backup backup) {
        return Step.from(withActionSets(backup.getMetadata().getNamespace(), List.of(backup)))
                .decide(library ->
                        awaitPendingDeletions(library, backup.getSpec().backupPolicyName()))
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
