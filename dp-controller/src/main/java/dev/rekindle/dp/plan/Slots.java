package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Limits;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.PodSelector;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.api.restore.SourcePodPolicy;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Works out the Jobs of one step of a Restore. Each Job is a slot: the source Pod whose copy it reads, and the claims
 * or the target Pod that it writes to.
 */
public final class Slots {
    private Slots() {}

    /** Returns the Jobs of a prepareData step, each with the claims that it mounts. */
    public static List<StepOrder.Slot> forClaims(Restore restore, Move.Fill fill, Backup backup) {
        List<WantedClaim> claims = WantedClaim.of(restore.getSpec());
        BackupMethod method = requireNonNull(backup.status().backupMethod());
        return fill.jobs().stream()
                .map(job -> claimSlot(job, fill.step(), claims, method))
                .toList();
    }

    private static StepOrder.Slot claimSlot(int job, PlanStep step, List<WantedClaim> claims, BackupMethod method) {
        String sourcePod =
                step.sourcePods().isEmpty() ? null : step.sourcePods().get(job);
        List<StepOrder.ClaimMount> mounts = claims.stream()
                .filter(claim -> claim.mountedBy(job))
                .map(claim -> new StepOrder.ClaimMount(
                        claim.name(), claim.mountPath(method).orElseThrow(), claim.labels()))
                .toList();
        return new StepOrder.Slot(job, sourcePod, mounts, null);
    }

    /** Returns the Jobs of a postReady step, one for each target Pod that is chosen from {@code pods}. */
    public static Verdict<List<StepOrder.Slot>> forPods(Restore restore, PlanStep step, Backup backup, List<Pod> pods) {
        ReadyConfig ready = requireNonNull(restore.getSpec().readyConfig());
        return chooseTargetPods(selector(ready, step), restore.status(), pods)
                .check(targets -> checkJobLimit(restore.status(), step, targets.size()))
                .then(targets -> podSlots(targets, step, backup, ready))
                .then(slots -> awaitAPodForEveryCopy(step, slots));
    }

    /**
     * Steps build on one another, so a step uses the target Pod of the step before it. Another Pod is chosen only when
     * that Pod no longer matches the selector, as after a failover.
     */
    private static Verdict<List<Pod>> chooseTargetPods(PodSelector selector, RestoreStatus status, List<Pod> pods) {
        Optional<String> previousName = selector.selectsAll() ? Optional.empty() : previousTargetPod(status);
        if (previousName.isEmpty()) {
            return Pods.choose(selector, pods);
        }
        Optional<Pod> previous = pods.stream()
                .filter(pod -> Meta.name(pod).equals(previousName.get()))
                .findFirst();
        if (previous.isPresent()
                && !Selectors.matches(
                        selector.labelSelector(), previous.get().getMetadata().getLabels())) {
            return Pods.choose(selector, pods);
        }
        return previous.filter(Pods::available)
                .map(pod -> go(List.of(pod)))
                .orElseGet(() -> waitFor(
                        Reason.TargetPodNotReady,
                        "Waiting for Pod %s, which the step before worked on, to be Ready."
                                .formatted(previousName.get())));
    }

    private static Optional<String> previousTargetPod(RestoreStatus status) {
        return Stream.ofNullable(status.plan())
                .flatMap(plan -> plan.steps().stream())
                .filter(step -> step.kind() == PlanStep.Action.PostReadyJob)
                .flatMap(step -> status.actionsOf(step).stream())
                .map(action -> requireNonNull(action.target()).name())
                .reduce((earlier, later) -> later);
    }

    private static Optional<Problem> checkJobLimit(RestoreStatus status, PlanStep step, int newJobs) {
        long jobs = newJobs
                + status.allActions().stream()
                        .filter(action -> !action.fillsClaims())
                        .count();
        if (jobs <= Limits.POST_READY_JOBS) {
            return Optional.empty();
        }
        return Optional.of(Reason.LimitExceeded.because(
                "Step %s would bring the postReady Jobs to %d, and the limit is %d. Narrow the podSelector."
                        .formatted(step.name(), jobs, Limits.POST_READY_JOBS)));
    }

    private static Verdict<List<StepOrder.Slot>> podSlots(
            List<Pod> targets, PlanStep step, Backup backup, ReadyConfig ready) {
        return Verdict.all(IntStream.range(0, targets.size())
                .mapToObj(index -> podSlot(index, targets.get(index), step, backup, ready))
                .toList());
    }

    private static Verdict<StepOrder.Slot> podSlot(
            int index, Pod pod, PlanStep step, Backup backup, ReadyConfig ready) {
        RestoreAction.TargetPod target = new RestoreAction.TargetPod(Meta.name(pod), Meta.uid(pod));
        if (step.sourcePods().isEmpty()) {
            return go(new StepOrder.Slot(index, null, List.of(), target));
        }
        SourcePodPolicy policy = requireNonNull(ready.jobAction()).requiredPolicyForAllPodSelection();
        return SourcePods.forPod(pod, step, backup, policy)
                .map(sourcePod -> new StepOrder.Slot(index, sourcePod, List.of(), target));
    }

    /** A workload may start its Pods one by one, so some target Pods may not exist yet when the first is Ready. */
    private static Verdict<List<StepOrder.Slot>> awaitAPodForEveryCopy(PlanStep step, List<StepOrder.Slot> slots) {
        List<String> unassigned = new ArrayList<>(step.sourcePods());
        unassigned.removeAll(slots.stream().map(StepOrder.Slot::sourcePod).toList());
        return unassigned.isEmpty()
                ? go(slots)
                : waitFor(
                        Reason.TargetPodNotReady,
                        "Waiting for a Pod to take the copy of %s. Add replicas, or name one copy with OneToMany in a new Restore."
                                .formatted(Text.list(unassigned)));
    }

    /** Returns the selector for the target Pods of a postReady step. An exec step runs in every matching Pod. */
    public static PodSelector selector(ReadyConfig ready, PlanStep step) {
        return switch (step.kind()) {
            case PostReadyJob -> requireNonNull(ready.jobAction()).target().podSelector();
            case PostReadyExec ->
                everyMatch(requireNonNull(ready.execAction()).target().podSelector());
            case PrepareData -> throw new IllegalArgumentException("Step " + step.name() + " has no target Pods.");
        };
    }

    private static PodSelector everyMatch(LabelSelector labels) {
        return new PodSelector(
                labels.getMatchLabels(), labels.getMatchExpressions(), PodSelector.Strategy.All, null, null);
    }
}
