package dev.rekindle.deploy.forecast;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dispatch.Dispatch;
import dev.rekindle.dispatch.render.Receipt;
import dev.rekindle.dispatch.render.RestoreJobs;
import dev.rekindle.dp.plan.Move;
import dev.rekindle.dp.restore.internal.RestorePlanFlow;
import dev.rekindle.dp.restore.internal.StepOrders;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The dry run of one Restore. It makes the plan and each step's order as the operator does, and renders the Jobs
 * without creating them.
 */
record RestoreForecast(Pass pass, Restore restore, JobImages images, boolean offline) {
    private static final String POD_CHOSEN_LATER =
            "Each postReady step chooses and verifies its Pod when it starts. The Pod, its variables, its topology and its expected version can differ by then.";

    Uni<Forecast> run() {
        DryRunMode mode = new DryRunMode(
                Forecast.of(restore).withRestoreTime(restore.getSpec().restoreTime()), offline);
        return new RestorePlanFlow(pass, restore)
                .plan(mode)
                .thenAwait(plan -> addSteps(mode.forecast().withPlan(plan), new StepOrders(pass, restore, plan, mode)))
                .verdict()
                .map(mode::conclude);
    }

    private Uni<Forecast> addSteps(Forecast planned, StepOrders orders) {
        restore.setStatus(restore.status().withPlan(orders.plan()));
        Uni<Forecast> forecast = just(planned.withRestoreTime(
                RestoreTime.of(restore).map(Instant::toString).orElse(null)));
        for (PlanStep step : orders.plan().steps()) {
            forecast = forecast.chain(sofar -> addStep(sofar, orders, step));
        }
        return forecast;
    }

    private Uni<Forecast> addStep(Forecast sofar, StepOrders orders, PlanStep step) {
        if (step.kind() != PlanStep.Action.PrepareData) {
            return sofar.then(
                    orders.readSources(step),
                    sources -> addPostReady(sofar.later(POD_CHOSEN_LATER), orders, step, sources));
        }
        Move.Fill allJobs = new Move.Fill(
                step, IntStream.range(0, orders.plan().jobsPerStep()).boxed().toList());
        return sofar.then(orders.toFill(allJobs).then(this::render), jobs -> just(sofar.adding(jobs)));
    }

    private Uni<Forecast> addPostReady(Forecast sofar, StepOrders orders, PlanStep step, StepOrder.Sources sources) {
        StepOrder podless = new StepOrder(pass.waiter(), restore, step, sources, List.of());
        return orders.toLoad(step, sources)
                .onFailure(ApiException.withCode(403), denial -> refuse(Reason.AccessDenied, Text.describe(denial)))
                .then(this::render)
                .match(
                        sofar::adding,
                        blocker -> withoutPod(sofar, podless, blocker),
                        refusal -> refusal.reason() == Reason.AccessDenied
                                ? withoutPod(sofar, podless, refusal)
                                : sofar.given(Forecast.Outcome.Refuse, refusal));
    }

    /** Shows as much of a postReady Job as does not depend on its Pod. */
    private Forecast withoutPod(Forecast sofar, StepOrder order, Problem why) {
        // Neither the files nor the user's own rights tell what the operator will find.
        Forecast noted = offline || why.reason() == Reason.AccessDenied
                ? sofar.later("No Pod could be verified from here: " + why.message())
                : sofar.given(Forecast.Outcome.Wait, why);
        PlanStep step = order.step();
        StepOrder.Slot slot =
                new StepOrder.Slot(0, step.sourcePods().stream().findFirst().orElse(null), List.of(), null);
        Verdict<List<EnvReceipt>> variables = step.kind() == PlanStep.Action.PostReadyExec
                ? go(List.of())
                : new RestoreJobs(order, slot, images).variablesWithoutPod();
        if (!(variables instanceof Verdict.Go<List<EnvReceipt>> known)) {
            return noted.given(variables);
        }
        return noted.adding(List.of(new Forecast.PlannedJob(
                step.name(), step.backupName(), slot.sourcePod(), Map.of(), null, null, known.value())));
    }

    private Step<List<Forecast.PlannedJob>> render(StepOrder order) {
        Dispatch dispatch = new Dispatch(pass, order, images);
        return Step.each(
                order.slots(), slot -> Step.of(dispatch.render(slot)).map(job -> describe(order.step(), slot, job)));
    }

    private static Forecast.PlannedJob describe(PlanStep step, StepOrder.Slot slot, Job job) {
        Map<String, String> claims = new TreeMap<>(slot.mounts().stream()
                .collect(toMap(StepOrder.ClaimMount::claimName, StepOrder.ClaimMount::mountPath)));
        String image =
                job.getSpec().getTemplate().getSpec().getContainers().get(0).getImage();
        return new Forecast.PlannedJob(
                step.name(),
                step.backupName(),
                slot.sourcePod(),
                claims,
                slot.target() == null ? null : slot.target().name(),
                image,
                Receipt.read(job).env());
    }
}
