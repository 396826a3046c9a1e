package dev.rekindle.ops.internal;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.control.internal.Reconciler;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Turn;
import dev.rekindle.ops.plan.internal.RequestDeadlines;
import io.fabric8.kubernetes.api.model.Condition;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Takes an OpsRequest through its life: queued, planned, advanced, cleaned up, and deleted when it expires. What each
 * of those steps does is left to the request's {@link Operation}.
 */
public record OpsRequestReconciler(Optional<AccountKey> accountKey) implements Reconciler<OpsRequest, OpsStatus> {
    @Override
    public Kind<OpsRequest> kind() {
        return Kind.OPS_REQUEST;
    }

    @Override
    public boolean usesFinalizer() {
        return true;
    }

    @Override
    public Stage stageOf(OpsRequest request) {
        if (Turn.settled(request)) {
            return Stage.SETTLED;
        }
        return isOver(request.status().phase()) ? Stage.CLEANING_UP : Stage.ACTIVE;
    }

    private static boolean isOver(@Nullable OpsPhase phase) {
        return phase != null && (phase.ended() || phase == OpsPhase.Cancelling);
    }

    /**
     * A queued request locks its workload from reading the queue until its start is on record, so that two cannot start
     * at once.
     */
    @Override
    public Optional<ObjectKey> lockOf(OpsRequest request) {
        return queued(request)
                ? Optional.of(ObjectKey.of(request).sibling(request.getSpec().workload()))
                : Optional.empty();
    }

    private static boolean queued(OpsRequest request) {
        return request.status().startTimestamp() == null;
    }

    @Override
    public Uni<Outcome<OpsStatus>> advance(Pass pass, OpsRequest request) {
        RequestPass current = RequestPass.of(pass, request, accountKey);
        OpsReport report = current.report();
        Uni<OpsReport> next = interrupted(report)
                .map(Async::just)
                .orElseGet(() -> nextStep(current).verdict().map(report::after));
        return next.map(after -> Outcome.save(after.status()).requeue(nextPass(after)));
    }

    private static Next nextPass(OpsReport report) {
        return operationOf(report.request())
                .flatMap(operation -> operation.pollAfter(report))
                .<Next>map(Next.After::new)
                .orElseGet(() -> Next.atLatest(
                        new RequestDeadlines(report.request().getSpec(), report.status()).nextAfter(report.now()),
                        report.now()));
    }

    private static Optional<Operation> operationOf(OpsRequest request) {
        return Operations.named(request.getSpec().type());
    }

    /** The report of a request that has been deleted, cancelled or has timed out. */
    static Optional<OpsReport> interrupted(OpsReport report) {
        OpsSpec spec = report.request().getSpec();
        if (operationOf(report.request())
                .filter(operation -> !operation.mayStop(report.status()))
                .isPresent()) {
            return Optional.empty();
        }
        if (Meta.terminating(report.request())) {
            return Optional.of(report.stopped(
                    OpsPhase.Cancelling, Reason.Deleted.because("The request was deleted before it ended.")));
        }
        if (Boolean.TRUE.equals(spec.cancel())) {
            return Optional.of(report.stopped(
                    OpsPhase.Cancelling, Reason.Cancelled.because("The request was cancelled by spec.cancel.")));
        }
        if (new RequestDeadlines(spec, report.status()).timedOut(report.now())) {
            Problem timeout = Conditions.timedOut(
                    "request",
                    requireNonNull(spec.timeoutSeconds()),
                    report.status().conditions());
            return Optional.of(report.stopped(OpsPhase.Aborted, timeout));
        }
        return Optional.empty();
    }

    /** Each of the three steps acts only on what the step before has put on record. */
    private static Step<OpsReport> nextStep(RequestPass current) {
        OpsRequest request = current.request();
        if (queued(request)) {
            return Step.of(Operations.validate(request))
                    .then(() -> awaitTurn(current.pass(), request))
                    .map(first -> current.report().started());
        }
        Step<Operation> operation = Step.of(Operations.of(request));
        return request.status().plan() == null
                ? operation.then(type -> type.plan(current, PlanMode.LIVE)).map(Operation.Plan::report)
                : operation.then(type -> type.advance(current));
    }

