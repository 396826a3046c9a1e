package dev.rekindle.ops;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.FailureReports;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Turn;
import io.fabric8.kubernetes.api.model.Condition;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Runs OpsRequests. */
public final class OpsVerticle extends ControllerVerticle {
    /** Workloads for which a request is between reading the queue and recording its start. */
    private final Set<ObjectKey> admitting = new HashSet<>();

    private final FailureReports failures = new FailureReports();
    private final Optional<AccountKey> accountKey;

    public OpsVerticle(Kube kube) {
        this(kube, Optional.empty());
    }

    public OpsVerticle(Kube kube, Optional<AccountKey> accountKey) {
        super(kube, Waiter.OPS, Kind.OPS_REQUEST);
        this.accountKey = accountKey;
    }

    @Override
    protected Uni<Next> reconcile(Pass pass) {
        return pass.api()
                .get(Kind.OPS_REQUEST, pass.waiter().key())
                .chain(found -> found.map(request -> look(pass, request)).orElseGet(() -> just(Next.ON_CHANGE)))
                .onFailure()
                .call(failure -> failures.show(
                        pass,
                        failure,
                        () -> Records.showFailure(
                                pass,
                                Kind.OPS_REQUEST,
                                failure,
                                phase -> OpsPhase.valueOf(phase).ended()
                                        || OpsPhase.valueOf(phase) == OpsPhase.Cancelling)));
    }

    private Uni<Next> look(Pass pass, OpsRequest request) {
        if (Turn.settled(request)) {
            return expire(pass, request);
        }
        if (request.status().ended() || request.status().phase() == OpsPhase.Cancelling) {
            return new Withdrawal(pass, request).run().replaceWith(Next.ON_CHANGE);
        }
        if (request.status().startTimestamp() != null) {
            return advance(pass, request);
        }
        ObjectKey workload = ObjectKey.of(request).sibling(request.getSpec().workload());
        return admitting.add(workload)
                ? advance(pass, request).onTermination().invoke(() -> admitting.remove(workload))
                : just(new Next.After(Duration.ofMillis(50)));
    }

    private Uni<Next> advance(Pass pass, OpsRequest found) {
        Instant began = pass.now();
        return Records.addFinalizer(pass, Kind.OPS_REQUEST, found)
                .chain(request -> new Progress(pass, OpsReport.on(request, pass.now()), accountKey).advance())
                .chain(report -> save(pass, report))
                .map(saved -> Next.atLatest(
                        Progress.deadlines(saved)
                                .filter(at -> !saved.status().ended() && at.isAfter(began))
                                .min(Instant::compareTo),
                        pass.now()));
    }

    /** Writes the status if it changed, and marks each change of phase with an Event. */
    static Uni<OpsRequest> save(Pass pass, OpsReport report) {
        OpsStatus before = report.request().status();
        OpsStatus after = report.status();
        return Records.saveStatus(pass, Kind.OPS_REQUEST, report.request(), after)
                .invoke(saved -> {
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
                    }
                });
    }

    private static List<String> warnings(OpsStatus status) {
        return status.plan() == null ? List.of() : status.plan().warnings();
    }

    private static Uni<Next> expire(Pass pass, OpsRequest request) {
        Long ttl = request.status().phase() == OpsPhase.Succeed
                ? request.getSpec().ttlSecondsAfterSucceed()
                : request.getSpec().ttlSecondsAfterUnsuccessfulCompletion();
        Optional<Instant> expiry = Optional.ofNullable(request.status().completionTimestamp())
                .flatMap(end -> Optional.ofNullable(ttl)
                        .filter(seconds -> seconds > 0)
                        .map(seconds -> Meta.after(end, seconds)));
        return expiry.filter(at -> !pass.now().isBefore(at)).isPresent()
                ? pass.api().delete(Kind.OPS_REQUEST, request).replaceWith(Next.ON_CHANGE)
                : just(Next.atLatest(expiry, pass.now()));
    }
}
