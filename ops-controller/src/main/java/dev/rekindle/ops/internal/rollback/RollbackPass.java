package dev.rekindle.ops.internal.rollback;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.VolumeHandOver;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.internal.StatefulSetClaims;
import dev.rekindle.ops.plan.internal.SwitchRules;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One pass over a Rollback whose plan is pinned, with the reads and the reports that its stages share. */
record RollbackPass(Pass pass, OpsReport report) {
    OpsRequest request() {
        return report.request();
    }

    ScaleOutPlan plan() {
        return requireNonNull(report.status().plan());
    }

    RollbackPlan rollback() {
        return requireNonNull(plan().rollback());
    }

    String setName() {
        return requireNonNull(request().getSpec().statefulSetName());
    }

    /** The report that puts the changed plan on record, and says what the request does next. */
    OpsReport recording(RollbackPlan changed, String doing) {
        return report.with(report.status().withPlan(plan().withRollback(changed)))
                .waiting(Reason.Switching.because(doing));
    }

    /** Reads the StatefulSet of the request's name, unless that is being deleted. */
    static Uni<Optional<StatefulSet>> readSet(Pass pass, OpsRequest request) {
        return pass.fresh(Kind.STATEFUL_SET, requireNonNull(request.getSpec().statefulSetName()))
                .map(found -> found.filter(set -> !Meta.terminating(set)));
    }

    /** Reads the StatefulSet that the plan was made for, and the claims. Only the stages before the switch may call this. */
    Step<SwitchRules> readPlannedWorkload() {
        Problem gone = Reason.WorkloadChanged.because(
                "StatefulSet %s was deleted or replaced before the switch. Its volumes are untouched. Create the request again if it is still wanted."
                        .formatted(setName()));
        return Step.of(Reads.both(
                readSet(pass, request()),
                VolumeHandOver.readClaims(pass),
                (set, claims) -> set.filter(found -> Meta.uid(found).equals(plan().workloadUid()))
                        .map(found ->
                                Verdict.go(new SwitchRules(request(), plan(), new StatefulSetClaims(found, claims))))
                        .orElseGet(() -> new Verdict.Refuse<>(gone))));
    }

    /** Reads the Pods that mount a claim of the Rollback. */
    Uni<List<Pod>> readPods() {
        return pass.freshPodsMounting(Stream.concat(
                        rollback().swaps().stream().map(RollbackPlan.Swap::claim), rollback().stagedClaims().stream())
                .toList());
    }

    Step<VolumeHandOver> readHandOver() {
        return Step.from(VolumeHandOver.read(pass, rollback().moves(), (handOver, claims) -> handOver));
    }

    /** Asks which policies back the StatefulSet up. */
    static Step<List<String>> askForPolicies(Pass pass, StatefulSetClaims workload, List<Pod> pods) {
        return Step.of(pass.kube().bus().ask(RollbackQuestions.POLICIES, database(pass, workload, pods)));
    }

    static RollbackQuestions.Database database(Pass pass, StatefulSetClaims workload, List<Pod> pods) {
        return new RollbackQuestions.Database(pass.waiter(), workload.name(), workload.podLabels(pods));
    }

    /**
     * Goes ahead only if the request is still as this pass read it. Whatever was read before this step was therefore
     * read in the stage that the pass acts for. A leader that has fallen behind cannot stop Pods that another has started.
     */
    Step<?> stageStillHolds() {
        return Step.from(pass.api().get(Kind.OPS_REQUEST, ObjectKey.of(request())))
                .map(found -> found.map(latest -> latest.getMetadata().getResourceVersion()))
                .then(version -> version.equals(
                                Optional.of(request().getMetadata().getResourceVersion()))
                        ? Step.go(true)
                        : Step.waitFor(Reason.Switching.because("The request has changed, and is read again.")));
    }
}
