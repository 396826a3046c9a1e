package dev.rekindle.ops.internal.populate;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.BackupSourceStatus;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.ClaimRemoval;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.FailureReports;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.control.internal.Reconciler;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.plan.internal.claims.PodClaims;
import dev.rekindle.ops.plan.internal.claims.Staging;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Fills the claims that name a BackupSource, and keeps their record in its status. */
public record BackupSourceReconciler(Optional<AccountKey> accountKey)
        implements Reconciler<BackupSource, BackupSourceStatus> {
    public static final String NAME = "source";

    /** A call that failed for one Pod is reported in that Pod's entry, so the work queue does not try it again. */
    private static final Duration RETRY = Duration.ofSeconds(10);

    /** The reasons of an entry that gets on by itself. Any other reason is sent as a warning. */
    private static final Set<String> ROUTINE = Stream.of(
                    Reason.Starting,
                    Reason.Queued,
                    Reason.Importing,
                    Reason.RestoreRunning,
                    Reason.WaitingForPod,
                    Reason.JobRunning,
                    Reason.ClaimUnbound,
                    Reason.Switching,
                    Reason.Completed)
            .map(Reason::name)
            .collect(Collectors.toUnmodifiableSet());

    @Override
    public Kind<BackupSource> kind() {
        return Kind.BACKUP_SOURCE;
    }

    @Override
    public boolean usesFinalizer() {
        return true;
    }

    @Override
    public Stage stageOf(BackupSource source) {
        if (!Meta.terminating(source)) {
            return Stage.ACTIVE;
        }
        return Records.hasFinalizer(source) ? Stage.CLEANING_UP : Stage.SETTLED;
    }

    /** Most of the time every claim is bound. The caches can show that, and then only a change of those claims brings a pass. */
    @Override
    public Optional<Uni<Next>> withoutReading(Pass pass) {
        Caches caches = new Caches(pass);
        List<PersistentVolumeClaim> claims = Trimmed.keptFieldsOf(
                caches.tagged(Kind.CLAIM, Watched.naming(pass.waiter().key().name())));
        return caches.peekOwn(kind())
                .map(Trimmed::keptFields)
                .filter(source -> isAtRest(source, claims))
                .map(source -> just(Next.ON_CHANGE));
    }

    private static boolean isAtRest(BackupSource source, List<PersistentVolumeClaim> claims) {
        BackupSourceStatus status = source.status();
        return !Meta.terminating(source)
                && source.getMetadata().getGeneration().equals(status.observedGeneration())
                && Conditions.isMet(status.conditions(), Conditions.READY)
                && claims.stream().allMatch(ClusterReports::isReported)
                && claims.stream()
                        .map(Meta::uid)
                        .collect(toSet())
                        .equals(status.fills().stream()
                                .flatMap(fill -> fill.claims().values().stream())
                                .collect(toSet()));
    }

    @Override
    public Uni<Outcome<BackupSourceStatus>> advance(Pass pass, BackupSource source) {
        return Surroundings.read(pass, source, accountKey)
                .call(around -> removeStrays(around, around.fills()))
                .chain(around -> advanceFills(around)
                        .chain(fills -> new ClusterReports(around, recordedOnly(fills, around))
                                .advance()
                                .map(loads -> statusOf(around, fills, loads))))
                .map(status -> status.fills().stream().allMatch(fill -> fill.phase() == Fill.Phase.Bound)
                        ? Outcome.save(status)
                        : Outcome.save(status).requeueAfter(RETRY));
    }

    /** KubeBlocks is told only what is on record, or it could take a restore for finished that the next pass does not know of. */
    private static List<Fill> recordedOnly(List<Fill> fills, Surroundings around) {
        return fills.stream()
                .map(fill -> fill.phase() != Fill.Phase.Bound
                        ? fill
                        : around.fills().stream()
                                .filter(old -> old.claims().equals(fill.claims()))
                                .findFirst()
                                .orElse(fill))
                .toList();
    }

    private static Uni<List<Fill>> advanceFills(Surroundings around) {
        List<Fill> binding = around.fills().stream()
                .filter(fill -> fill.phase() == Fill.Phase.HandingOver)
                .toList();
        List<PodClaims> others = around.groups().stream()
                .filter(group -> binding.stream()
                        .allMatch(fill -> Collections.disjoint(
                                fill.claims().keySet(), group.uids().keySet())))
                .toList();
        return Reads.both(
                Reads.allFound(binding, fill -> new Binding(around, fill).advance()),
                each(others, group -> advance(around, group)),
                (bound, advanced) -> withoutServedPeers(Stream.concat(bound.stream(), advanced.stream())
                        .distinct()
                        .sorted(comparing(Fill::workload)
                                .thenComparing(fill -> Names.ordinal(fill.pod()).orElse(0L))
                                .thenComparing(Fill::pod))
                        .toList()));
    }

    /** While a Pod is being replaced, each of its bound claims is a group of its own, and keeps the Pod's entry. */
    private static Uni<Fill> advance(Surroundings around, PodClaims group) {
        Optional<Fill> orphaned = around.fills().stream()
                .filter(known -> hasLostItsWorkload(known, group))
                .findFirst();
        if (orphaned.isPresent()) {
            return just(FillFlow.reporting(
                    orphaned.get(),
                    Reason.WorkloadNotFound.because(
                            "%s has been deleted, and only it says what role the claims have. Create it again, or delete the claims."
                                    .formatted(orphaned.get().workload()))));
        }
        Fill fill = around.fills().stream()
                .filter(known -> known.phase() == Fill.Phase.Bound
                        ? known.claims().keySet().containsAll(group.uids().keySet())
                        : known.claims().equals(group.uids()))
                .filter(known -> known.phase() == Fill.Phase.Bound || known.phase() == Fill.Phase.Filling)
                .findFirst()
                .orElseGet(group::newFill);
        return new FillFlow(around, group, fill)
                .advance()
                .onFailure(ApiException.withCode(409).negate())
                .recoverWithItem(failure -> FillFlow.reporting(fill, FailureReports.problem(failure)));
    }

    private static boolean hasLostItsWorkload(Fill known, PodClaims group) {
        return group.workload().isEmpty()
                && !known.workload().isEmpty()
                && known.claims().keySet().containsAll(group.uids().keySet())
                && group.claims().values().stream().noneMatch(PodClaims::hasVolume);
    }

    /** A peer gets the first Pod's data once. If it loses its claims later, it is a latecomer. */
    private static List<Fill> withoutServedPeers(List<Fill> fills) {
        Set<String> served = fills.stream()
                .filter(fill -> fill.phase() == Fill.Phase.Bound)
                .map(Fill::pod)
                .collect(toSet());
        return fills.stream()
                .map(fill -> fill.withPeers(fill.peers().stream()
                        .filter(peer -> !served.contains(peer))
                        .toList()))
                .toList();
    }

    /** Removes the Restores and the staged claims that no entry stands for, as after the deletion of a Pending claim. It gives what is left of them. */
    private static Uni<List<String>> removeStrays(Surroundings around, List<Fill> fills) {
        Pass pass = around.pass();
        String uid = Meta.uid(around.source());
        Set<String> restores = fills.stream()
                .filter(fill -> fill.data() != null)
                .map(fill -> Staging.restoreName(around.source(), fill))
                .collect(toSet());
        Set<String> staged = fills.stream()
                .flatMap(fill -> Staging.stagedNames(around.source(), fill).values().stream())
                .collect(toSet());
        List<String> claims = around.claims().values().stream()
                .filter(claim -> Meta.hasLabel(claim, Labels.SOURCE_UID, uid))
                .map(Meta::name)
                .filter(name -> !staged.contains(name))
                .toList();
        return pass.freshList(Kind.RESTORE, Query.in(pass.namespace()).labelled(Labels.SOURCE_UID, uid))
                .map(all -> all.stream()
                        .filter(restore -> Meta.controlledBy(restore, uid) && !restores.contains(Meta.name(restore)))
                        .toList())
                .chain(strays -> strays.isEmpty() && claims.isEmpty()
                        ? just(List.<String>of())
                        : removeIfCurrent(around, strays, claims));
    }

    /** A leader that has fallen behind would take what another has staged since for strays. A Restore lets go of its claims first. */
    private static Uni<List<String>> removeIfCurrent(Surroundings around, List<Restore> restores, List<String> claims) {
        Pass pass = around.pass();
        Uni<?> removal = restores.isEmpty()
                ? ClaimRemoval.remove(pass, claims, List.of(), Labels.SOURCE_UID, Meta.uid(around.source()))
                : each(restores, restore -> pass.api().delete(Kind.RESTORE, restore));
        return pass.api()
                .get(Kind.BACKUP_SOURCE, ObjectKey.of(around.source()))
                .call(latest -> latest.map(found -> found.getMetadata().getResourceVersion())
                                .equals(Optional.of(
                                        around.source().getMetadata().getResourceVersion()))
                        ? removal
                        : done())
                .replaceWith(Stream.concat(restores.stream().map(Meta::name), claims.stream())
                        .toList());
    }

    private static BackupSourceStatus statusOf(
            Surroundings around, List<Fill> fills, List<ClusterReports.Progress> loads) {
        Conditions conditions = new Conditions(
                around.source().status().conditions(),
                around.source(),
                around.pass().now());
        Optional<Conditions> ofClaims = fills.stream()
                .filter(fill -> fill.phase() != Fill.Phase.Bound)
                .min(comparing((Fill fill) -> ROUTINE.contains(fill.reason()))
                        .thenComparing(fill -> fill.phase() == Fill.Phase.Waiting))
                .map(fill -> conditions.unmet(
                        Conditions.READY, fill.reason(), "%s: %s".formatted(fill.pod(), fill.message())));
        Conditions ready = ofClaims.or(() -> loads.stream()
                        .flatMap(load -> load.blocker().stream())
                        .findFirst()
                        .map(blocker -> conditions.blocked(Conditions.READY, blocker)))
                .orElseGet(() -> conditions.met(
                        Conditions.READY,
                        Reason.Completed.name(),
                        fills.isEmpty()
                                ? "No claim names this BackupSource."
                                : "Every claim that names this BackupSource is bound."));
        return new BackupSourceStatus(
                around.generation(),
                fills,
                loads.stream().flatMap(load -> load.load().stream()).toList(),
                ready.list());
    }

    /** The bound claims stay as they are. Claims that are still Pending wait for another BackupSource of this name. */
    @Override
    public Uni<Outcome<BackupSourceStatus>> cleanUp(Pass pass, BackupSource source) {
        List<Fill> binding = source.status().fills().stream()
                .filter(fill -> fill.phase() == Fill.Phase.HandingOver)
                .toList();
        return Surroundings.read(pass, source, accountKey)
                .chain(around -> binding.isEmpty()
                        ? removeStrays(around, List.of())
                                .map(left -> left.isEmpty() ? Outcome.removeFinalizer() : waitingFor(around, left))
                        : Reads.allFound(binding, fill -> new Binding(around, fill).advance())
                                .map(fills -> Outcome.save(statusOf(around, fills, List.of()))));
    }

    private static Outcome<BackupSourceStatus> waitingFor(Surroundings around, List<String> left) {
        Problem blocker = Reason.Deleted.because(
                "The BackupSource goes once these Restores and staged claims have gone: " + Text.list(left));
        BackupSourceStatus status = around.source().status();
        return Outcome.save(new BackupSourceStatus(
                around.generation(),
                List.of(),
                status.loads(),
                new Conditions(
                                status.conditions(),
                                around.source(),
                                around.pass().now())
                        .blocked(Conditions.READY, blocker)
                        .list()));
    }

    /** Each claim gets an Event whenever its reason changes, since that is where people look when a claim stays Pending. */
    @Override
    public void announce(Pass pass, BackupSource before, BackupSource saved) {
        for (Fill fill : saved.status().fills()) {
            boolean known = before.status().fills().stream()
                    .anyMatch(old ->
                            old.claims().equals(fill.claims()) && old.reason().equals(fill.reason()));
            if (!known && !(fill.phase() == Fill.Phase.Bound && fill.data() == null)) {
                fill.claims()
                        .forEach((name, uid) -> announce(
                                pass,
                                fill,
                                new PersistentVolumeClaimBuilder()
                                        .withNewMetadata()
                                        .withNamespace(pass.namespace())
                                        .withName(name)
                                        .withUid(uid)
                                        .endMetadata()
                                        .build()));
            }
        }
    }

    private static void announce(Pass pass, Fill fill, PersistentVolumeClaim claim) {
        if (ROUTINE.contains(fill.reason())) {
            Events.normal(pass, claim, fill.reason(), fill.message());
        } else {
            Events.warning(pass, claim, fill.reason(), fill.message());
        }
    }

    @Override
    public Uni<?> showFailure(Pass pass, Optional<BackupSource> source, Throwable failure) {
        return each(
                source.filter(any -> !ApiException.withCode(409).test(failure)).stream()
                        .toList(),
                found -> showFailure(pass, found, FailureReports.problem(failure)));
    }

    private static Uni<BackupSource> showFailure(Pass pass, BackupSource source, Problem problem) {
        BackupSourceStatus status = source.status();
        List<Condition> conditions = new Conditions(status.conditions(), source, pass.now())
                .blocked(Conditions.READY, problem)
                .list();
        return Records.saveStatus(
                pass,
                Kind.BACKUP_SOURCE,
                source,
                new BackupSourceStatus(status.observedGeneration(), status.fills(), status.loads(), conditions));
    }
}
