package dev.rekindle.deploy.forecast;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dispatch.Dispatch;
import dev.rekindle.dispatch.render.Receipt;
import dev.rekindle.dispatch.render.RestoreJobs;
import dev.rekindle.dp.plan.Draft;
import dev.rekindle.dp.plan.Move;
import dev.rekindle.dp.plan.Slots;
import dev.rekindle.dp.restore.Planning;
import dev.rekindle.dp.restore.SourceReader;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.ScaleOutPlanning;
import dev.rekindle.ops.Workloads;
import dev.rekindle.ops.plan.RequestCheck;
import dev.rekindle.ops.plan.ScaleOutPlanner;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs the controllers' reads and decisions, and none of their writes.
 *
 * @param offline whether the files are all that is known
 */
public record Forecaster(Kube kube, JobImages images, boolean offline, Optional<AccountKey> accountKey) {

    public Uni<Forecast> forecast(HasMetadata request) {
        Boolean cancel = request instanceof Restore given
                ? given.getSpec().cancel()
                : ((OpsRequest) request).getSpec().cancel();
        if (Boolean.TRUE.equals(cancel)) {
            return just(Forecast.of(request)
                    .given(refuse(Reason.Cancelled, "It would be cancelled before it starts. Remove spec.cancel.")));
        }
        Pass pass = kube.passFor(new Waiter("plan", ObjectKey.of(request)));
        return (request instanceof Restore restore ? restore(pass, restore) : request(pass, (OpsRequest) request))
                .map(forecast -> offline
                        ? forecast.later(
                                "Only the files were read. A claim, Pod or later base that exists in the cluster can change this plan.")
                        : forecast);
    }

    private Uni<Forecast> request(Pass pass, OpsRequest request) {
        return request.getSpec().type().equals("Restore")
                ? new ClusterForecaster(pass, request, accountKey, child -> restore(pass, asStored(child))).forecast()
                : scaleOut(pass, request);
    }

    private Uni<Forecast> scaleOut(Pass pass, OpsRequest request) {
        Forecast start = Forecast.of(request);
        return start.then(
                just(Verdict.unless(RequestCheck.objection(request), request))
                        .chain(ifGo(valid -> Workloads.require(pass, valid))),
                workload -> {
                    ScaleOutPlanner planner = new ScaleOutPlanner(request, workload);
                    Forecast gated = start.given(workload.receptive(
                                    Boolean.TRUE.equals(request.getSpec().force())))
                            .later("The plan is pinned when the request's turn comes, after any earlier one on "
                                    + request.getSpec().workload() + ".");
                    return gated.then(
                            just(planner.growths()),
                            growths -> gated.then(
                                    new ScaleOutPlanning(pass, new SourceReader(pass)::describe).plan(planner, growths),
                                    plan -> each(
                                                    planner.restores(plan, growths),
                                                    child -> restore(pass, asStored(child)))
                                            .map(gated.withScaleOut(plan)::including)));
                });
    }

    private static Restore asStored(Restore restore) {
        restore.getMetadata().setUid(new UUID(0, 0).toString());
        return restore;
    }

    private Uni<Forecast> restore(Pass pass, Restore restore) {
        Planning planning = new Planning(pass, restore);
        Forecast start = Forecast.of(restore).withRestoreTime(restore.getSpec().restoreTime());
        return start.then(
                planning.checkedDraft(),
                draft -> planning.repositories(draft).chain(access -> {
                    restore.setStatus(restore.status().withPlan(draft.plan()));
                    Forecast planned = start.withPlan(draft.plan());
                    // Nobody saves a repository's claims and Secrets beside a manifest, so their absence says nothing.
                    Uni<Forecast> forecast = just(
                            offline
                                    ? access.obstacle()
                                            .map(problem ->
                                                    planned.later("Access to the repository. By the files alone: "
                                                            + problem.message()))
                                            .orElse(planned)
                                    : planned.given(access));
                    for (PlanStep step : draft.plan().steps()) {
                        forecast = forecast.chain(sofar -> sources(pass, draft, step)
                                .chain(sources -> step(
                                        pass, sofar, new StepOrder(pass.waiter(), restore, step, sources, List.of()))));
                    }
                    return forecast;
                }));
    }

