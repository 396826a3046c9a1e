package dev.rekindle.ops.internal.drill;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.ClaimRemoval;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.ops.plan.internal.drill.DrillReport;
import dev.rekindle.ops.plan.internal.drill.Isolation;
import dev.rekindle.ops.plan.internal.drill.RunObjects;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.smallrye.mutiny.Uni;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Removes what a drill's ended runs have made, and reports on that in the condition CleanedUp. It goes by the objects'
 * labels and not by the status, so it also finds what a former leader has created late. The NetworkPolicies go last,
 * once no Pod is left that they cut off.
 */
record RunCleanup(Pass pass, DrillReport report) {
    /** What the condition CleanedUp is waiting for, if anything. */
    static Optional<Problem> blocker(DrillReport report) {
        return Conditions.find(report.status().conditions(), Conditions.CLEANED_UP)
                .filter(condition -> !"True".equals(condition.getStatus()))
                .map(condition -> Reason.CleaningUp.because(condition.getMessage()));
    }

    static boolean isDone(DrillReport report) {
        return blocker(report).isEmpty();
    }

    /** A run with a higher number than the status knows belongs to a leader that is further ahead. */
    Uni<DrillReport> ofEndedRuns() {
        DrillStatus status = report.status();
        long newest = status.lastNumber() - (status.current() == null ? 0 : 1);
        return newest == 0 ? just(report) : upTo(newest).match(this::cleanedUp, this::blocked, this::blocked);
    }

    /** Nothing would remove a claim after the drill has gone, so the drill waits for one that is in use. */
    Uni<DrillReport> ofAllRuns() {
        return upTo(Long.MAX_VALUE)
                .match(
                        staying -> staying.isEmpty()
                                ? cleanedUp(staying)
                                : blocked(
                                        Reason.CleaningUp.because("%s To keep the claim for good, remove its label %s."
                                                .formatted(String.join(" ", staying), Labels.DRILL_UID))),
                        this::blocked,
                        this::blocked);
    }

    private Step<List<String>> upTo(long newest) {
        Predicate<HasMetadata> ended =
                object -> runOf(object).filter(run -> run.number() <= newest).isPresent();
        Stream.of(Kind.RESTORE, Kind.POSTGRES_CLUSTER, Kind.CLAIM)
                .forEach(kind -> pass.note(new Topic(kind, pass.namespace(), Watched.about(uid()))));
        return Step.each(
                        List.of(
                                remove(Kind.RESTORE, ended),
                                remove(Kind.POSTGRES_CLUSTER, ended.and(object -> !isKept(object))),
                                removeJobs(ended)),
                        removal -> removal)
                .thenAwait(gone -> Reads.both(
                        list(Kind.CLAIM, ended.and(this::isClaimOfItsRun)),
                        list(Kind.NETWORK_POLICY, ended.and(this::isOwned)),
                        Remains::new))
                .then(remains -> removeRemains(remains, ended));
    }

    private record Remains(List<PersistentVolumeClaim> claims, List<NetworkPolicy> policies) {}

    private String uid() {
        return Meta.uid(report.drill());
    }

    private Optional<RunObjects> runOf(HasMetadata object) {
        return RunObjects.of(report.drill(), object);
    }

    private boolean isKept(HasMetadata object) {
        return runOf(object)
                .filter(run -> Objects.equals(run.number(), report.status().keptRun()))
                .isPresent();
    }

    /** A user's copy of a manifest has the labels too. */
    private boolean isOwned(HasMetadata object) {
        return Meta.controlledBy(object, uid());
    }

    private boolean isClaimOfItsRun(HasMetadata claim) {
        return runOf(claim).filter(run -> run.created(claim)).isPresent();
    }

    private <T extends HasMetadata> Uni<List<T>> list(Kind<T> kind, Predicate<HasMetadata> wanted) {
        return pass.api()
                .listBeyondDoubt(kind, Query.in(pass.namespace()).labelled(Labels.DRILL_UID, uid()), any -> true)
                .map(all -> all.stream().filter(wanted).toList());
    }

    private <T extends HasMetadata> Step<Boolean> remove(Kind<T> kind, Predicate<HasMetadata> unwanted) {
        return Step.from(list(kind, unwanted.and(this::isOwned))
                        .call(found -> each(
                                found.stream()
                                        .filter(object -> !Meta.terminating(object))
                                        .toList(),
                                object -> pass.api().delete(kind, object))))
                .decide(found ->
                        awaitGone(kind.name(), found.stream().map(Meta::name).toList()));
    }

