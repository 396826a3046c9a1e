package dev.rekindle.ops.internal.clusterrestore;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.internal.ClaimFilling;
import dev.rekindle.ops.internal.RequestPass;
import dev.rekindle.ops.plan.Blueprint;
import dev.rekindle.ops.plan.ClusterRestores;
import dev.rekindle.ops.plan.OpsReport;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Takes a Cluster restore from its pinned plan to a created Cluster. It takes one step in each pass: create the Secrets
 * and the Restores, wait for the Restores, record the intent to create the Cluster, and create it.
 */
record ClusterCreation(RequestPass current, ScaleOutPlan instances, NewClusterPlan plan) {
    Step<OpsReport> advance(Optional<GenericKubernetesResource> cluster) {
        if (cluster.isPresent()) {
            // The request's own Cluster means that an earlier pass created it, and the status write after that failed.
            return current.created(cluster.get()) ? Step.go(created(cluster.get())) : Step.refuse(nameTaken());
        }
        return completedRestores()
                .then(completed -> unchangedBlueprint().then(blueprint -> nextStep(blueprint, completed)))
                .onRefusal(this::unlessCreatedMeanwhile);
    }

    private Step<OpsReport> nextStep(Blueprint blueprint, List<Restore> completed) {
        if (completed.size() < blueprint.fillings().size()) {
            return ensureSecrets(blueprint)
                    .then(() -> filling().createRestores(nextRestores(blueprint, completed.size())));
        }
        return planning()
                .namesAreFree(blueprint)
                .then(() -> filling().claimsAreUntouched(completed))
                .then(() -> ensureSecrets(blueprint))
                .then(() -> plan.creation() == null ? Step.go(recordIntent()) : createCluster(blueprint));
    }

    private Pass pass() {
        return current.pass();
    }

    private ClusterPlanFlow planning() {
        return ClusterPlanFlow.overBus(pass(), current.request());
    }

    private ClaimFilling filling() {
        return new ClaimFilling(pass(), current.report(), instances);
    }

    /** Goes ahead with the Restores that are on record, once all of them are Completed. */
    private Step<List<Restore>> completedRestores() {
        return Step.each(
                instances.allInstances().stream()
                        .filter(instance -> instance.restoreUid() != null)
                        .toList(),
                this::completedRestore);
    }

    /** The cache is believed only while the Restore runs, so a Completed Restore is always one that was read afresh. */
    private Step<Restore> completedRestore(ScaleOutPlan.NewInstance instance) {
        ObjectKey key = new ObjectKey(pass().namespace(), instance.restoreName());
        Predicate<Trimmed<Restore>> running = cached -> cached.uid().equals(instance.restoreUid())
                && !cached.keptFields().status().ended();
        return Step.from(new Caches(pass()).confirmed(Kind.RESTORE, key, running))
                .map(found -> found.map(Trimmed::keptFields))
                .decide(found ->
                        ClusterRestores.completed(plan, key.name(), instance.restoreUid(), found.orElse(null)));
    }

    /**
     * The blueprint is not stored, since it can hold credentials. It is worked out again, and compared by its digest.
     */
    private Step<Blueprint> unchangedBlueprint() {
        Problem changed = Reason.BackupChanged.because(
                "The Backup, or its snapshot of the Cluster, changed after the plan was made. Create the request again.");
        return planning()
                .readBlueprint()
                .refuseIf(blueprint ->
                        blueprint.digest().equals(plan.digest()) ? Optional.empty() : Optional.of(changed));
    }

    private List<Restore> nextRestores(Blueprint blueprint, int completed) {
        boolean serial = requireNonNull(current.request().getSpec().restore()).volumeRestorePolicy()
                == PrepareDataConfig.Order.Serial;
        return blueprint.fillings().stream()
                .skip(completed)
                .limit(serial ? 1 : Long.MAX_VALUE)
                .toList();
    }

    static Step<List<Secret>> decryptAccounts(RequestPass current, Blueprint blueprint) {
        return Step.of(
                AccountKey.unlock(current.accountKey(), current.pass().api(), current.request(), blueprint.accounts()));
    }

    private Step<List<Secret>> ensureSecrets(Blueprint blueprint) {
        return decryptAccounts(current, blueprint)
                .then(secrets -> Step.each(secrets, secret -> ensure(Kind.SECRET, secret)));
    }

    private OpsReport recordIntent() {
        OpsReport report = current.report();
        return report.with(report.status().withNewCluster(plan.withCreation(OpsStatus.ReplicaChange.Intended)))
                .waiting(Reason.Starting.because("The Cluster is about to be created."));
    }

    /** The shards' Components come first, so that KubeBlocks adopts their names instead of choosing random ones. */
    private Step<OpsReport> createCluster(Blueprint blueprint) {
        return Step.each(blueprint.shards(), shard -> ensure(Kind.COMPONENT, shard))
                .then(() -> ensure(Kind.CLUSTER, blueprint.cluster()))
                .map(this::created);
    }

    private <T extends HasMetadata> Step<T> ensure(Kind<T> kind, T object) {
        return Step.of(Children.ensure(
                pass(),
                kind,
                object,
                existing -> current.created(existing) && !Meta.terminating(existing),
                Reason.NameTaken));
    }

    /**
     * A create call that timed out may still succeed. So before refusing, check whether the request's own Cluster
     * exists.
     */
    private Step<OpsReport> unlessCreatedMeanwhile(Problem refusal) {
        return Step.from(pass().fresh(Kind.CLUSTER, current.request().getSpec().clusterNameOrEmpty()))
                .map(cluster -> cluster.filter(current::created))
                .then(own -> own.isPresent() ? Step.go(created(own.get())) : Step.refuse(refusal));
    }

    private OpsReport created(HasMetadata cluster) {
        OpsStatus status = current.report()
                .status()
                .withPlan(new ScaleOutPlan(
                        Meta.uid(cluster), instances.parts(), instances.warnings(), instances.choices(), null))
                .withNewCluster(plan.withCreation(OpsStatus.ReplicaChange.Applied));
        return current.report()
                .with(status)
                .waiting(Reason.WaitingForInstances.because("The Cluster has been created."));
    }

    private Problem nameTaken() {
        String distrust = instances.allClaims().isEmpty()
                ? ""
                : " Do not trust its data: it may have started on half-filled claims.";
        return Reason.NameTaken.because(
                "Someone else created %s during the restore.%s Delete it, or choose another clusterName, then create the request again."
                        .formatted(current.request().getSpec().workload(), distrust));
    }
}
