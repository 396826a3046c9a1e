package dev.rekindle.ops.plan.internal;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.VolumeMove;
import dev.rekindle.api.ops.internal.SetAside;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Decides whether a Rollback's switch can begin, which volumes it moves, and which Pods it stops. */
public record SwitchRules(OpsRequest request, ScaleOutPlan plan, StatefulSetClaims workload) {
    /** Kubernetes writes these annotations about one claim's binding, and kubectl about one manifest. */
    private static final Pattern OF_ONE_CLAIM =
            Pattern.compile("(pv|volume|volume\\.beta|kubectl)\\.kubernetes\\.io/.*");

    private RollbackPlan rollback() {
        return requireNonNull(plan.rollback());
    }

    /** Waits while the StatefulSet has other instances than the plan was made for. What has been staged stays good meanwhile. */
    public Verdict<SwitchRules> sameInstances() {
        ScaleOutPlan.Part planned = plan.parts().get(0);
        return workload.shape().equals(planned.shapeBefore())
                ? Verdict.go(this)
                : Verdict.waitFor(
                        Reason.WorkloadChanged,
                        "The Rollback was planned for %d replicas from ordinal %d, and StatefulSet %s now has %s. Scale it back and the request goes on, or cancel the request and create it again."
                                .formatted(
                                        planned.fromReplicas(),
                                        planned.instances().get(0).ordinal(),
                                        workload.name(),
                                        workload.shape()));
    }

    /** Waits until every instance's claims are Bound. A name without a claim could not be fenced. */
    public Verdict<SwitchRules> claimsAreBound() {
        return plan.allClaims().stream()
                .filter(claim -> workload.bound(claim).isEmpty())
                .findFirst()
                .map(claim -> Verdict.<SwitchRules>waitFor(
                        Reason.ClaimUnbound,
                        "Claim %s is missing, is not Bound, or is being deleted. The switch needs every instance's claims to be Bound, even to an empty volume. Let the StatefulSet create the claim, or scale the StatefulSet down and create the request again."
                                .formatted(claim)))
                .orElseGet(() -> Verdict.go(this));
    }

    /** Refuses if a staged claim is not the one that was filled. */
    public Optional<Problem> stagedClaimChanged() {
        return rollback().swaps().stream()
                .filter(swap -> swap.stagedClaim() != null
                        && !workload.bound(swap.stagedClaim())
                                .map(Meta::uid)
                                .equals(Optional.ofNullable(swap.stagedUid())))
                .findFirst()
                .map(swap -> Reason.ClaimChanged.because(
                        "Claim %s was deleted or replaced before the switch. The database is untouched. Create the request again."
                                .formatted(swap.stagedClaim())));
    }

    /**
     * Waits while any Pod but the StatefulSet's own has one of the claims. An archiver is stopped by the switch, and the
     * ended Job of a Backup is deleted once its claim is.
     */
    public static <T> Verdict<T> noOtherPods(String setName, RollbackPlan rollback, List<Pod> pods, T value) {
        Set<String> claims = Stream.concat(
                        rollback.swaps().stream().map(RollbackPlan.Swap::claim), rollback.stagedClaims().stream())
                .collect(toSet());
        List<String> holders = pods.stream()
                .filter(pod -> !StatefulSetClaims.isInstance(setName, pod) && !goesByItself(pod))
                .flatMap(pod -> Pods.claimNames(pod.getSpec()).stream()
                        .filter(claims::contains)
                        .map(claim -> "Pod %s mounts claim %s".formatted(Meta.name(pod), claim)))
                .sorted()
                .toList();
        return holders.isEmpty()
                ? Verdict.go(value)
                : Verdict.waitFor(
                        Reason.ClaimInUse,
                        "%s. The database is not stopped until every such Pod has been deleted, even if it has ended."
                                .formatted(Text.list(holders)));
    }

    /** Of a Backup's Pods, only an archiver's is restarted by the kubelet. */
    private static boolean goesByItself(Pod pod) {
        return Meta.label(pod, Labels.BACKUP_UID).isPresent()
                && (Pods.ended(pod) || "OnFailure".equals(pod.getSpec().getRestartPolicy()));
    }

