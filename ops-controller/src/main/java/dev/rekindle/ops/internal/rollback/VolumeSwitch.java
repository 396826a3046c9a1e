package dev.rekindle.ops.internal.rollback;

import static dev.rekindle.kube.Async.each;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.internal.SetAside;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.internal.VolumeHandOver;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import dev.rekindle.ops.plan.internal.SwitchRules;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The two stages of a Rollback that only go forward: stopping the Pods, and swapping the volumes. Nothing here refuses,
 * unless the namespace is being deleted.
 *
 * <p>The fence, and not the replica count, keeps Pods from starting, so it does no harm if somebody raises the replicas.
 * From here on the StatefulSet is known by its name, since a namesake would use the same claims.
 *
 * @param pods the Pods that mount a claim of the Rollback
 * @param workload empty if the StatefulSet has been deleted
 */
record VolumeSwitch(
        RollbackPass current, List<Pod> pods, VolumeHandOver handOver, Optional<StatefulSetClaims> workload) {

    /** The Pods are read before the claims. A Pod that mounts the name of a claim that is still there mounts that very claim. */
    static Step<VolumeSwitch> read(RollbackPass current) {
        return Step.from(Reads.both(
                        current.readPods(), RollbackPass.readSet(current.pass(), current.request()), Map::entry))
                .thenAwait(first -> VolumeHandOver.read(
                        current.pass(),
                        current.rollback().moves(),
                        (handOver, claims) -> new VolumeSwitch(
                                current,
                                first.getKey(),
                                handOver,
                                first.getValue().map(set -> new StatefulSetClaims(set, claims)))))
                .check(observed -> current.stageStillHolds());
    }

    /** Fences the claims while the database still serves, and then stops its Pods. */
    Step<OpsReport> stop() {
        RollbackPlan rollback = current.rollback();
        RollbackPlan complete = workload.map(
                        live -> new SwitchRules(current.request(), current.plan(), live).withMoves())
                .orElse(rollback);
        if (complete.moves().size() > rollback.moves().size()) {
            return Step.go(
                    current.recording(complete, "The StatefulSet has made another claim, which is set aside too."));
        }
        return handOver.protect()
                .then(handOver::fence)
                .then(() -> Step.of(SwitchRules.noOtherPods(
                        current.setName(), rollback, onOldClaims(VolumeSwitch::isScheduled), true)))
                .then(this::releaseStagedClaims)
                .then(this::stopPods)
                .map(stopped -> current.recording(
                        rollback.withStage(RollbackPlan.Stage.Swapping)
                                .withStoppedAt(current.report().now()),
                        "The Pods have stopped, and the volumes are being swapped."));
    }

    /** This frees the staged claims' share of a quota, and takes no downtime. A name that is not fenced gets its volume later. */
    private Step<?> releaseStagedClaims() {
        Set<String> fenced = namesOfOldClaims();
        VolumeHandOver staged = handOver.only(
                move -> !move.move().setAside() && fenced.contains(move.move().toClaim()));
        return staged.reserve().then(staged::liftFences);
    }

    /** The StatefulSet controller would not stop a Pod while one of a lower ordinal is unhealthy, so the request deletes the Pods itself. */
    private Step<?> stopPods() {
        List<Pod> instances = instancesOnOldClaims();
        boolean parallel = workload.filter(
                        live -> !"Parallel".equals(live.set().getSpec().getPodManagementPolicy()))
                .isEmpty();
        return Step.after(delete(SwitchRules.nextToStop(instances, parallel)))
                .then(this::scaleToZero)
                .then(() -> awaitEnd(instances));
    }

    private Set<String> namesOfOldClaims() {
        return handOver.where(move -> move.from().isPresent()).stream()
                .map(move -> move.move().fromClaim())
                .collect(toSet());
    }

    private List<Pod> onOldClaims(Predicate<Pod> wanted) {
        Set<String> old = namesOfOldClaims();
        return pods.stream()
                .filter(wanted)
                .filter(pod -> !Collections.disjoint(Pods.claimNames(pod.getSpec()), old))
                .toList();
    }

    /** A Pod without a node will never get one while its claim is fenced, so it holds nothing up. */
    private static boolean isScheduled(Pod pod) {
        return pod.getSpec().getNodeName() != null;
    }

    private List<Pod> instancesOnOldClaims() {
        return onOldClaims(pod -> StatefulSetClaims.isInstance(current.setName(), pod));
    }

    private Uni<?> delete(List<Pod> doomed) {
        return each(doomed, pod -> current.pass().api().delete(Kind.POD, pod));
    }

    /** With whenScaled: Delete, scaling down would delete the claims that are to be kept. The fence is enough then. */
    private Step<?> scaleToZero() {
        return workload.filter(live -> live.replicas() > 0
                        && (current.rollback().keptClaims().isEmpty() || !live.deletesClaimsWhenScaled()))
                .<Step<?>>map(live -> Step.after(current.pass()
                        .api()
                        .patch(Kind.STATEFUL_SET, live.set(), Map.of("spec", Map.of("replicas", 0)))))
                .orElseGet(Step::proceed);
    }

    /** A Pod whose containers have ended for good writes no more. Kubernetes itself keeps its claims until the Pod has gone. */
    private static Step<?> awaitEnd(List<Pod> mounting) {
        List<Pod> pods = mounting.stream().filter(pod -> !Pods.ended(pod)).toList();
        return pods.isEmpty()
                ? Step.proceed()
                : Step.waitFor(Reason.PodTerminating.because(
                        "The switch waits for Pod %s to stop. If this lasts, check the node, and delete the Pod by force once that node is known to be down."
                                .formatted(Text.list(
                                        pods.stream().map(Meta::name).sorted().toList()))));
    }

    /** Ends the old history, hands the volumes over, and gives the StatefulSet its replicas back. */
    Step<OpsReport> swap() {
        VolumeHandOver incoming = handOver.only(move -> !move.move().setAside());
        return Step.from(new HistoryChange(current).archiversAreStopping())
                .check(archivers -> oldClaimsAreUnmounted())
                .check(archivers -> handOver.protect())
                .check(archivers -> handOver.reserve())
                .check(archivers -> incoming.awaitReservations())
                .then(archivers -> Step.of(archivers))
                .then(handOver::liftFences)
                .then(incoming::bind)
                .then(this::restoreReplicas)
                .map(restored -> starting());
    }

    /** A StatefulSet controller or a scheduler whose cache is behind can still have put a Pod on a fenced claim. */
    private Step<?> oldClaimsAreUnmounted() {
        return Step.after(delete(SwitchRules.nextToStop(instancesOnOldClaims(), true)))
                .then(() -> awaitEnd(onOldClaims(VolumeSwitch::isScheduled)));
    }

    /** The annotation makes the StatefulSet controller look again at once, even if the replica count is unchanged. */
    private Step<?> restoreReplicas() {
        Map<String, ?> patch = Map.of(
                "metadata",
                        Map.of(
                                "annotations",
                                Map.of(
                                        Labels.HISTORY,
                                        new HistoryChange(current).history().id())),
                "spec", Map.of("replicas", current.plan().parts().get(0).toReplicas()));
        return Step.after(each(
                workload.stream().toList(), live -> current.pass().api().patch(Kind.STATEFUL_SET, live.set(), patch)));
    }

    private OpsReport starting() {
        OpsReport report = current.recording(
                current.rollback().withStage(RollbackPlan.Stage.Starting),
                "The volumes have been swapped, and the Pods are starting.");
        String whereTo =
                "The old volumes are kept as the claims %s, and Rekindle never deletes them. To delete them for good, run:%n%s"
                        .formatted(
                                Text.list(current.rollback().setAsideClaims()),
                                new SetAside(current.request()).deletion());
        return report.with(report.status().withReplicaChange(OpsStatus.ReplicaChange.Applied))
                .conditions(all -> all.met(SetAside.CONDITION, SetAside.CONDITION, whereTo));
    }
}
