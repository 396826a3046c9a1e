package dev.rekindle.dispatch;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dispatch.render.internal.Neighbour;
import dev.rekindle.dispatch.render.internal.WorkloadPlacement;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Reads what {@link WorkloadPlacement} needs, just before a prepareData Job is released.
 *
 * <p>The new instances of a Restore or an OpsRequest are placed in order: each waits until the volumes of those before it
 * exist, which takes seconds. Their Jobs then run at the same time.
 */
record PlacementReader(Pass pass, StepOrder order, int index, Job job) {
    /** Gives the Job's node affinity. It is empty if the Job's place does not depend on any other Pod. */
    Step<Optional<NodeAffinity>> nodeAffinity() {
        Optional<PrepareDataConfig.Scheduling> rules = Optional.ofNullable(
                        order.restore().getSpec().prepareDataConfig())
                .filter(config -> order.step().kind() == PlanStep.Action.PrepareData)
                .map(PrepareDataConfig::schedulingSpec)
                .filter(given -> requireNonNullElse(given.nodeName(), "").isEmpty());
        if (rules.isEmpty()) {
            return Step.go(Optional.empty());
        }
        return Step.from(Async.found(ownClaims().stream(), name -> pass.fresh(Kind.CLAIM, name)))
                .map(Map::values)
                .then(own -> own.stream().anyMatch(this::followsItsPod)
                        ? place(rules.get(), labelsOf(own))
                        : Step.go(Optional.empty()));
    }

    private List<String> ownClaims() {
        return claimsWhere(claim -> claim.mountedBy(index));
    }

    private List<String> claimsWhere(Predicate<RestorePlan.PlannedClaim> wanted) {
        return requireNonNull(order.restore().status().plan()).claims().stream()
                .filter(wanted)
                .map(RestorePlan.PlannedClaim::name)
                .toList();
    }

    /** Whether the claim's volume will be made wherever the Job's Pod is scheduled. */
    private boolean followsItsPod(PersistentVolumeClaim claim) {
        return !Claims.bound(claim)
                && Optional.ofNullable(claim.getSpec().getStorageClassName())
                        .flatMap(name -> new Caches(pass).get(Kind.STORAGE_CLASS, name))
                        .filter(found ->
                                "WaitForFirstConsumer".equals(found.keptFields().getVolumeBindingMode()))
                        .isPresent();
    }

    private static Map<String, String> labelsOf(Collection<PersistentVolumeClaim> claims) {
        Map<String, String> labels = new HashMap<>();
        claims.forEach(claim -> labels.putAll(claim.getMetadata().getLabels()));
        return labels;
    }

    private Step<Optional<NodeAffinity>> place(PrepareDataConfig.Scheduling rules, Map<String, String> labels) {
        boolean ordered = WorkloadPlacement.dependsOnOtherPods(rules);
        Step<List<List<PersistentVolumeClaim>>> earlier =
                ordered ? Step.from(earlierClaimNames()).then(this::awaitVolumes) : Step.go(List.of());
        return earlier.then(
                instances -> Step.from(readPods()).then(pods -> placeAmong(pods, rules, labels, instances)));
    }

    private Step<Optional<NodeAffinity>> placeAmong(
            List<Pod> pods,
            PrepareDataConfig.Scheduling rules,
            Map<String, String> labels,
            List<List<PersistentVolumeClaim>> earlier) {
        List<Pod> staying =
                pods.stream().filter(pod -> replacedOrdinal(pod).isEmpty()).toList();
        Optional<Long> ordinal = ownOrdinal();
        Optional<String> presentNode = pods.stream()
                .filter(pod -> ordinal.isPresent() && replacedOrdinal(pod).equals(ordinal))
                .map(pod -> pod.getSpec().getNodeName())
                .findFirst();
        if (presentNode.isEmpty()
                && keptClaims().isEmpty()
                && !WorkloadPlacement.dependsOnOtherPods(rules)
                && staying.stream().noneMatch(pod -> WorkloadPlacement.repels(pod, labels))) {
            return Step.go(Optional.empty());
        }
        return decide(rules, labels, staying, earlier)
                .map(placed -> placed.map(affinity -> presentNode
                        .map(node -> WorkloadPlacement.preferring(node, affinity))
                        .orElse(affinity)));
    }

    private Optional<Long> ownOrdinal() {
        return ownClaims().stream().findFirst().flatMap(Names::ordinal);
    }

    /** The claims that a Rollback leaves to this Job's instance. */
    private List<String> keptClaims() {
        return Meta.annotation(order.restore(), Labels.KEPT_CLAIMS).stream()
                .flatMap(patterns -> Stream.of(patterns.split(",", -1)))
                .filter(not(String::isEmpty))
                .map(pattern -> pattern.endsWith("-") ? pattern + ownOrdinal().orElse(0L) : pattern)
                .toList();
    }

    private Uni<NodeAffinity> besideKeptVolumes(NodeAffinity affinity, List<Node> nodes) {
        return Reads.allFound(keptClaims(), name -> pass.fresh(Kind.CLAIM, name))
                .chain(claims ->
                        neighbourOf(claims.stream().filter(Claims::bound).toList(), nodes))
                .map(kept -> WorkloadPlacement.within(kept, nodes, affinity));
    }