    /** The plan with a move for every staged volume, and for every volume that a claim of the StatefulSet has now. Recorded moves stay. */
    public RollbackPlan withMoves() {
        List<VolumeMove> recorded = rollback().moves();
        List<RollbackPlan.Swap> swaps = new RollbackPlanner(request, workload)
                .withLeftOvers(rollback().swaps(), rollback().keptClaims());
        Set<String> moving = recorded.stream().map(VolumeMove::fromClaim).collect(toSet());
        Set<String> volumes = recorded.stream().map(VolumeMove::volume).collect(toSet());
        Stream<VolumeMove> further = swaps.stream()
                .flatMap(swap -> Stream.of(handOver(swap), setAside(swap)))
                .flatMap(Optional::stream)
                .filter(move -> !moving.contains(move.fromClaim()) && !volumes.contains(move.volume()));
        List<VolumeMove> moves = Stream.concat(recorded.stream(), further).toList();
        Set<String> targets = moves.stream().map(VolumeMove::toClaim).collect(toSet());
        // A left-over claim may have been deleted since the plan was made.
        return rollback()
                .withMoves(moves)
                .withSwaps(swaps.stream()
                        .map(swap -> targets.contains(swap.setAsideClaim())
                                ? swap
                                : new RollbackPlan.Swap(swap.claim(), swap.stagedClaim(), swap.stagedUid(), null))
                        .filter(swap -> swap.stagedClaim() != null || swap.setAsideClaim() != null)
                        .toList());
    }

    /** The new claim looks like the one that it replaces, since backup tools and GitOps tools go by labels and annotations. */
    private Optional<VolumeMove> handOver(RollbackPlan.Swap swap) {
        return workload.slotOf(swap.claim()).flatMap(slot -> handOver(swap, slot));
    }

    private Optional<VolumeMove> handOver(RollbackPlan.Swap swap, StatefulSetClaims.Slot slot) {
        ObjectMeta model = workload.bound(swap.claim()).orElse(slot.template()).getMetadata();
        Map<String, String> labels = new TreeMap<>(model.getLabels());
        labels.remove(Labels.RESTORE_UID);
        labels.putAll(workload.labelsOf(slot));
        labels.put(Labels.OPS_UID, request.uid());
        Map<String, String> annotations = new TreeMap<>(model.getAnnotations());
        annotations.keySet().removeIf(OF_ONE_CLAIM.asMatchPredicate());
        annotations.remove(Labels.VOLUME_VERSION);
        return Optional.ofNullable(swap.stagedClaim())
                .flatMap(workload::bound)
                .map(staged -> move(staged, swap.claim(), false, labels, annotations));
    }

    private Optional<VolumeMove> setAside(RollbackPlan.Swap swap) {
        Map<String, String> annotations = Map.of(
                Labels.SET_ASIDE_FROM,
                swap.claim(),
                Labels.KEPT_CLAIMS,
                String.join(",", rollback().keptClaims()));
        return workload.bound(swap.claim())
                .map(old -> move(
                        old, requireNonNull(swap.setAsideClaim()), true, new SetAside(request).labels(), annotations));
    }

    /** A claim whose expansion is pending asks for more than its volume has, and a new claim of that size would not bind. */
    private static VolumeMove move(
            PersistentVolumeClaim from,
            String to,
            boolean setAside,
            Map<String, String> labels,
            Map<String, String> annotations) {
        Quantity requested = StatefulSetClaims.requested(from);
        Quantity storage = Collections.min(
                List.of(requested, from.getStatus().getCapacity().getOrDefault("storage", requested)));
        return new VolumeMove(
                from.getSpec().getVolumeName(),
                Meta.name(from),
                Meta.uid(from),
                to,
                null,
                setAside,
                storage.toString(),
                labels,
                annotations);
    }

    /** Gives the Pods to delete now. Unless the StatefulSet is Parallel, they go one at a time, the highest ordinal first. */
    public static List<Pod> nextToStop(List<Pod> instances, boolean parallel) {
        List<Pod> running =
                instances.stream().filter(pod -> !Meta.terminating(pod)).toList();
        if (parallel) {
            return running;
        }
        return instances.stream().anyMatch(pod -> Meta.terminating(pod) && !Pods.ended(pod))
                ? List.of()
                : running.stream()
                        .max(comparing(pod -> Names.ordinal(Meta.name(pod)).orElseThrow()))
                        .stream()
                        .toList();
    }
}
