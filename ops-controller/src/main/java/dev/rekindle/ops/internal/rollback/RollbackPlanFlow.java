package dev.rekindle.ops.internal.rollback;

import static dev.rekindle.kube.Async.each;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.BackupQuestion;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.internal.SetAside;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Bus;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.control.internal.VolumeHandOver;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.BackupChoices;
import dev.rekindle.ops.internal.Operation;
import dev.rekindle.ops.internal.RequestPass;
import dev.rekindle.ops.plan.internal.ClaimQuotas;
import dev.rekindle.ops.plan.internal.RollbackPlanner;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import dev.rekindle.ops.plan.internal.SwitchRules;
import dev.rekindle.ops.plan.internal.UndoPlanner;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gathers what {@link RollbackPlanner} or {@link UndoPlanner} needs, and checks that the plan can be carried out. It changes nothing. */
record RollbackPlanFlow(RequestPass current, PlanMode mode) {

    private record Found(StatefulSetClaims workload, List<Pod> pods) {}

    private record Draft(ScaleOutPlan plan, List<Restore> restores) {}

    Step<Operation.Plan> plan() {
        mode.decidedLater("The plan is pinned when the request's turn comes, after any earlier one on %s."
                .formatted(request().getSpec().workload()));
        if (mode.isDryRun()) {
            mode.decidedLater(
                    "The operator checks its own right to hand volumes over before it stages anything. The chart grants that with operator.volumeHandover=true.");
        }
        return readWorkload()
                .refuseIf(workload -> new RollbackPlanner(request(), workload).objectionToWorkload())
                .thenAwait(this::withPods)
                .then(found -> (isUndo() ? draftUndo(found) : draftRollback(found)).then(draft -> check(draft, found)));
    }

    private Pass pass() {
        return current.pass();
    }

    private OpsRequest request() {
        return current.request();
    }

    private boolean isUndo() {
        return requireNonNull(request().getSpec().rollback()).undo() != null;
    }

    private Step<StatefulSetClaims> readWorkload() {
        Problem missing = Reason.WorkloadNotFound.because(
                "%s does not exist in namespace %s, or is being deleted. Check the name."
                        .formatted(request().getSpec().workload(), pass().namespace()));
        return Step.of(Reads.both(
                RollbackPass.readSet(pass(), request()),
                VolumeHandOver.readClaims(pass()),
                (set, claims) -> set.map(found -> Verdict.go(new StatefulSetClaims(found, claims)))
                        .orElseGet(() -> new Verdict.Refuse<>(missing))));
    }

    private Uni<Found> withPods(StatefulSetClaims workload) {
        return pass().freshPodsMounting(workload.boundClaims(List.of())).map(pods -> new Found(workload, pods));
    }

    private Step<Draft> draftUndo(Found found) {
        return Step.of(new UndoPlanner(request(), found.workload()).plan()).map(plan -> new Draft(plan, List.of()));
    }

    private Step<Draft> draftRollback(Found found) {
        RollbackPlanner asked = new RollbackPlanner(request(), found.workload());
        Destination destination = new Destination(
                Destination.Form.ROLLBACK, Set.copyOf(found.workload().templateNames()));
        return BackupChoices.ask(
                        pass(),
                        List.of(new BackupChoices.Source(
                                asked.source(), asked.fromBackup().restorePointInTime(), destination)))
                .then(choices -> draftFrom(choices, found));
    }

    private Step<Draft> draftFrom(BackupChoices choices, Found found) {
        RollbackPlanner planner = new RollbackPlanner(choices.appliedTo(request()), found.workload());
        Bus bus = pass().kube().bus();
        RollbackQuestions.OriginQuestion question = new RollbackQuestions.OriginQuestion(
                RollbackPass.database(pass(), found.workload(), found.pods()), planner.source());
        return Step.of(Reads.both(
                        bus.ask(
                                Address.DESCRIBE_BACKUP,
                                new BackupQuestion(
                                        pass().waiter(), planner.source().key())),
                        bus.ask(RollbackQuestions.ORIGIN, question),
                        (described, origin) ->
                                described.then(contents -> origin.then(known -> planner.plan(contents, known)))))
                .check(plan -> mode.require(quotasHaveRoom(planner)))
                .map(plan ->
                        new Draft(choices.pinnedIn(plan), List.of(planner.restore(requireNonNull(plan.rollback())))));
    }

    /** Whoever may not list the quotas learns of one when a staged claim is refused, which is before anything changes too. */
    private Step<?> quotasHaveRoom(RollbackPlanner planner) {
        return Step.from(pass().api().list(Kind.QUOTA, Query.in(pass().namespace())))
                .onFailure(ApiException.withCode(403), denied -> Verdict.go(List.of()))
                .refuseIf(quotas -> ClaimQuotas.objection(quotas, planner.stagedSpecs()));
    }

    private Step<Operation.Plan> check(Draft draft, Found found) {
        RollbackPlan rollback = requireNonNull(draft.plan().rollback());
        Step<List<String>> policies = RollbackPass.askForPolicies(pass(), found.workload(), found.pods());
        return mode.requireOfCluster(
                        "The StatefulSet's claims",
                        Step.of(new SwitchRules(request(), draft.plan(), found.workload()).claimsAreBound()))
                .then(() -> mode.isDryRun()
                        ? mode.require(policies).replaceWith(List.<String>of())
                        : rehearse(found, draft.plan()).then(() -> policies))
                .map(names -> draft.plan().withRollback(rollback.withPolicies(names)))
                .map(plan -> new Operation.Plan(current.report().plannedRollback(plan), draft.restores()));
    }

    /** A missing right, or an admission policy against deleting claims, must show now, and not in the middle of the switch. */
    private Step<?> rehearse(Found found, ScaleOutPlan plan) {
        KubeApi api = pass().api();
        List<PersistentVolumeClaim> claims = plan.allClaims().stream()
                .flatMap(name -> found.workload().bound(name).stream())
                .toList();
        List<Pod> instances = found.pods().stream()
                .filter(pod -> StatefulSetClaims.isInstance(found.workload().name(), pod))
                .toList();
        return Step.after(each(
                                claims,
                                claim -> VolumeHandOver.rehearse(pass(), claim).replaceWithVoid())
                        .call(() -> VolumeHandOver.rehearseSettingAside(
                                pass(),
                                claims.get(0),
                                requireNonNull(plan.rollback()).setAsideClaims().get(0),
                                new SetAside(request()).labels()))
                        .call(() -> each(instances, pod -> api.rehearseDelete(Kind.POD, pod)))
                        .call(() -> api.setFields(
                                Kind.STATEFUL_SET,
                                found.workload().set(),
                                Map.of("/spec/replicas", 0),
                                /* dryRun= */ true)))
                .onFailure(ApiException.withCode(400, 403, 422), RollbackPlanFlow::denied);
    }

    private static <T> Verdict<T> denied(Throwable answer) {
        return Verdict.refuse(
                Reason.AccessDenied,
                "The API server would refuse a write that the switch needs, so nothing has been staged. Install the chart with operator.volumeHandover=true, or have the admission policy that it names exempt the operator. Then create the request again. "
                        + Text.describe(answer));
    }
}
