package dev.rekindle.ops.internal.clusterrestore;

import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.ops.internal.RequestedBackups;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.BackupChoices;
import dev.rekindle.ops.internal.Operation;
import dev.rekindle.ops.internal.RequestPass;
import dev.rekindle.ops.plan.Blueprint;
import dev.rekindle.ops.plan.OpsReport;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Creates a KubeBlocks Cluster from a Backup. The account Secrets and the filled claims come first, then the Cluster,
 * and then any Restores that load data into its running Pods.
 */
public final class ClusterRestoreOperation implements Operation {
    @Override
    public String type() {
        return "Restore";
    }

    @Override
    public String title() {
        return "Restore";
    }

    @Override
    public String specField() {
        return "restore";
    }

    @Override
    public Optional<Problem> validate(OpsSpec spec) {
        if (spec.restore() == null || !Names.fit(spec.clusterNameOrEmpty()).equals(spec.clusterName())) {
            return Optional.of(
                    Reason.InvalidSpec.because(
                            "Type Restore needs spec.restore, and a clusterName of lower-case letters, digits and hyphens for the Cluster that it creates."));
        }
        if (Boolean.TRUE.equals(spec.force()) || requireNonNullElse(spec.preConditionDeadlineSeconds(), 0L) > 0) {
            return Optional.of(
                    Reason.UnsupportedField.because(
                            "force and preConditionDeadlineSeconds concern the phase of an existing Cluster, and type Restore never touches one. Remove them."));
        }
        OpsSpec.RestoreCluster restore = spec.restore();
        return BackupChoices.objection(
                new RestoreSpec.BackupRef(
                        restore.backupName(),
                        "",
                        null,
                        restore.backupPolicyName(),
                        restore.method(),
                        restore.databaseId()),
                restore.restorePointInTime());
    }

    @Override
    public Step<Plan> plan(RequestPass current, PlanMode mode) {
        OpsSpec.RestoreCluster restore =
                requireNonNull(current.request().getSpec().restore());
        BackupChoices.Source source = new BackupChoices.Source(
                RequestedBackups.reference(current.request(), restore),
                restore.restorePointInTime(),
                new Destination(Destination.Form.NEW_CLUSTER, Set.of()));
        return BackupChoices.ask(current.pass(), List.of(source)).then(choices -> planChosen(current, choices, mode));
    }

    private static Step<Plan> planChosen(RequestPass current, BackupChoices choices, PlanMode mode) {
        ClusterPlanFlow planning = ClusterPlanFlow.overBus(current.pass(), choices.appliedTo(current.request()));
        return planning.readBlueprint()
                .then(planning::planRestores)
                .check(draft -> accountKeyOpensThePasswords(current, draft.blueprint(), mode))
                .check(draft -> apiServerAcceptsTheCluster(current.pass(), draft.blueprint(), mode))
                .map(draft -> new Plan(
                        current.report().plannedCluster(choices.pinnedIn(draft.instances()), draft.cluster()),
                        draft.restores()));
    }

    private static Step<?> accountKeyOpensThePasswords(RequestPass current, Blueprint blueprint, PlanMode mode) {
        if (mode.isDryRun()
                && current.accountKey().isEmpty()
                && !blueprint.accounts().isEmpty()) {
            mode.decidedLater(
                    "Whether the operator's key decrypts the Backup's passwords. Give --account-key-secret to check that now.");
            return Step.proceed();
        }
        return mode.require(ClusterCreation.decryptAccounts(current, blueprint));
    }

    /** A rejected Cluster should show now, and not after hours of restoring. */
    private static Step<?> apiServerAcceptsTheCluster(Pass pass, Blueprint blueprint, PlanMode mode) {
        if (mode.isDryRun()) {
            return Step.proceed();
        }
        return Step.from(pass.api().rehearseCreate(Kind.CLUSTER, blueprint.cluster()))
                .onFailure(ApiException.withCode(400, 404, 422), ClusterRestoreOperation::rejected);
    }

    private static <T> Verdict<T> rejected(Throwable answer) {
        return refuse(
                Reason.Rejected,
                "The API server rejects the Cluster. Check that KubeBlocks is installed, and the Backup's snapshot. "
                        + Text.describe(answer));
    }

    @Override
    public Step<OpsReport> advance(RequestPass current) {
        ScaleOutPlan instances = requireNonNull(current.report().status().plan());
        NewClusterPlan plan = requireNonNull(current.report().status().newCluster());
        Step<Optional<GenericKubernetesResource>> cluster = Step.from(
                current.pass().fresh(Kind.CLUSTER, current.request().getSpec().clusterNameOrEmpty()));
        return plan.creation() == OpsStatus.ReplicaChange.Applied
                ? cluster.then(new ClusterReadiness(current.pass(), current.report(), instances, plan)::advance)
                : cluster.then(new ClusterCreation(current, instances, plan)::advance);
    }

    @Override
    public Step<String> cleanUp(RequestPass current) {
        OpsStatus status = current.request().status();
        return new ClusterRestoreCleanup(current, requireNonNull(status.plan()), requireNonNull(status.newCluster()))
                .run();
    }

    @Override
    public Description describe(OpsRequest request) {
        Optional<NewClusterPlan> plan = Optional.ofNullable(request.status().newCluster());
        return new Description(
                RequestedBackups.named(request).stream().findFirst(),
                plan.map(NewClusterPlan::secrets).orElse(List.of()),
                plan.map(NewClusterPlan::loads).orElse(List.of()));
    }
}