    private Step<Boolean> removeJobs(Predicate<HasMetadata> ended) {
        JobRunner jobs = new JobRunner(pass);
        jobs.watchOwnedBy(uid());
        return Step.from(jobs.listLabelled(Labels.DRILL_UID, uid()))
                .map(all -> all.stream()
                        .filter(job -> job.controlledBy(uid())
                                && !job.terminating()
                                && ended.test(job.trimmed().keptFields()))
                        .toList())
                .thenAwait(own -> jobs.delete(own).replaceWith(true));
    }

    private static Verdict<Boolean> awaitGone(String kind, List<String> names) {
        return names.isEmpty()
                ? Verdict.go(true)
                : Verdict.waitFor(
                        Reason.CleaningUp,
                        "Waiting for %s %s of an earlier run to go. If this lasts, look at its finalizers and its node."
                                .formatted(kind, Text.list(names)));
    }

    /** Gives a sentence for each thing that stays. */
    private Step<List<String>> removeRemains(Remains remains, Predicate<HasMetadata> ended) {
        List<PersistentVolumeClaim> claims =
                remains.claims().stream().filter(claim -> !isKept(claim)).toList();
        List<NetworkPolicy> policies = remains.policies().stream()
                .filter(policy -> !guardsKeptCluster(policy))
                .toList();
        List<String> kept =
                remains.claims().stream().filter(this::isKept).map(Meta::name).toList();
        return (claims.isEmpty() && policies.isEmpty() ? Step.proceed() : awaitPods(remains.claims(), ended))
                .then(() -> Step.each(policies, this::removePolicyAndLogin))
                .then(() -> removeClaims(claims))
                .map(inUse -> Stream.concat(
                                inUse.stream(),
                                Stream.of("keepOnFailure keeps claim %s.".formatted(Text.list(kept)))
                                        .filter(any -> !kept.isEmpty()))
                        .toList());
    }

    private boolean guardsKeptCluster(NetworkPolicy policy) {
        return isKept(policy)
                && Meta.name(policy)
                        .equals(Isolation.nameForCluster(runOf(policy).orElseThrow()));
    }

    /** The Pods of a Restore's Jobs lack the drill's labels, and are known by the claims that they mount. */
    private Step<?> awaitPods(List<PersistentVolumeClaim> claims, Predicate<HasMetadata> ended) {
        List<String> names = claims.stream().map(Meta::name).toList();
        Predicate<Pod> mustGo = pod -> Meta.label(pod, Labels.JOB_ROLE).isPresent()
                ? ended.test(pod)
                        || (!Collections.disjoint(Pods.claimNames(pod.getSpec()), names)
                                && Meta.label(pod, Labels.RESTORE_UID).isPresent())
                : ended.test(pod) && !isKept(pod);
        return Step.from(pass.freshList(Kind.POD, Query.in(pass.namespace())))
                .decide(pods -> awaitGone(
                        "Pod", pods.stream().filter(mustGo).map(Meta::name).toList()));
    }

    /** Secrets cannot be listed. A run's Secret is created after its NetworkPolicy, and is removed before it. */
    private Step<Boolean> removePolicyAndLogin(NetworkPolicy policy) {
        return Step.from(pass.api()
                        .get(
                                Kind.SECRET,
                                ObjectKey.of(policy)
                                        .sibling(runOf(policy).orElseThrow().loginName())))
                .thenAwait(login -> each(
                        login.filter(this::isOwned).stream().toList(),
                        secret -> pass.api().delete(Kind.SECRET, secret)))
                .thenAwait(deleted ->
                        pass.api().delete(Kind.NETWORK_POLICY, policy).replaceWith(true));
    }

    /** The claims of a deleted Cluster go with their owner. */
    private Step<List<String>> removeClaims(List<PersistentVolumeClaim> claims) {
        Map<Boolean, List<String>> ofCluster = claims.stream()
                .collect(Collectors.partitioningBy(
                        claim -> runOf(claim).orElseThrow().isOfCluster(claim),
                        Collectors.mapping(Meta::name, Collectors.toList())));
        return Step.from(ClaimRemoval.remove(
                        pass, ofCluster.getOrDefault(false, List.of()), List.of(), Labels.DRILL_UID, uid()))
                .decide(result -> awaitGone(
                                "claim",
                                Stream.concat(
                                                result.removed().stream(),
                                                ofCluster.getOrDefault(true, List.of()).stream())
                                        .toList())
                        .map(gone -> result.kept()));
    }

    private DrillReport cleanedUp(List<String> staying) {
        return report.conditions(all -> all.met(
                Conditions.CLEANED_UP,
                Reason.Completed.name(),
                staying.isEmpty() ? "Nothing is left of the runs that have ended." : String.join(" ", staying)));
    }

    private DrillReport blocked(Problem blocker) {
        return report.conditions(all -> all.blocked(Conditions.CLEANED_UP, blocker));
    }
}
