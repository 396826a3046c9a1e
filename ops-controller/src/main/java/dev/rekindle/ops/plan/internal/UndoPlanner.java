package dev.rekindle.ops.plan.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.RollbackPlanBuilder;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.internal.SetAside;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Plans an undo from the set-aside claims alone, since they outlive the request that set them aside. */
public record UndoPlanner(OpsRequest request, StatefulSetClaims workload) {

    private String undone() {
        return requireNonNull(requireNonNull(request.getSpec().rollback()).undo());
    }

    /** Gives the plan to pin, without its policies. */
    public Verdict<ScaleOutPlan> plan() {
        Map<String, PersistentVolumeClaim> setAside = setAsideClaims();
        if (setAside.isEmpty()) {
            return Verdict.refuse(
                    Reason.NothingToUndo,
                    "No claim of StatefulSet %s is set aside by request %s. Either that request never switched, or it has been undone already, or its claims were deleted. See what is set aside with: kubectl get pvc -n %s -l %s -L %4$s"
                            .formatted(
                                    workload.name(),
                                    undone(),
                                    request.getMetadata().getNamespace(),
                                    Labels.SET_ASIDE_BY));
        }
        List<String> kept = keptClaims(setAside.values());
        RollbackPlanner planner = new RollbackPlanner(request, workload);
        Set<String> ofInstances =
                workload.slots(kept).stream().map(StatefulSetClaims.Slot::claim).collect(toSet());
        List<RollbackPlan.Swap> swaps = setAside.entrySet().stream()
                .map(back -> new RollbackPlan.Swap(
                        back.getKey(),
                        Meta.name(back.getValue()),
                        Meta.uid(back.getValue()),
                        ofInstances.contains(back.getKey()) ? planner.setAsideName(back.getKey()) : null))
                .toList();
        RollbackPlan rollback = RollbackPlanBuilder.builder()
                .stage(RollbackPlan.Stage.Staged)
                .target("the volumes that request %s set aside".formatted(undone()))
                .swaps(planner.withLeftOvers(swaps, kept))
                .keptClaims(kept)
                .extraStorage("0")
                .build();
        return Verdict.unless(
                        missing(ofInstances, setAside)
                                .or(() -> keptThoughSetAside(kept, setAside))
                                .or(() -> unfit(setAside)),
                        rollback)
                .map(plan -> planner.wholePlan(plan, "", ""));
    }

    /** Gives the claims by the name of the StatefulSet's claim that each came from. Of two requests of one name, the later counts. */
    private Map<String, PersistentVolumeClaim> setAsideClaims() {
        NavigableMap<String, Map<String, PersistentVolumeClaim>> byRequest = new TreeMap<>();
        workload.claims().values().stream()
                .filter(claim -> Meta.hasLabel(claim, Labels.SET_ASIDE_BY, SetAside.labelValue(undone())))
                .filter(claim -> workload.bound(Meta.name(claim)).isPresent()
                        && workload.slotOf(originOf(claim)).isPresent())
                .forEach(claim -> byRequest
                        .computeIfAbsent(Meta.label(claim, Labels.SET_ASIDE_AT).orElse(""), unused -> new TreeMap<>())
                        .put(originOf(claim), claim));
        return byRequest.isEmpty() ? Map.of() : byRequest.lastEntry().getValue();
    }

    private static String originOf(PersistentVolumeClaim claim) {
        return Meta.annotation(claim, Labels.SET_ASIDE_FROM).orElse("");
    }

    private List<String> keptClaims(Collection<PersistentVolumeClaim> setAside) {
        Stream<String> keptThen = setAside.stream()
                .flatMap(claim -> Meta.annotation(claim, Labels.KEPT_CLAIMS).stream())
                .flatMap(names -> Stream.of(names.split(",", -1)));
        return Stream.concat(keptThen, requireNonNull(request.getSpec().rollback()).keepClaims().stream())
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
    }

    private Optional<Problem> missing(Set<String> ofInstances, Map<String, PersistentVolumeClaim> setAside) {
        List<String> lacking = ofInstances.stream()
                .filter(claim -> !setAside.containsKey(claim))
                .sorted()
                .toList();
        return lacking.isEmpty()
                ? Optional.empty()
                : Optional.of(Reason.ClaimNotCovered.because(
                        "Request %s has no volume set aside for claim %s, so the Pods would start on a mix of old and new data. If replicas have been added since, scale back first. Otherwise roll back to a moment before that request."
                                .formatted(undone(), Text.list(lacking))));
    }

    private Optional<Problem> keptThoughSetAside(List<String> kept, Map<String, PersistentVolumeClaim> setAside) {
        return setAside.keySet().stream()
                .map(claim -> workload.slotOf(claim).orElseThrow().volume())
                .filter(kept::contains)
                .findFirst()
                .map(volume -> Reason.InvalidSpec.because(
                        "keepClaims names %s, which request %s swapped, so the Pods would start on a mix of old and new data. Remove it from keepClaims."
                                .formatted(volume, undone())));
    }

    /** If the StatefulSet controller created the claim first, Kubernetes would pass over a volume that is too small, and make an empty one. */
    private Optional<Problem> unfit(Map<String, PersistentVolumeClaim> setAside) {
        for (Map.Entry<String, PersistentVolumeClaim> back : setAside.entrySet()) {
            Quantity wanted = StatefulSetClaims.requested(
                    workload.slotOf(back.getKey()).orElseThrow().template());
            Quantity capacity = back.getValue().getStatus().getCapacity().getOrDefault("storage", wanted);
            if (capacity.compareTo(wanted) < 0) {
                return Optional.of(Reason.ClaimTooSmall.because(
                        "Claim %s has %s, and the StatefulSet's claim template now asks for %s. Expand that claim, then create the request again."
                                .formatted(Meta.name(back.getValue()), capacity, wanted)));
            }
        }
        return Optional.empty();
    }
}
