package dev.rekindle.ops.internal.scaleout;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.BackupQuestion;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.internal.RequestedBackups;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.BackupChoices;
import dev.rekindle.ops.internal.Operation;
import dev.rekindle.ops.internal.RequestPass;
import dev.rekindle.ops.plan.Growth;
import dev.rekindle.ops.plan.ScaleOutPlanner;
import dev.rekindle.ops.plan.Workload;
import dev.rekindle.ops.plan.internal.RequestDeadlines;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Gathers what {@link ScaleOutPlanner} needs, and checks that its plan can be carried out. It changes nothing. */
public record ScaleOutPlanFlow(RequestPass current, Workload workload, PlanMode mode) {
    Step<Operation.Plan> plan() {
        mode.decidedLater("The plan is pinned when the request's turn comes, after any earlier one on %s."
                .formatted(current.request().getSpec().workload()));
        return Step.of(new ScaleOutPlanner(current.request(), workload).growths())
                .check(growths -> mode.require(Step.of(phaseAllowsScaling())))
                .then(this::planGrowths);
    }

    private Step<Operation.Plan> planGrowths(List<Growth> growths) {
        return BackupChoices.ask(current.pass(), sources(growths)).then(choices -> planGrowths(growths, choices));
    }

    private List<BackupChoices.Source> sources(List<Growth> growths) {
        List<OpsSpec.HorizontalScaling> entries = current.request().getSpec().horizontalScaling();
        return IntStream.range(0, entries.size())
                .mapToObj(entry -> source(entries.get(entry), growths.get(entry)))
                .toList();
    }

    private BackupChoices.Source source(OpsSpec.HorizontalScaling entry, Growth growth) {
        OpsSpec.FromBackup from =
                requireNonNull(requireNonNull(entry.scaleOut()).fromBackup());
        Set<String> volumes = growth.replicas().stream()
                .flatMap(replica -> replica.volumes().stream())
                .map(volume -> requireNonNull(volume.volumeSource()))
                .collect(toSet());
        Optional<Destination.ExistingCluster> cluster = Optional.of(workload.object())
                .filter(Kind.CLUSTER::describes)
                .map(object -> new Destination.ExistingCluster(ObjectKey.of(object), Meta.uid(object)));
        return new BackupChoices.Source(
                RequestedBackups.reference(current.request(), from),
                from.restorePointInTime(),
                new Destination(Destination.Form.NEW_REPLICAS, volumes, cluster));
    }

    private Step<Operation.Plan> planGrowths(List<Growth> growths, BackupChoices choices) {
        ScaleOutPlanner planner = new ScaleOutPlanner(choices.appliedTo(current.request()), workload);
        return planInstances(current.pass(), planner, growths, this::describeBackup)
                .check(plan -> apiServerAcceptsTheChange(growths))
                .map(choices::pinnedIn)
                .map(plan -> new Operation.Plan(current.report().planned(plan), planner.restores(plan, growths)));
    }

    /** Waits for the workload's phase, and refuses once {@code preConditionDeadlineSeconds} has passed. */
    private Verdict<Workload> phaseAllowsScaling() {
        OpsSpec spec = current.request().getSpec();
        Verdict<Workload> ready = workload.receptive(Boolean.TRUE.equals(spec.force()));
        boolean overdue = new RequestDeadlines(spec, current.report().status())
                .preconditionOverdue(current.report().now());
        return overdue
                ? Verdict.unless(
                        ready.obstacle().map(problem -> problem.within("preConditionDeadlineSeconds has passed")),
                        workload)
                : ready;
    }

    /** The request never reads a Backup itself. It asks the Restore controller, which checks consent first. */
    private Uni<Verdict<BackupContents>> describeBackup(ObjectKey backup) {
        Pass pass = current.pass();
        return pass.kube().bus().ask(Address.DESCRIBE_BACKUP, new BackupQuestion(pass.waiter(), backup));
    }

    /** Plans the new instances and their claims, from the volumes that each Backup holds. */
    @CheckReturnValue
    public static Step<ScaleOutPlan> planInstances(
            Pass pass,
            ScaleOutPlanner planner,
            List<Growth> growths,
            Function<ObjectKey, Uni<Verdict<BackupContents>>> describeBackup) {
        return Step.each(planner.backups(), backup -> Step.of(describeBackup.apply(backup)))
                .decide(contents -> planner.plan(growths, contents))
                .check(plan -> noClaimIsLeftOver(pass, ScaleOutPlanner.unrestoredClaims(plan, growths)));
    }

    private static Step<?> noClaimIsLeftOver(Pass pass, List<String> unrestored) {
        return Step.from(Async.found(unrestored.stream(), name -> pass.fresh(Kind.CLAIM, name)))
                .refuseIf(found -> leftOver(found.keySet()));
    }

    private static Optional<Problem> leftOver(Set<String> claims) {
        if (claims.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(Reason.ClaimExists.because(
                "Claim %s is left from an earlier replica, and the new one would start on it beside the restored data. Delete it if its data is of no use."
                        .formatted(Text.list(new TreeSet<>(claims)))));
    }

    /** A rejected change of replicas should show now, and not after hours of restoring. */
    private Step<?> apiServerAcceptsTheChange(List<Growth> growths) {
        return mode.isDryRun() ? Step.proceed() : ReplicaIncrease.rehearse(current.pass(), workload, growths);
    }
}
