package dev.rekindle.ops.internal.populate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.control.internal.VolumeHandOver;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import dev.rekindle.ops.plan.internal.claims.ClaimGroups;
import dev.rekindle.ops.plan.internal.claims.ClaimRules;
import dev.rekindle.ops.plan.internal.claims.PodClaims;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One pass over a BackupSource, with all that it has read of the namespace.
 */
record Surroundings(
        Pass pass,
        BackupSource source,
        Map<String, PersistentVolumeClaim> claims,
        List<PodClaims> groups,
        List<Pod> pods,
        Map<String, StorageClass> classes,
        Optional<AccountKey> accountKey,
        PlanMode mode) {

    static Uni<Surroundings> read(Pass pass, BackupSource source, Optional<AccountKey> accountKey) {
        Query here = Query.in(pass.namespace());
        return Uni.combine()
                .all()
                .unis(
                        VolumeHandOver.readClaims(pass),
                        pass.freshListBeyondDoubt(Kind.STATEFUL_SET, here, any -> true),
                        pass.freshList(Kind.POD, here),
                        readClasses(pass))
                .with((claims, sets, pods, classes) -> new Surroundings(
                        pass,
                        source,
                        claims,
                        new ClaimGroups(Meta.name(source), claims, sets, pods).all(),
                        pods,
                        classes,
                        accountKey,
                        PlanMode.LIVE));
    }

    static Uni<Map<String, StorageClass>> readClasses(Pass pass) {
        return pass.freshList(Kind.STORAGE_CLASS, Query.in(""))
                .map(classes -> classes.stream().collect(toMap(Meta::name, found -> found)));
    }

    long generation() {
        return requireNonNullElse(source.getMetadata().getGeneration(), 1L);
    }

    /** The recorded entries that still count. A hand-over is carried through even if its claims have gone or the spec has changed. */
    List<Fill> fills() {
        return source.status().fills().stream()
                .filter(fill -> fill.phase() == Fill.Phase.HandingOver || (claimsExist(fill) && !isOutdated(fill)))
                .toList();
    }

    private boolean claimsExist(Fill fill) {
        return fill.claims().entrySet().stream()
                .allMatch(claim -> Optional.ofNullable(claims.get(claim.getKey()))
                        .filter(found -> Meta.uid(found).equals(claim.getValue()) && !Meta.terminating(found))
                        .isPresent());
    }

    private boolean isOutdated(Fill fill) {
        return fill.phase() == Fill.Phase.Filling && requireNonNull(fill.data()).generation() != generation();
    }

    ClaimRules rulesOf(PodClaims group) {
        return new ClaimRules(group, classes);
    }

    <Q, A> Step<A> ask(Address<Q, Verdict<A>> address, Q question) {
        return Step.of(pass.kube().bus().ask(address, question));
    }

    RollbackQuestions.Database database(StatefulSetClaims workload) {
        return new RollbackQuestions.Database(pass.waiter(), workload.name(), workload.podLabels(pods));
    }

    /** Records the first Pod's history on the policies that back its StatefulSet up, and waits until no earlier archiver can reach the new database. */
    Step<?> startHistory(StatefulSetClaims workload, Instant filledAt) {
        return ask(RollbackQuestions.POLICIES, database(workload))
                .thenAwait(policies -> pass.kube()
                        .bus()
                        .ask(
                                RollbackQuestions.START_HISTORY,
                                new RollbackQuestions.NewHistory(pass.waiter(), policies, new History(filledAt))))
                .decide(logs -> logs.stream()
                        .filter(log -> !log.stopping())
                        .findFirst()
                        .map(log -> Verdict.<Boolean>waitFor(
                                Reason.ArchiverRunning,
                                "Waiting for Continuous Backup %s, which is of the lost database, to be stopped."
                                        .formatted(log.name())))
                        .orElseGet(() -> Verdict.go(true)));
    }
}
