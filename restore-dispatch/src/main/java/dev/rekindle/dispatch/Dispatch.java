package dev.rekindle.dispatch;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.dispatch.render.Receipt;
import dev.rekindle.dispatch.render.RestoreJobs;
import dev.rekindle.dispatch.verify.TargetVerifier;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.ExecAccess;
import dev.rekindle.kube.control.JobLaunch;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Carries out one order. Every target is verified before any Job is created or released. */
public record Dispatch(Pass pass, StepOrder order, JobImages images) {

    private record Pending(StepOrder.Slot slot, Job job) {}

    Uni<Verdict<List<RestoreAction>>> create() {
        return each(order.slots(), this::existingOrRendered)
                .map(Verdict::all)
                .chain(ifGo(all -> each(
                                all,
                                pending -> (pending.job().getMetadata().getUid() == null
                                                ? JobLaunch.ensure(pass, pending.job(), images)
                                                        .invoke(() -> warnOfSkippedVolumes(pending))
                                                : just(go(pending.job())))
                                        .map(created -> created.map(
                                                job -> Receipt.actionFor(job, order.step(), pending.slot()))))
                        .map(Verdict::all)));
    }

    private void warnOfSkippedVolumes(Pending created) {
        if (order.step().kind() == PlanStep.Action.PostReadyJob
                && requireNonNull(order.sources()
                                .actionSet()
                                .restoreSteps()
                                .postReady()
                                .get(order.step().position())
                                .job())
                        .onTargetNode()) {
            ReadyConfig.JobAction action = requireNonNull(
                    requireNonNull(order.restore().getSpec().readyConfig()).jobAction());
            DataAccess.skippedVolumes(
                            created.job(),
                            requireNonNull(created.slot().target()).name(),
                            action.target().volumeMounts())
                    .ifPresent(warning -> Events.warning(pass, order.restore(), "VolumeSkipped", warning));
        }
    }

    /** The Job as it would be created now. It only reads. */
    public Uni<Verdict<Job>> render(StepOrder.Slot slot) {
        RestoreJobs jobs = new RestoreJobs(order, slot, images);
        TargetReader targets = new TargetReader(pass, order);
        return slot.target() == null
                ? just(jobs.prepareData())
                : targets.verified(slot.target())
                        .chain(ifGo(target -> targets.imports(target)
                                .map(imports -> imports.then(names -> jobs.postReady(target, names)))));
    }

    /** A Job that exists is the record of its action, and is not built again. */
    private Uni<Verdict<Pending>> existingOrRendered(StepOrder.Slot slot) {
        RestoreJobs jobs = new RestoreJobs(order, slot, images);
        return Children.existing(pass, Kind.JOB, jobs.name(), order.restore().uid())
                .chain(found -> found.map(Async::just).orElseGet(() -> render(slot)))
                .map(verdict -> verdict.map(job -> new Pending(slot, job)));
    }

    /** The names of the Jobs that were released just now. One that somebody suspended after its release stays so. */
    Uni<Verdict<List<String>>> release() {
        return each(order.slots(), this::stillHeld)
                .map(held -> held.stream().flatMap(Optional::stream).toList())
                .chain(held -> each(held, this::verifiedAgain).map(Verdict::all))
                .chain(ifGo(held -> each(held, this::permitted).map(Verdict::all)))
                .chain(ifGo(jobs -> each(
                                jobs,
                                job -> pass.api()
                                        .patch(
                                                Kind.JOB,
                                                job,
                                                Map.of(
                                                        "metadata",
                                                        Map.of(
                                                                "annotations",
                                                                Map.of(
                                                                        Labels.RELEASED,
                                                                        pass.now()
                                                                                .toString())),
                                                        "spec",
                                                        Map.of("suspend", false)))
                                        .map(Meta::name))
                        .map(Verdict::go)));
    }

    private Uni<Optional<Pending>> stillHeld(StepOrder.Slot slot) {
        RestoreAction recorded = order.restore().status().actionsOf(order.step()).stream()
                .filter(action -> action.index() == slot.index())
                .findFirst()
                .orElseThrow();
        return pass.fresh(Kind.JOB, recorded.jobName())
                .map(found -> found.filter(job -> Meta.uid(job).equals(recorded.jobUid()) && Jobs.held(job))
                        .map(job -> new Pending(slot, job)));
    }

    /** Any time may have passed since the Job was built, if the operator was down between. */
    private Uni<Verdict<Pending>> verifiedAgain(Pending held) {
        RestoreAction.TargetPod pod = held.slot().target();
        if (pod == null) {
            return just(go(held));
        }
        TargetReader targets = new TargetReader(pass, order);
        return targets.evidence(pod).chain(ifGo(evidence -> {
            if (evidence.pod()
                    .filter(found -> Meta.uid(found).equals(pod.uid()))
                    .isEmpty()) {
                return just(changed(held, "was deleted or replaced"));
            }
            return just(TargetVerifier.verify(order.restore(), pod, evidence))
                    .chain(ifGo(target -> targets.imports(target)
                            .map(imports -> imports.then(
                                    names -> new RestoreJobs(order, held.slot(), images).postReady(target, names)))))
                    .map(current -> current.then(job -> guarded(job).equals(guarded(held.job()))
                            ? go(held)
                            : changed(held, "changed in topology, expected version or the variables that it imports")));
        }));
    }

    /** The variables that nobody else may choose. The API server drops an empty value, so both forms count as one. */
    private static List<String> guarded(Job job) {
        return job.getSpec().getTemplate().getSpec().getContainers().get(0).getEnv().stream()
                .map(variable -> {
                    if (Variables.isTargetFact(variable.getName())) {
                        return variable.getName() + "=" + requireNonNullElse(variable.getValue(), "");
                    }
                    return Variables.choosesData(variable.getName()) ? variable.getName() : "";
                })
                .filter(entry -> !entry.isEmpty())
                .toList();
    }

    private static Verdict<Pending> changed(Pending held, String how) {
        return refuse(
                Reason.TargetChanged,
                "Pod %s %s after Job %s was built for it. That Job was not run. Create the request again."
                        .formatted(requireNonNull(held.slot().target()).name(), how, Meta.name(held.job())));
    }

    private Uni<Verdict<Job>> permitted(Pending held) {
        return order.step().kind() == PlanStep.Action.PostReadyExec
                ? ExecAccess.grant(
                        pass, held.job(), requireNonNull(held.slot().target()).name())
                : just(go(held.job()));
    }
}
