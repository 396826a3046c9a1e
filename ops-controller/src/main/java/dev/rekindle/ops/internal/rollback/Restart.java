package dev.rekindle.ops.internal.rollback;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackSpec;
import dev.rekindle.api.ops.internal.SetAside;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.internal.VolumeHandOver;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.ObservedMove;
import dev.rekindle.ops.internal.NewInstances;
import dev.rekindle.ops.plan.Arrival;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.internal.Crash;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The last stage of a Rollback: it waits until the Pods are Ready on the new volumes, and has their roles confirmed. */
record Restart(RollbackPass current) {
    /** A standby may crash once or twice while its primary is still starting. */
    private static final int MOST_RESTARTS = 3;

    /** The instances' progress is recorded whether the request succeeds, waits or fails. */
    Step<OpsReport> awaitInstances() {
        return Step.from(NewInstances.read(
                        current.pass(), current.report(), current.plan(), Arrival.OnReportedFailure.FAIL))
                .then(instances -> Step.from(confirm(instances).verdict().map(instances.report()::after)));
    }

    private Step<OpsReport> confirm(NewInstances instances) {
        return Step.from(readPods())
                .then(pods -> current.readHandOver()
                        .check(Restart::bindSetAsideClaims)
                        .check(handOver -> podsRunOn(handOver, instances, pods))
                        .then(handOver -> conclude(instances.report(), pods)
                                .check(succeeded -> Step.after(handOver.restoreReclaimPolicies()))))
                .onWait(blocker -> undoneMeanwhile(blocker).then(() -> Step.waitFor(withUndo(blocker))))
                .onRefusal(failure -> Step.refuse(withUndo(failure)));
    }

    private Step<OpsReport> conclude(OpsReport report, List<Pod> pods) {
        return checkRoles(pods)
                .then(rolesChecked -> warnings().map(warnings -> succeeded(report, rolesChecked, warnings)));
    }

    private Step<List<String>> warnings() {
        return new HistoryChange(current)
                .awaitOldLogs()
                .thenAwait(ofLogs -> RollbackPass.readSet(current.pass(), current.request())
                        .map(set -> Stream.concat(ofLogs.stream(), set.flatMap(this::addedReplicas).stream())
                                .toList()));
    }

    private Optional<String> addedReplicas(StatefulSet set) {
        int planned = current.plan().allInstances().size();
        return Optional.of(set.getSpec().getReplicas())
                .filter(replicas -> replicas > planned)
                .map(replicas ->
                        "Somebody has raised the replicas from %d to %d. The added instances have no restored data, and were not checked."
                                .formatted(planned, replicas));
    }

    private Uni<List<Pod>> readPods() {
        return Reads.allFound(
                current.plan().allInstances(), instance -> current.pass().fresh(Kind.POD, instance.name()));
    }

    /** A set-aside claim or volume that somebody has deleted since is not made again. */
    static Step<?> bindSetAsideClaims(VolumeHandOver handOver) {
        return handOver.only(move -> move.move().setAside()
                        && !move.lost()
                        && !move.released()
                        && move.to().filter(Meta::terminating).isEmpty())
                .bind();
    }

    private Step<?> podsRunOn(VolumeHandOver handOver, NewInstances instances, List<Pod> pods) {
        return Step.from(RollbackPass.readSet(current.pass(), current.request()))
                .refuseIf(set -> set.isPresent()
                        ? Optional.empty()
                        : Optional.of(Reason.WorkloadChanged.because(
                                "StatefulSet %s was deleted during the switch. Its claims have the new volumes, so it starts on them if you create it again."
                                        .formatted(current.setName()))))
                .refuseIf(set -> replacedClaim(handOver).or(() -> crashing(pods)))
                .decide(set -> instances.allReady());
    }

