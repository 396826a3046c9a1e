package dev.rekindle.ops.internal.populate;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.VolumeMove;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.ClaimRemoval;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.internal.RestoreOutcomes;
import dev.rekindle.ops.plan.internal.claims.ClaimRules;
import dev.rekindle.ops.plan.internal.claims.PodClaims;
import dev.rekindle.ops.plan.internal.claims.Staging;
import dev.rekindle.ops.plan.internal.claims.Wish;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Takes one Pod's claims a step further: choose their data, stage their volumes, or hand those over. Each step acts only on what is on record. */
record FillFlow(Surroundings around, PodClaims group, Fill fill) {

    /** A refusal does not end anything, since a change of the BackupSource or of the Backups can mend it. */
    Uni<Fill> advance() {
        return nextStep().orElse(problem -> reporting(fill, problem));
    }

    static Fill reporting(Fill fill, Problem problem) {
        return fill.withReason(problem.reason().name())
                .withMessage(Text.shorten(Text.printable(problem.message()), 2000));
    }

    private ClaimRules rules() {
        return around.rulesOf(group);
    }

    private Step<Fill> nextStep() {
        if (fill.phase() == Fill.Phase.Bound) {
            return Step.go(fill);
        }
        return noRollbackIsSwitching()
                .then(() -> rules().bypassed()
                        .map(problem -> Step.go(reporting(group.newFill().withPhase(Fill.Phase.Bypassed), problem)))
                        .orElseGet(this::fillOrAccept));
    }

    private Step<Fill> fillOrAccept() {
        if (group.claims().values().stream().allMatch(PodClaims::hasVolume)) {
            return Step.go(reporting(
                    group.newFill().withPhase(Fill.Phase.Bound),
                    Reason.Completed.because("The claims were filled earlier.")));
        }
        return Step.unless(rules().partlyBound().or(group::blocker).or(rules()::objection))
                .decide(valid -> Wish.of(around.source(), group.anyClaim()))
                .then(wish ->
                        Step.of(rules().node()).then(node -> fill.data() == null ? begin(wish) : stage(wish, node)));
    }

    /** The StatefulSet may create a claim while a Rollback has a volume reserved for its name. */
    private Step<?> noRollbackIsSwitching() {
        if (!(group.owner() instanceof PodClaims.Owner.OfStatefulSet)) {
            return Step.proceed();
        }
        return Step.from(around.pass()
                        .freshListBeyondDoubt(
                                Kind.OPS_REQUEST,
                                Query.in(around.pass().namespace()),
                                other -> other.at("/spec").has("rollback")))
                .decide(requests -> requests.stream()
                        .filter(this::isSwitching)
                        .findFirst()
                        .map(request -> Verdict.<Boolean>waitFor(
                                Reason.Queued,
                                "OpsRequest %s is swapping the StatefulSet's volumes, so its claims are not filled."
                                        .formatted(Meta.name(request))))
                        .orElseGet(() -> Verdict.go(true)));
    }

    private boolean isSwitching(OpsRequest request) {
        return request.getSpec().workload().equals(group.workload())
                && !request.status().ended()
                && Optional.ofNullable(request.status().plan())
                        .map(ScaleOutPlan::rollback)
                        .filter(RollbackPlan::switchBegun)
                        .isPresent();
    }

    private Step<Fill> begin(Wish wish) {
        return awaitTurn(wish)
                .then(() -> new DataChoice(around, group, wish).choose())
                .check(chosen -> mayHandOver())
                .map(chosen -> reporting(
                        chosen.withPhase(Fill.Phase.Filling),
                        Reason.Starting.because(requireNonNull(chosen.data()).explanation())));
    }

    /** Until a workload's moment is on record, only one of its Pods may choose. With Serial, a Pod also waits for those before it. */
    private Step<?> awaitTurn(Wish wish) {
        List<Fill> siblings = around.fills().stream()
                .filter(other -> other.workload().equals(group.workload()))
                .toList();
        boolean momentIsPinned = siblings.stream()
                .anyMatch(other -> other.data() != null
                        && (other.phase() != Fill.Phase.Bound
                                || !group.workload().isEmpty()));
        Optional<PodClaims> ahead = around.groups().stream()
                .takeWhile(other -> !other.pod().equals(group.pod()))
                .filter(other -> other.workload().equals(group.workload())
                        && !other.claims().values().stream().allMatch(PodClaims::hasVolume))
                .filter(other -> (wish.serial() && other.owner().equals(group.owner()))
                        || (!momentIsPinned
                                && other.blocker().isEmpty()
                                && around.rulesOf(other).node().obstacle().isEmpty()))
                .findFirst();
        return ahead.<Step<?>>map(other -> Step.waitFor(Reason.Queued.because(
                        "Waiting for the claims of %s, which come first.".formatted(other.pod()))))
                .orElseGet(Step::proceed);
    }