    /** The Pod's ordinal, if it is a Pod of the StatefulSet that a Rollback will stop. */
    private Optional<Long> replacedOrdinal(Pod pod) {
        return Meta.annotation(order.restore(), Labels.REPLACES)
                .flatMap(set -> Names.ordinal(Meta.name(pod))
                        .filter(ordinal -> Meta.name(pod).equals(set + "-" + ordinal)));
    }

    private Uni<List<Pod>> readPods() {
        return pass.api()
                .list(Kind.POD, Query.in(pass.namespace()))
                .map(pods -> pods.stream()
                        .filter(pod ->
                                pod.getSpec().getNodeName() != null && !Pods.ended(pod) && !Meta.terminating(pod))
                        .toList());
    }

    /** The claims of each new instance that comes before this Job's: first in the OpsRequest, then in the Restore. */
    private Uni<List<List<String>>> earlierClaimNames() {
        // The claims of a Job that has failed may never get a volume, and the Restore will fail in any case.
        if (order.restore().status().allActions().stream()
                .anyMatch(action -> action.status() == RestoreAction.State.Failed)) {
            return just(List.of());
        }
        List<List<String>> own = requireNonNull(order.restore().status().plan()).jobsInOrder(order.step()).stream()
                .takeWhile(other -> other != index)
                .map(before -> claimsWhere(claim -> claim.mountedBy(before) && !claim.mountedBy(index)))
                .toList();
        return readRequest()
                .map(request -> Stream.concat(request.stream().flatMap(this::earlierIn), own.stream())
                        .filter(not(List::isEmpty))
                        .toList());
    }

    private Uni<Optional<OpsRequest>> readRequest() {
        return just(Meta.controller(order.restore())
                        .filter(owner -> owner.getKind().equals(Kind.OPS_REQUEST.name())))
                .chain(Reads.ifFound(owner -> pass.fresh(Kind.OPS_REQUEST, owner.getName())));
    }

    private Stream<List<String>> earlierIn(OpsRequest request) {
        return Stream.ofNullable(request.status().plan())
                .flatMap(plan -> plan.allInstances().stream())
                .takeWhile(instance -> !instance.restoreName().equals(Meta.name(order.restore())))
                .map(instance -> List.copyOf(instance.claims().values()));
    }

    private Step<List<List<PersistentVolumeClaim>>> awaitVolumes(List<List<String>> instances) {
        if (instances.isEmpty()) {
            return Step.go(List.of());
        }
        return Step.from(pass.freshList(Kind.CLAIM, Query.in(pass.namespace())))
                .map(claims -> claims.stream().filter(Claims::bound).collect(toMap(Meta::name, claim -> claim)))
                .decide(bound -> Verdict.all(
                        instances.stream().map(names -> allBound(names, bound)).toList()));
    }

    private Verdict<List<PersistentVolumeClaim>> allBound(
            List<String> names, Map<String, PersistentVolumeClaim> bound) {
        return Verdict.all(names.stream()
                .map(name -> Optional.ofNullable(bound.get(name))
                        .map(Verdict::go)
                        .orElseGet(() -> waitFor(
                                Reason.ClaimUnbound,
                                "Job %s starts once claim %s has a volume, since the workload's scheduling rules depend on where that volume is. If this lasts, see the Restore of that claim."
                                        .formatted(Meta.name(job), name))))
                .toList());
    }

    private Step<Optional<NodeAffinity>> decide(
            PrepareDataConfig.Scheduling rules,
            Map<String, String> labels,
            List<Pod> pods,
            List<List<PersistentVolumeClaim>> earlier) {
        if (!Jobs.suspended(job) || (job.getStatus() != null && job.getStatus().getStartTime() != null)) {
            return Step.go(unplaced("something resumed it before its release, and its Pod can no longer be changed"));
        }
        Uni<Optional<NodeAffinity>> placed = pass.api()
                .list(Kind.NODE, Query.in(""))
                .chain(nodes -> each(earlier, claims -> neighbourOf(claims, nodes))
                        .map(instances ->
                                new WorkloadPlacement(rules, labels, nodes, neighboursOf(pods, nodes), instances))
                        .chain(placement -> besideKeptVolumes(placement.nodeAffinity(), nodes)))
                .map(Optional::of);
        return Step.from(placed)
                .onFailure(ApiException.withCode(403), denied -> go(unplaced("the operator may not list nodes")));
    }

    private static List<Neighbour> neighboursOf(List<Pod> pods, List<Node> nodes) {
        Map<String, Node> byName = nodes.stream().collect(toMap(Meta::name, node -> node));
        return pods.stream().map(pod -> Neighbour.ofPod(pod, byName)).toList();
    }

    private Uni<Neighbour> neighbourOf(List<PersistentVolumeClaim> claims, List<Node> nodes) {
        return Reads.allFound(
                        claims,
                        claim -> pass.api()
                                .get(
                                        Kind.VOLUME,
                                        ObjectKey.clusterScoped(claim.getSpec().getVolumeName())))
                .map(volumes -> Neighbour.ofVolumes(labelsOf(claims), volumes, nodes));
    }

    private Optional<NodeAffinity> unplaced(String why) {
        Events.warning(
                pass,
                order.restore(),
                "PlacementUnchecked",
                "Job %s may put its volumes where the workload's Pod cannot run, because %s."
                        .formatted(Meta.name(job), why));
        return Optional.empty();
    }
}
