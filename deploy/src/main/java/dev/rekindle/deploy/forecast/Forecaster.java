package dev.rekindle.deploy.forecast;

import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.restore.internal.BackupQuestions;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.internal.Operation;
import dev.rekindle.ops.internal.Operations;
import dev.rekindle.ops.internal.RequestPass;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import java.util.UUID;

/**
 * The dry run. It runs the operator's own planning flows in a {@link DryRunMode}, and none of the operator's writes.
 *
 * @param offline whether the files are all that is known
 */
public record Forecaster(Kube kube, JobImages images, boolean offline, Optional<AccountKey> accountKey) {
    private static final String FILES_ONLY =
            "Only the files were read. A claim, Pod or later base that exists in the cluster can change this plan.";

    /** The request is a Restore or an OpsRequest. */
    public Uni<Forecast> forecast(HasMetadata request) {
        Boolean cancel = request instanceof Restore given
                ? given.getSpec().cancel()
                : ((OpsRequest) request).getSpec().cancel();
        if (Boolean.TRUE.equals(cancel)) {
            return just(Forecast.of(request)
                    .given(refuse(Reason.Cancelled, "It would be cancelled before it starts. Remove spec.cancel.")));
        }
        Pass pass = withoutVerticles().passFor(new Waiter("plan", ObjectKey.of(request)));
        Uni<Forecast> forecast = request instanceof Restore restore
                ? new RestoreForecast(pass, restore, images, offline).run()
                : ofRequest(pass, (OpsRequest) request);
        return forecast.map(done -> offline ? done.later(FILES_ONLY) : done);
    }

    /**
     * An operation asks the Restore controller about Backups. No controller runs here, so the same code answers by a
     * direct call.
     */
    private Kube withoutVerticles() {
        Kube direct = new Kube(
                kube.api(),
                kube.watches(),
                kube.interests(),
                new DirectBus(),
                kube.clock(),
                kube.meters(),
                kube.leadership(),
                kube.events());
        BackupQuestions.answer(direct);
        return direct;
    }

    private Uni<Forecast> ofRequest(Pass pass, OpsRequest request) {
        DryRunMode mode = new DryRunMode(Forecast.of(request), offline);
        return Step.of(Operations.validate(request))
                .then(operation -> operation.plan(RequestPass.of(pass, request, accountKey), mode))
                .thenAwait(plan -> withRestores(pass, mode.forecast(), plan))
                .verdict()
                .map(mode::conclude);
    }

    private Uni<Forecast> withRestores(Pass pass, Forecast sofar, Operation.Plan plan) {
        OpsStatus status = plan.report().status();
        return each(plan.restores(), restore -> ofChild(pass, restore))
                .map(sofar.withScaleOut(status.plan()).withNewCluster(status.newCluster())::including);
    }

    /** A request creates a Restore into Pods only once those Pods exist, so their absence now is no reason to wait. */
    private Uni<Forecast> ofChild(Pass pass, Restore restore) {
        restore.getMetadata().setUid(new UUID(0, 0).toString());
        return new RestoreForecast(pass, restore, images, offline)
                .run()
                .map(child -> child.problem() != null && child.problem().reason() == Reason.TargetPodNotReady
                        ? child.withOutcome(Forecast.Outcome.Run).withProblem(null)
                        : child);
    }
}
