package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Limits;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.PodSelector;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The Jobs of a step: what each reads, and where it writes. */
public final class Slots {
    private Slots() {}

    public static List<StepOrder.Slot> forClaims(Restore restore, Move.Fill fill, Backup backup) {
        List<WantedClaim> claims = WantedClaim.of(restore.getSpec());
        BackupMethod method = requireNonNull(backup.status().backupMethod());
        List<String> sourcePods = fill.step().sourcePods();
        return fill.jobs().stream()
                .map(job -> new StepOrder.Slot(
                        job,
                        sourcePods.isEmpty() ? null : sourcePods.get(job),
                        claims.stream()
                                .filter(claim -> claim.mountedBy(job))
                                .map(claim -> new StepOrder.ClaimMount(
                                        claim.name(), claim.mountPath(method).orElseThrow(), claim.labels()))
                                .toList(),
                        null))
                .toList();
    }

    public static Verdict<List<StepOrder.Slot>> forPods(Restore restore, PlanStep step, Backup backup, List<Pod> pods) {
        ReadyConfig ready = requireNonNull(restore.getSpec().readyConfig());
        long used = restore.status().allActions().stream()
                .filter(action -> !action.fillsClaims())
                .count();
        return choose(selector(ready, step), restore.status(), pods)
                .check(chosen -> Optional.of(used + chosen.size())
                        .filter(jobs -> jobs > Limits.POST_READY_JOBS)
                        .map(jobs -> Reason.LimitExceeded.because(
                                "Step %s would bring the postReady Jobs to %d, and the limit is %d. Narrow the podSelector."
                                        .formatted(step.name(), jobs, Limits.POST_READY_JOBS))))
                .then(chosen -> Verdict.all(IntStream.range(0, chosen.size())
                        .mapToObj(index -> {
                            Pod pod = chosen.get(index);
                            RestoreAction.TargetPod target = new RestoreAction.TargetPod(Meta.name(pod), Meta.uid(pod));
                            return step.sourcePods().isEmpty()
                                    ? go(new StepOrder.Slot(index, null, List.of(), target))
                                    : SourcePods.forPod(
                                                    pod,
                                                    step,
                                                    backup,
                                                    requireNonNull(ready.jobAction())
                                                            .requiredPolicyForAllPodSelection())
                                            .map(source -> new StepOrder.Slot(index, source, List.of(), target));
                        })
                        .toList()))
                .then(slots -> everyCopyPlaced(step, slots));
    }

    /** Steps build on one another, so one Pod stays the choice until it no longer matches, as after a failover. */
    private static Verdict<List<Pod>> choose(PodSelector selector, RestoreStatus status, List<Pod> pods) {
        Optional<String> loaded = Stream.ofNullable(status.plan())
                .flatMap(plan -> plan.steps().stream())
                .filter(step -> step.kind() == PlanStep.Action.PostReadyJob && !selector.selectsAll())
                .flatMap(step -> status.actionsOf(step).stream())
                .map(action -> requireNonNull(action.target()).name())
                .reduce((earlier, later) -> later);
        Optional<Pod> same = pods.stream()
                .filter(pod -> loaded.filter(Meta.name(pod)::equals).isPresent())
                .findFirst();
        if (loaded.isEmpty()
                || same.filter(pod -> !Selectors.matches(
                                selector.labelSelector(), pod.getMetadata().getLabels()))
                        .isPresent()) {
            return Pods.choose(selector, pods);
        }
        return same.filter(Pods::available)
                .map(pod -> go(List.of(pod)))
                .orElseGet(() -> waitFor(
                        Reason.TargetPodNotReady,
                        "Waiting for Pod %s, which the step before worked on, to be Ready.".formatted(loaded.get())));
    }

    /** A workload that starts its Pods one by one has not got them all when the first is Ready. */
    private static Verdict<List<StepOrder.Slot>> everyCopyPlaced(PlanStep step, List<StepOrder.Slot> slots) {
        List<String> left = step.sourcePods().stream()
                .filter(copy -> slots.stream().noneMatch(slot -> copy.equals(slot.sourcePod())))
                .toList();
        return left.isEmpty()
                ? go(slots)
                : waitFor(
                        Reason.TargetPodNotReady,
                        "Waiting for a Pod to take the copy of %s. Add replicas, or name one copy with OneToMany in a new Restore."
                                .formatted(Text.list(left)));
    }

    /** The selector of a postReady step. An exec step runs in every match. */
    public static PodSelector selector(ReadyConfig ready, PlanStep step) {
        if (step.kind() == PlanStep.Action.PostReadyJob) {
            return requireNonNull(ready.jobAction()).target().podSelector();
        }
        LabelSelector every = requireNonNull(ready.execAction()).target().podSelector();
        return new PodSelector(
                every.getMatchLabels(), every.getMatchExpressions(), PodSelector.Strategy.All, null, null);
    }
}