    private static Optional<Problem> replacedClaim(VolumeHandOver handOver) {
        return handOver.where(move -> !move.move().setAside() && !move.arrived()).stream()
                .findFirst()
                .map(ObservedMove::move)
                .map(move -> Reason.ClaimChanged.because(
                        "Claim %s was deleted after it had got volume %s, so its Pod lacks the data. That volume is retained."
                                .formatted(move.toClaim(), move.volume())));
    }

    private static Optional<Problem> crashing(List<Pod> pods) {
        return Crash.worstIn(pods)
                .filter(crash -> crash.restarts() >= MOST_RESTARTS)
                .map(crash -> Reason.InstanceFailed.because("Pod %s does not start on its new volumes. %s"
                        .formatted(crash.podName(), crash.description())));
    }

    private Step<Boolean> checkRoles(List<Pod> pods) {
        if (pods.size() < current.plan().allInstances().size() || !pods.stream().allMatch(Pods::available)) {
            return Step.waitFor(Reason.WaitingForInstances.because("A Pod is no longer Ready."));
        }
        RollbackQuestions.RoleCheck order = new RollbackQuestions.RoleCheck(
                current.pass().waiter(), current.request(), current.rollback().policies(), pods);
        return Step.of(current.pass().kube().bus().ask(RollbackQuestions.CHECK_ROLES, order))
                .onWait(job -> Step.waitFor(Reason.CheckingRoles.because(
                        "The Pods are Ready, and a Job checks that one is writable and that the others follow it. "
                                + job.message())))
                .onRefusal(job -> Step.refuse(Reason.RolesUnconfirmed.because(
                        "The Pods are Ready on the new volumes, but their roles could not be confirmed. "
                                + job.message())));
    }

    /** An undo waits for its turn behind this request, which would otherwise wait for its Pods for ever. */
    private Step<?> undoneMeanwhile(Problem blocker) {
        return Step.from(current.pass()
                        .freshList(Kind.OPS_REQUEST, Query.in(current.pass().namespace())))
                .refuseIf(requests -> requests.stream()
                        .filter(this::undoesThis)
                        .findFirst()
                        .map(undo -> blocker.within("OpsRequest %s undoes this request, which was still waiting"
                                .formatted(Meta.name(undo)))));
    }

    private boolean undoesThis(OpsRequest other) {
        RollbackSpec spec = other.getSpec().rollback();
        return spec != null
                && Meta.name(current.request()).equals(spec.undo())
                && other.getSpec().workload().equals(current.request().getSpec().workload())
                && !other.status().ended()
                && !Meta.created(other)
                        .isBefore(requireNonNull(current.rollback().stoppedAt()));
    }

    /** A condition's message is cut at its end, so a long log must leave room for the manifest. */
    private Problem withUndo(Problem problem) {
        return problem.reason()
                .because("%s%nTo go back to the old volumes, apply:%n%s"
                        .formatted(
                                Text.shorten(problem.message(), 3000), new SetAside(current.request()).undoManifest()));
    }

    private OpsReport succeeded(OpsReport report, boolean rolesChecked, List<String> earlier) {
        boolean rolesMatter = !rolesChecked
                && current.rollback().primaryPod() != null
                && current.plan().allInstances().size() > 1;
        List<String> warnings = rolesMatter
                ? List.of(
                        "The Pods' roles were not checked, since no BackupPolicy of the StatefulSet has an ActionSet with the annotation %s."
                                .formatted(Labels.CHECK_ROLES))
                : List.of();
        String roles = current.plan().allInstances().size() > 1
                ? " One Pod is writable, and the others stream from it."
                : " Its Pod is writable.";
        return report.with(report.status()
                        .withPlan(current.plan().withWarnings(earlier).withWarnings(warnings)))
                .succeeded("StatefulSet %s runs on %s.%s Its old volumes are set aside as %s."
                        .formatted(
                                current.setName(),
                                current.rollback().target(),
                                rolesChecked ? roles : "",
                                Text.list(current.rollback().setAsideClaims())));
    }
}