    private static Step<?> awaitTurn(Pass pass, OpsRequest request) {
        Uni<List<OpsRequest>> requests = pass.freshListBeyondDoubt(
                Kind.OPS_REQUEST, Query.in(pass.namespace()), other -> mayBeAhead(other, request.getSpec()));
        return Step.from(requests).decide(all -> Turn.of(request, all));
    }

    /** Whether a request that cannot be decoded names the same workload, and has not been cleaned up. */
    private static boolean mayBeAhead(JsonNode other, OpsSpec spec) {
        return !other.at("/metadata/finalizers").isEmpty()
                && other.at("/spec/clusterName").asString("").equals(spec.clusterNameOrEmpty())
                && other.at("/spec/statefulSetName")
                        .asString("")
                        .equals(requireNonNullElse(spec.statefulSetName(), ""));
    }

    @Override
    public Uni<Outcome<OpsStatus>> cleanUp(Pass pass, OpsRequest request) {
        if (Conditions.isMet(request.status().conditions(), Conditions.CLEANED_UP)) {
            return just(Outcome.removeFinalizer());
        }
        RequestPass current = RequestPass.of(pass, request, accountKey);
        Step<String> cleanUp = request.status().plan() == null
                ? Step.go("Nothing was created.")
                : Step.of(Operations.of(request)).then(type -> type.cleanUp(current));
        return cleanUp.map(message -> Outcome.save(OpsReport.on(request, pass.now())
                                .cleanedUp(message)
                                .status())
                        .andRemoveFinalizer())
                .orElse(blocker -> Outcome.save(OpsReport.on(request, pass.now())
                        .conditions(all -> all.blocked(Conditions.CLEANED_UP, blocker))
                        .status()));
    }

    @Override
    public Uni<Next> whenSettled(Pass pass, OpsRequest request) {
        Optional<Instant> expiry = new RequestDeadlines(request.getSpec(), request.status()).expiry();
        return expiry.filter(at -> !pass.now().isBefore(at)).isPresent()
                ? pass.api().delete(Kind.OPS_REQUEST, request).replaceWith(Next.ON_CHANGE)
                : just(Next.atLatest(expiry, pass.now()));
    }

    @Override
    public void announce(Pass pass, OpsRequest request, OpsRequest saved) {
        OpsStatus before = request.status();
        OpsStatus after = saved.status();
        warnings(after).stream()
                .skip(warnings(before).size())
                .forEach(warning -> Events.warning(pass, saved, "PlanWarning", warning));
        String message = Conditions.find(after.conditions(), Conditions.READY)
                .map(Condition::getMessage)
                .orElse("");
        if (after.phase() != before.phase()
                && (after.phase() == OpsPhase.Failed || after.phase() == OpsPhase.Aborted)) {
            Events.warning(pass, saved, "OpsRequest" + after.phase(), message);
        } else if (after.phase() != before.phase()) {
            Events.normal(pass, saved, "OpsRequest" + after.phase(), message);
        } else if (after.replicaChange() == OpsStatus.ReplicaChange.Applied
                && before.replicaChange() != after.replicaChange()) {
            Events.normal(pass, saved, "ReplicasRaised", message);
        } else {
            operationOf(saved)
                    .flatMap(operation -> operation.news(before, after))
                    .ifPresent(reason -> Events.normal(pass, saved, reason, message));
        }
    }

    private static List<String> warnings(OpsStatus status) {
        return status.plan() == null ? List.of() : status.plan().warnings();
    }

    @Override
    public Uni<?> showFailure(Pass pass, Optional<OpsRequest> request, Throwable failure) {
        return Records.showFailure(pass, Kind.OPS_REQUEST, failure, phase -> isOver(OpsPhase.valueOf(phase)));
    }
}
