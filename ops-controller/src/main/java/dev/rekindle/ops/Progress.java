package dev.rekindle.ops;

import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.RequestCheck;
import dev.rekindle.ops.plan.Turn;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One pass over a request that has not ended. Each step acts only on what the step before has put on record. */
record Progress(Pass pass, OpsReport report, Optional<AccountKey> accountKey) {

    /** The moments at which a request must be looked at, even if nothing changes. */
    static Stream<Instant> deadlines(OpsRequest request) {
        return Stream.concat(
                afterStart(request, request.getSpec().timeoutSeconds()).stream(),
                afterStart(request, request.getSpec().preConditionDeadlineSeconds()).stream()
                        .filter(at -> request.status().plan() == null));
    }

    private static Optional<Instant> afterStart(OpsRequest request, @Nullable Long seconds) {
        return seconds == null || seconds == 0
                ? Optional.empty()
                : Optional.ofNullable(request.status().startTimestamp()).map(start -> Meta.after(start, seconds));
    }

    private OpsRequest request() {
        return report.request();
    }

    private boolean passed(@Nullable Long seconds) {
        return afterStart(request(), seconds)
                .filter(at -> !pass.now().isBefore(at))
                .isPresent();
    }

    Uni<OpsReport> advance() {
        OpsSpec spec = request().getSpec();
        if (Meta.terminating(request())) {
            return just(report.stopped(
                    OpsPhase.Cancelling, Reason.Deleted.because("The request was deleted before it ended.")));
        }
        if (Boolean.TRUE.equals(spec.cancel())) {
            return just(report.stopped(
                    OpsPhase.Cancelling, Reason.Cancelled.because("The request was cancelled by spec.cancel.")));
        }
        if (passed(spec.timeoutSeconds())) {
            return just(report.stopped(
                    OpsPhase.Aborted,
                    Conditions.timedOut(
                            "request",
                            requireNonNull(spec.timeoutSeconds()),
                            report.status().conditions())));
        }
        return step().map(report::after);
    }

    private Uni<Verdict<OpsReport>> step() {
        if (report.status().startTimestamp() == null) {
            return just(Verdict.unless(RequestCheck.objection(request()), request()))
                    .chain(ifGo(valid -> pass.freshListBeyondDoubt(
                                    Kind.OPS_REQUEST, Query.in(pass.namespace()), this::mayBeAhead)
                            .map(all -> Turn.of(valid, all).map(next -> report.started()))));
        }
        return request().getSpec().restore() == null
                ? new ScaleOut(pass, report, passed(request().getSpec().preConditionDeadlineSeconds())).advance()
                : new Founding(pass, report, accountKey).advance();
    }

    /** For a request that cannot be decoded: it names the same workload, and has not been cleaned up. */
    private boolean mayBeAhead(JsonNode other) {
        OpsSpec spec = request().getSpec();
        return !other.at("/metadata/finalizers").isEmpty()
                && other.at("/spec/clusterName").asString("").equals(spec.clusterNameOrEmpty())
                && other.at("/spec/statefulSetName")
                        .asString("")
                        .equals(requireNonNullElse(spec.statefulSetName(), ""));
    }
}
