package dev.rekindle.dispatch;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.dispatch.render.Receipt;
import dev.rekindle.dispatch.render.RestoreJobs;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.JobImages;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.util.List;

/**
 * Creates the Jobs of one {@link StepOrder}, suspended. Every Job is rendered, and its target verified, before the
 * first Job is created. {@link JobRelease} starts them later.
 */
public record Dispatch(Pass pass, StepOrder order, JobImages images) {
    /** A slot's Job, which was either found in the cluster or has just been rendered. */
    private record SlotJob(StepOrder.Slot slot, Job job, boolean exists) {}

    /** Gives the record of each Job, for the Restore's status. */
    Step<List<RestoreAction>> create() {
        return Step.each(order.slots(), this::findOrRender).then(jobs -> Step.each(jobs, this::ensure));
    }

    /**
     * A Job that exists is the record of its action, even if it could no longer be rendered. A prepareData Job that can be
     * rendered needs no read, since its creation meets any Job that exists.
     */
    private Step<SlotJob> findOrRender(StepOrder.Slot slot) {
        RestoreJobs jobs = new RestoreJobs(order, slot, images);
        if (slot.target() == null && jobs.prepareData() instanceof Verdict.Go<Job> rendered) {
            return Step.go(new SlotJob(slot, rendered.value(), false));
        }
        return new JobRunner(pass)
                .existing(jobs.name(), order.restore().uid())
                .then(found -> found.isPresent()
                        ? Step.go(new SlotJob(slot, found.get(), true))
                        : Step.of(render(slot)).map(job -> new SlotJob(slot, job, false)));
    }

    /** Gives the Job as it would be created now. It only reads. */
    public Uni<Verdict<Job>> render(StepOrder.Slot slot) {
        RestoreJobs jobs = new RestoreJobs(order, slot, images);
        if (slot.target() == null) {
            return just(jobs.prepareData());
        }
        TargetReader targets = new TargetReader(pass, order);
        return targets.readEvidence(slot.target())
                .then(evidence -> targets.verifyAndRender(evidence, jobs))
                .verdict();
    }

    private Step<RestoreAction> ensure(SlotJob wanted) {
        Step<Job> job = wanted.exists()
                ? Step.go(wanted.job())
                : new JobRunner(pass)
                        .create(wanted.job(), images)
                        .invoke(created -> warnOfSkippedVolumes(wanted))
                        .invoke(created -> new JobRunner(pass).warnOfUnknownPort(order.restore(), created));
        return job.map(existing -> Receipt.actionFor(existing, order.step(), wanted.slot()));
    }

    private void warnOfSkippedVolumes(SlotJob created) {
        if (order.step().kind() != PlanStep.Action.PostReadyJob) {
            return;
        }
        ActionSet.Step step = order.sources()
                .actionSet()
                .restoreSteps()
                .postReady()
                .get(order.step().position());
        if (requireNonNull(step.job()).onTargetNode()) {
            ReadyConfig.JobAction action = requireNonNull(
                    requireNonNull(order.restore().getSpec().readyConfig()).jobAction());
            DataAccess.skippedVolumes(
                            created.job(),
                            requireNonNull(created.slot().target()).name(),
                            action.target().volumeMounts())
                    .ifPresent(warning -> Events.warning(pass, order.restore(), "VolumeSkipped", warning));
        }
    }
}