    private Step<?> mayHandOver() {
        return Step.from(around.pass().api().setFields(Kind.CLAIM, group.anyClaim(), Map.of(), /* dryRun= */ true))
                .onFailure(
                        ApiException.withCode(403),
                        denial -> Verdict.refuse(
                                Reason.AccessDenied,
                                "The operator may not hand volumes over, so nothing is staged. Install the chart with operator.volumeHandover=true. "
                                        + Text.describe(denial)));
    }

    private Step<Fill> stage(Wish wish, Optional<String> node) {
        Fill.Data data = requireNonNull(fill.data());
        Staging staging = new Staging(around.source(), rules(), fill);
        return restoreAccounts(wish, data)
                .then(() -> Step.each(staging.bareClaims(node), this::ensure))
                .then(bare -> Step.each(staging.restore(wish, node).stream().toList(), this::completed))
                .then(restores -> Step.of(staging.moves(
                                around.claims(),
                                restores.stream()
                                        .flatMap(restore -> restore.status().claimUids().stream())
                                        .toList()))
                        .onRefusal(problem -> Step.refuse(withRetry(problem)))
                        .map(moves -> handingOver(moves, restores)));
    }

    /** Once any Pod of the Cluster has its volumes, a password may have been changed on purpose. */
    private Step<?> restoreAccounts(Wish wish, Fill.Data data) {
        boolean begun = around.fills().stream()
                .anyMatch(other -> other.workload().equals(group.workload())
                        && other.phase().compareTo(Fill.Phase.HandingOver) >= 0);
        return group.owner() instanceof PodClaims.Owner.OfCluster part && !begun
                ? KubeBlocksCluster.read(around, part.cluster(), wish, data).check(KubeBlocksCluster::restoreAccounts)
                : Step.proceed();
    }

    private Step<PersistentVolumeClaim> ensure(PersistentVolumeClaim bare) {
        return Optional.ofNullable(around.claims().get(Meta.name(bare)))
                .filter(this::isOwn)
                .map(Step::go)
                .orElseGet(() ->
                        Step.of(Children.ensure(around.pass(), Kind.CLAIM, bare, this::isOwn, Reason.ClaimExists)));
    }

    private boolean isOwn(PersistentVolumeClaim claim) {
        return Meta.hasLabel(claim, Labels.SOURCE_UID, Meta.uid(around.source()))
                && Meta.label(claim, Labels.RESTORE_UID).isEmpty();
    }

    private Step<Restore> completed(Restore wanted) {
        return Step.from(Children.existing(around.pass(), Kind.RESTORE, Meta.name(wanted), Meta.uid(around.source())))
                .then(found -> found.map(Step::of).orElseGet(() -> create(wanted)))
                .decide(RestoreOutcomes::of)
                .onRefusal(problem -> Step.refuse(withRetry(problem)));
    }

    /** A Restore that was deleted after it had completed has left its claims, which the new Restore would refuse. */
    private Step<Restore> create(Restore wanted) {
        Set<String> filled = requireNonNull(fill.data()).volumes().keySet();
        List<String> left = Staging.stagedNames(around.source(), fill).entrySet().stream()
                .filter(staged ->
                        filled.contains(staged.getKey()) && around.claims().containsKey(staged.getValue()))
                .map(Map.Entry::getValue)
                .toList();
        return Step.after(ClaimRemoval.remove(
                        around.pass(), left, List.of(), Labels.SOURCE_UID, Meta.uid(around.source())))
                .then(() -> Step.of(Children.ensure(around.pass(), Kind.RESTORE, wanted)));
    }

    private Problem withRetry(Problem problem) {
        return problem.reason()
                .because(
                        "To try again, run: kubectl delete rkrestore %s -n %s. To choose other data, change the BackupSource. %s"
                                .formatted(
                                        Staging.restoreName(around.source(), fill),
                                        around.pass().namespace(),
                                        problem.message()));
    }

    private Fill handingOver(List<VolumeMove> moves, List<Restore> restores) {
        String forStandbys = restores.stream()
                .flatMap(restore -> restore.status().results().stream())
                .flatMap(result -> Stream.ofNullable(result.forStandbys()))
                .findFirst()
                .orElse(null);
        return reporting(
                fill.withPhase(Fill.Phase.HandingOver)
                        .withMoves(moves)
                        .withForStandbys(forStandbys)
                        .withFilledAt(
                                requireNonNull(fill.data()).first()
                                        ? around.pass().now().plusSeconds(1)
                                        : null),
                Reason.Switching.because("The volumes are whole, and are being bound to the claims."));
    }
}
