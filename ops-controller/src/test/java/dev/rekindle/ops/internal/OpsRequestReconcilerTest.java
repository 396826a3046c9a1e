package dev.rekindle.ops.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.kube.control.internal.Reconciler;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.internal.RequestDeadlines;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OpsRequestReconcilerTest {
    private static final Instant START = Instant.parse("2026-03-05T12:00:00Z");
    private static final String FINALIZER = "finalizers: [rekindle.dev/cleanup]";

    private final OpsRequestReconciler reconciler = new OpsRequestReconciler(Optional.empty());

    private static OpsRequest request(String metadata, String spec, String status) {
        return Json.readYaml(
                "{metadata: {name: grow, namespace: prod, %s}, spec: {clusterName: shop, %s}, status: {%s}}"
                        .formatted(metadata, spec, status),
                OpsRequest.class);
    }

    private static String running() {
        return "phase: Running, progress: 0/1, startTimestamp: '%s'".formatted(START);
    }

    private static Optional<OpsPhase> interruptedAfter(int seconds, OpsRequest request) {
        return OpsRequestReconciler.interrupted(OpsReport.on(request, START.plusSeconds(seconds)))
                .map(report -> report.status().phase());
    }

    @ParameterizedTest
    @CsvSource({
        "Running, true, ACTIVE",
        "Pending, false, ACTIVE",
        "Cancelling, true, CLEANING_UP",
        "Succeed, true, CLEANING_UP",
        "Failed, true, CLEANING_UP",
        "Failed, false, SETTLED"
    })
    void aRequestIsCleanedUpOnceItHasEndedOrIsBeingCancelled(String phase, boolean finalizer, Reconciler.Stage stage) {
        assertThat(reconciler.stageOf(request(finalizer ? FINALIZER : "", "", "phase: " + phase)))
                .isEqualTo(stage);
    }

    @Test
    void onlyAQueuedRequestLocksItsWorkload() {
        assertThat(reconciler.lockOf(request("", "", ""))).contains(new ObjectKey("prod", "Cluster shop"));
        assertThat(reconciler.lockOf(request("", "", running()))).isEmpty();
    }

    @Test
    void aTimeoutCountsFromTheStartAndZeroMeansNone() {
        assertThat(interruptedAfter(59, request("", "timeoutSeconds: 60", running())))
                .isEmpty();
        assertThat(interruptedAfter(60, request("", "timeoutSeconds: 60", running())))
                .contains(OpsPhase.Aborted);
        assertThat(interruptedAfter(600, request("", "timeoutSeconds: 0", running())))
                .isEmpty();
        assertThat(interruptedAfter(600, request("", "timeoutSeconds: 60", "phase: Pending")))
                .isEmpty();
    }

    @Test
    void cancellingAndDeletingOutrankATimeout() {
        assertThat(interruptedAfter(60, request("", "timeoutSeconds: 60, cancel: true", running())))
                .contains(OpsPhase.Cancelling);
        assertThat(interruptedAfter(
                        60, request("deletionTimestamp: '%s'".formatted(START), "timeoutSeconds: 60", running())))
                .contains(OpsPhase.Cancelling);
    }

    @Test
    void thePreconditionDeadlineWakesARequestOnlyUntilItHasAPlan() {
        String spec = "timeoutSeconds: 60, preConditionDeadlineSeconds: 10";
        assertThat(deadlines(request("", spec, running())).nextAfter(START)).contains(START.plusSeconds(10));
        assertThat(deadlines(request("", spec, running())).nextAfter(START.plusSeconds(10)))
                .contains(START.plusSeconds(60));
        assertThat(deadlines(request("", spec, running() + ", plan: {}")).nextAfter(START))
                .contains(START.plusSeconds(60));
    }

    @ParameterizedTest
    @CsvSource({"Succeed, 10", "Failed, 20", "Cancelled, 20"})
    void eachResultHasItsOwnTimeToLive(String phase, int seconds) {
        OpsRequest request = request(
                "",
                "ttlSecondsAfterSucceed: 10, ttlSecondsAfterUnsuccessfulCompletion: 20",
                "phase: %s, completionTimestamp: '%s'".formatted(phase, START));
        assertThat(deadlines(request).expiry()).contains(START.plusSeconds(seconds));
    }

    private static RequestDeadlines deadlines(OpsRequest request) {
        return new RequestDeadlines(request.getSpec(), request.status());
    }
}