    private static Uni<StepOrder.Sources> sources(Pass pass, Draft draft, PlanStep step) {
        Map<String, Backup> backups = draft.backups().stream().collect(toMap(Backup::name, backup -> backup));
        return Uni.combine()
                .all()
                .unis(
                        pass.fresh(Kind.ACTION_SET, step.actionSetName()),
                        pass.fresh(Kind.BACKUP_REPO, requireNonNullElse(step.repoName(), "")))
                .with((actionSet, repo) -> new StepOrder.Sources(
                        requireNonNull(backups.get(step.backupName())),
                        backups.get(step.baseBackupName()),
                        actionSet.orElseThrow(),
                        repo.orElse(null)));
    }

    private Uni<Forecast> step(Pass pass, Forecast sofar, StepOrder order) {
        Restore restore = order.restore();
        Backup backup = order.sources().backup();
        if (order.step().kind() == PlanStep.Action.PrepareData) {
            List<Integer> all = IntStream.range(0, requireNonNull(sofar.plan()).jobsPerStep())
                    .boxed()
                    .toList();
            return sofar.then(
                    jobs(pass, order, Slots.forClaims(restore, new Move.Fill(order.step(), all), backup)),
                    jobs -> just(with(sofar, jobs)));
        }
        Forecast noted = sofar.later(
                "Each postReady step chooses and verifies its Pod when it starts. The Pod, its variables, its topology and its expected version can differ by then.");
        return pass.freshList(Kind.POD, Query.in(pass.namespace()))
                .map(pods -> Slots.forPods(restore, order.step(), backup, pods))
                .chain(ifGo(slots -> jobs(pass, order, slots)))
                .map(verdict -> verdict.match(
                        jobs -> with(noted, jobs),
                        wait -> withoutPod(noted, order, wait),
                        refusal -> refusal.reason() == Reason.AccessDenied
                                ? withoutPod(noted, order, refusal)
                                : noted.given(verdict)));
    }

    private Forecast withoutPod(Forecast sofar, StepOrder order, Problem why) {
        List<String> copies = order.step().sourcePods();
        StepOrder.Slot slot = new StepOrder.Slot(0, copies.isEmpty() ? null : copies.get(0), List.of(), null);
        Verdict<List<EnvReceipt>> known = order.step().kind() == PlanStep.Action.PostReadyExec
                ? go(List.of())
                : new RestoreJobs(order, slot, images).variablesWithoutPod();
        // The user's own rights, or the files, tell nothing of what the operator will find.
        Forecast noted = offline || why.reason() == Reason.AccessDenied
                ? sofar.later("No Pod could be verified from here: " + why.message())
                : sofar.given(Forecast.Outcome.Wait, why);
        return known instanceof Verdict.Go<List<EnvReceipt>> env
                ? with(
                        noted,
                        List.of(new Forecast.PlannedJob(
                                order.step().name(),
                                order.step().backupName(),
                                slot.sourcePod(),
                                Map.of(),
                                null,
                                null,
                                env.value())))
                : noted.given(known);
    }

    private Uni<Verdict<List<Forecast.PlannedJob>>> jobs(Pass pass, StepOrder order, List<StepOrder.Slot> slots) {
        return each(
                        slots,
                        slot -> new Dispatch(pass, order, images)
                                .render(slot)
                                .map(rendered -> rendered.map(job -> new Forecast.PlannedJob(
                                        order.step().name(),
                                        order.step().backupName(),
                                        slot.sourcePod(),
                                        new TreeMap<>(slot.mounts().stream()
                                                .collect(toMap(
                                                        StepOrder.ClaimMount::claimName,
                                                        StepOrder.ClaimMount::mountPath))),
                                        slot.target() == null
                                                ? null
                                                : slot.target().name(),
                                        job.getSpec()
                                                .getTemplate()
                                                .getSpec()
                                                .getContainers()
                                                .get(0)
                                                .getImage(),
                                        Receipt.read(job).env()))))
                .map(Verdict::all);
    }

    private static Forecast with(Forecast sofar, List<Forecast.PlannedJob> jobs) {
        return sofar.withJobs(
                Stream.concat(sofar.jobs().stream(), jobs.stream()).toList());
    }
}
