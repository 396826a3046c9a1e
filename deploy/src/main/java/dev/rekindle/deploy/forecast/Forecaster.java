package dev.rekindle.deploy.forecast;

import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.bus.internal.RepositoryLook;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.restore.internal.BackupQuestions;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.internal.Operation;
import dev.rekindle.ops.internal.Operations;
import dev.rekindle.ops.internal.RequestPass;
import dev.rekindle.ops.internal.drill.RunPlanning;
import dev.rekindle.ops.internal.populate.PopulatorDryRun;
import dev.rekindle.ops.plan.internal.drill.DrillRules;
import dev.rekindle.ops.plan.internal.drill.DrillTimetable;
import dev.rekindle.ops.plan.internal.drill.RunObjects;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The dry run. It runs the operator's own planning flows in a {@link DryRunMode}, and none of the operator's writes.
 *
 * @param offline whether the files are all that is known
 */
public record Forecaster(Kube kube, JobImages images, boolean offline, Optional<AccountKey> accountKey) {
    private static final String FILES_ONLY =
            "Only the files were read. A claim, Pod or later base that exists in the cluster can change this plan.";

    /** The request is a Restore, an OpsRequest, a drill, or a manifest whose claims name a source. */
    public Uni<Forecast> forecast(HasMetadata request) {
        if (request instanceof GenericKubernetesResource manifest) {
            return (Kind.DRILL.describes(manifest)
                            ? ofDrill(Json.convert(manifest, RestoreDrill.class))
                            : ofClaims(manifest))
                    .map(this::withLimits);
        }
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
        return forecast.map(this::withLimits);
    }

    private Forecast withLimits(Forecast forecast) {
        return offline ? forecast.later(FILES_ONLY) : forecast;
    }

    private Uni<Forecast> ofDrill(RestoreDrill drill) {
        drill.getMetadata().setUid(new UUID(0, 0).toString());
        Pass pass = withoutVerticles().passFor(new Waiter("plan", ObjectKey.of(drill)));
        RunObjects run = new RunObjects(drill, 1);
        Step<DrillPlan> planned = Step.unless(new DrillTimetable(drill, drill.status(), pass.now())
                        .objection()
                        .or(() -> DrillRules.objection(drill)))
                .then(() -> new RunPlanning(pass, run).plan());
        Forecast whole = Forecast.of(drill).later("Each run chooses its data when it starts.");
        return whole.then(
                planned,
                plan -> each(
                                Stream.of(plan)
                                        .filter(any -> plan.stanza() == null)
                                        .map(run::restore)
                                        .toList(),
                                restore -> ofChild(pass, restore))
                        .map(whole.later("A run that started now would restore this. %s %s"
                                .formatted(plan.explanation(), String.join(" ", plan.warnings()))
                                .strip())::including));
    }

    private Uni<Forecast> ofClaims(GenericKubernetesResource manifest) {
        DryRunMode mode = new DryRunMode(Forecast.of(manifest), offline);
        Pass pass = withoutVerticles().passFor(new Waiter("plan", ObjectKey.of(manifest)));
        pass.kube().bus().answer(RepositoryLook.ADDRESS, look -> just(withoutLook(mode)));
        return new PopulatorDryRun(pass, manifest, accountKey, mode)
                .plan()
                .thenAwait(pods -> each(pods, pod -> ofPod(pass, pod, mode)))
                .map(restores -> mode.forecast()
                        .including(restores.stream().flatMap(Optional::stream).toList()))
                .verdict()
                .map(mode::conclude);
    }

    private Uni<Optional<Forecast>> ofPod(Pass pass, PopulatorDryRun.Planned pod, PlanMode mode) {
        if (pod.restore().isEmpty()) {
            mode.decidedLater(pod.description());
            return just(Optional.empty());
        }
        return ofChild(pass, pod.restore().get())
                .map(child -> Optional.of(
                        child.plan() == null
                                ? child
                                : child.withPlan(child.plan().withNote(pod.description()))));
    }

    private static Verdict<RepositoryLook.Result> withoutLook(PlanMode mode) {
        mode.decidedLater(
                "With --standalone, the operator first imports what the repository holds of the policy. Only the Backup objects were read here.");
        return Verdict.go(
                new RepositoryLook.Result.NotLooked(
                        Reason.BackupNotFound.because(
                                "The policy has no Backup object. The claims start empty only if the operator finds nothing of it in the repository.")));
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
