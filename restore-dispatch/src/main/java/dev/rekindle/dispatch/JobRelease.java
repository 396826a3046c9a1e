package dev.rekindle.dispatch;

import static dev.rekindle.kube.Async.each;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.dispatch.render.RestoreJobs;
import dev.rekindle.dispatch.verify.Evidence;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/**
 * Starts the suspended Jobs of one {@link StepOrder}, which the Restore has put on record. Every target is verified
 * again before the first Job starts.
 */
record JobRelease(Pass pass, StepOrder order, JobImages images) {
    private record HeldJob(StepOrder.Slot slot, Job job) {}

    /**
     * Gives the names of the Jobs that it has released. A Job that someone suspended after its release stays suspended.
     */
    Step<List<String>> run() {
        return Step.from(Reads.allFound(order.slots(), this::readIfHeld))
                .check(held -> Step.each(held, this::targetIsUnchanged))
                .check(held -> Step.each(held, this::allowExec))
                .then(held -> held.isEmpty() ? Step.go(List.of()) : release(held));
    }

    /** If the first Job's place limits that of the next, only the first is released. That change brings the next pass. */
    private Step<List<String>> release(List<HeldJob> held) {
        HeldJob first = held.get(0);
        return new PlacementReader(pass, order, first.slot().index(), first.job())
                .nodeAffinity()
                .thenAwait(nodes -> each(
                        nodes.isPresent() ? List.of(first) : held,
                        one -> new JobRunner(pass).release(one.job(), nodes).map(Meta::name)));
    }

    private Uni<Optional<HeldJob>> readIfHeld(StepOrder.Slot slot) {
        RestoreAction recorded = order.restore().status().actionsOf(order.step()).stream()
                .filter(action -> action.index() == slot.index())
                .findFirst()
                .orElseThrow();
        return new JobRunner(pass)
                .read(recorded.jobName())
                .map(found -> found.filter(job -> Meta.uid(job).equals(recorded.jobUid()) && Jobs.held(job))
                        .map(job -> new HeldJob(slot, job)));
    }

    /** Any time may have passed since the Job was rendered, if the operator was down in between. */
    private Step<HeldJob> targetIsUnchanged(HeldJob held) {
        RestoreAction.TargetPod pod = held.slot().target();
        if (pod == null) {
            return Step.go(held);
        }
        TargetReader targets = new TargetReader(pass, order);
        return targets.readEvidence(pod)
                .refuseIf(evidence -> replaced(held, pod, evidence))
                .then(evidence -> targets.verifyAndRender(evidence, new RestoreJobs(order, held.slot(), images)))
                .refuseIf(current -> differs(held, current))
                .replaceWith(held);
    }

    private static Optional<Problem> replaced(HeldJob held, RestoreAction.TargetPod pod, Evidence evidence) {
        boolean same = evidence.pod()
                .filter(found -> Meta.uid(found).equals(pod.uid()))
                .isPresent();
        return same ? Optional.empty() : Optional.of(targetChanged(held, "was deleted or replaced"));
    }

    private static Optional<Problem> differs(HeldJob held, Job current) {
        boolean same = protectedVariables(current).equals(protectedVariables(held.job()));
        return same
                ? Optional.empty()
                : Optional.of(
                        targetChanged(held, "changed in topology, expected version or the variables that it imports"));
    }

    /**
     * Gives the target facts with their values, and the names of the variables that choose the data. The API server
     * drops an empty value, so an empty and an absent value count as the same.
     */
    static List<String> protectedVariables(Job job) {
        return job.getSpec().getTemplate().getSpec().getContainers().get(0).getEnv().stream()
                .filter(variable ->
                        Variables.isTargetFact(variable.getName()) || Variables.choosesData(variable.getName()))
                .map(variable -> Variables.isTargetFact(variable.getName())
                        ? variable.getName() + "=" + requireNonNullElse(variable.getValue(), "")
                        : variable.getName())
                .toList();
    }

    private static Problem targetChanged(HeldJob held, String how) {
        return Reason.TargetChanged.because(
                "Pod %s %s after Job %s was built for it. That Job was not run. Create the request again."
                        .formatted(requireNonNull(held.slot().target()).name(), how, Meta.name(held.job())));
    }

    private Step<HeldJob> allowExec(HeldJob held) {
        if (order.step().kind() != PlanStep.Action.PostReadyExec) {
            return Step.go(held);
        }
        return new JobRunner(pass)
                .allowExec(
                        ObservedJob.ofWhole(held.job()),
                        requireNonNull(held.slot().target()).name())
                .replaceWith(held);
    }
}
