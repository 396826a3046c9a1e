package dev.rekindle.ops;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.Blueprint;
import dev.rekindle.ops.plan.ClusterRestores;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Readiness;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/** A request of type Restore, up to its Cluster: plan, Secrets, claims, the recorded intent, and then the Cluster. */
record Founding(Pass pass, OpsReport report, Optional<AccountKey> key) {

    private OpsRequest request() {
        return report.request();
    }

    Uni<Verdict<OpsReport>> advance() {
        NewClusterPlanning planning = NewClusterPlanning.overBus(pass, request());
        NewClusterPlan plan = report.status().newCluster();
        if (plan == null) {
            return plan(planning);
        }
        ScaleOutPlan instances = requireNonNull(report.status().plan());
        return pass.fresh(Kind.CLUSTER, request().getSpec().clusterNameOrEmpty())
                .chain(cluster -> {
                    if (plan.creation() == OpsStatus.ReplicaChange.Applied) {
                        return new Settling(pass, report, instances, plan).advance(cluster);
                    }
                    if (cluster.isPresent()) {
                        // If it is ours, the creation went through and the record of it did not.
                        return just(
                                ours(cluster.orElseThrow())
                                        ? go(created(cluster.orElseThrow()))
                                        : overtaken(instances));
                    }
                    return filled(instances, plan)
                            .chain(ifGo(restores -> planning.blueprint()
                                    .map(verdict -> verdict.check(blueprint -> changed(blueprint, plan)))
                                    .chain(ifGo(blueprint -> restores.size()
                                                    < blueprint.fillings().size()
                                            ? fill(blueprint, instances, restores.size())
                                            : planning.vacant(blueprint)
                                                    .chain(ifGo(
                                                            free -> found(blueprint, instances, plan, restores)))))))
                            .chain(this::unlessCreatedMeanwhile);
                });
    }

    /** An earlier creation can take effect late, and what its Cluster then does looks like somebody else's doing. */
    private Uni<Verdict<OpsReport>> unlessCreatedMeanwhile(Verdict<OpsReport> verdict) {
        return verdict instanceof Verdict.Refuse<?>
                ? pass.fresh(Kind.CLUSTER, request().getSpec().clusterNameOrEmpty())
                        .map(cluster -> cluster.filter(this::ours)
                                .map(own -> go(created(own)))
                                .orElse(verdict))
                : just(verdict);
    }

    private Uni<Verdict<OpsReport>> plan(NewClusterPlanning planning) {
        return planning.blueprint()
                .chain(ifGo(blueprint -> planning.plan(blueprint)
                        .chain(ifGo(planned -> AccountKey.unlock(key, pass.api(), request(), blueprint.accounts())
                                // Better to learn now than after hours of restoring that the API server will not take
                                // it.
                                .chain(ifGo(secrets -> pass.api()
                                        .rehearseCreate(Kind.CLUSTER, blueprint.cluster())
                                        .replaceWith(go(report.plannedCluster(planned.instances(), planned.cluster())))
                                        .onFailure(ApiException.withCode(400, 404, 422))
                                        .recoverWithItem(invalid -> refuse(
                                                Reason.Rejected,
                                                "The API server rejects the Cluster. Check that KubeBlocks is installed, and the Backup's snapshot. "
                                                        + Text.describe(invalid)))))))));
    }

    private boolean ours(HasMetadata object) {
        return Meta.hasLabel(object, Labels.OPS_UID, request().uid());
    }

    private static Optional<Problem> changed(Blueprint blueprint, NewClusterPlan plan) {
        return blueprint.digest().equals(plan.digest())
                ? Optional.empty()
                : Optional.of(
                        Reason.BackupChanged.because(
                                "The Backup, or its snapshot of the Cluster, changed after the plan was made. Create the request again."));
    }

    private Verdict<OpsReport> overtaken(ScaleOutPlan instances) {
        return refuse(
                Reason.NameTaken,
                "Someone else created %s during the restore.%s Delete it, or choose another clusterName, then create the request again."
                        .formatted(
                                request().getSpec().workload(),
                                instances.allClaims().isEmpty()
                                        ? ""
                                        : " Do not trust its data: it may have started on half-filled claims."));
    }

    /** The Restores that are on record, once all of those are Completed. */
    private Uni<Verdict<List<Restore>>> filled(ScaleOutPlan instances, NewClusterPlan plan) {
        return each(
                        instances.allInstances().stream()
                                .filter(instance -> instance.restoreUid() != null)
                                .toList(),
                        instance -> pass.confirmed(
                                        Kind.RESTORE,
                                        new ObjectKey(pass.namespace(), instance.restoreName()),
                                        cached -> cached.uid().equals(instance.restoreUid())
                                                && !cached.status().ended())
                                .map(restore -> ClusterRestores.completed(
                                        plan, instance.restoreName(), instance.restoreUid(), restore.orElse(null))))
                .map(Verdict::all);
    }

    private Uni<Verdict<OpsReport>> fill(Blueprint blueprint, ScaleOutPlan instances, int finished) {
        boolean serial =
                requireNonNull(request().getSpec().restore()).volumeRestorePolicy() == PrepareDataConfig.Order.Serial;
        List<Restore> next = blueprint.fillings().stream()
                .skip(finished)
                .limit(serial ? 1 : Long.MAX_VALUE)
                .toList();
        return secrets(blueprint)
                .chain(ifGo(secrets -> each(next, restore -> Children.ensure(pass, Kind.RESTORE, restore))
                        .map(Verdict::all)))
                .map(verdict -> verdict.map(restores -> report.with(report.status()
                        .withPlan(
                                instances.withRestores(restores.stream().collect(toMap(Meta::name, Restore::uid)))))));
    }

    private Uni<Verdict<List<Secret>>> secrets(Blueprint blueprint) {
        return AccountKey.unlock(key, pass.api(), request(), blueprint.accounts())
                .chain(ifGo(secrets -> ensure(Kind.SECRET, secrets)));
    }

    private <T extends HasMetadata> Uni<Verdict<List<T>>> ensure(Kind<T> kind, List<T> objects) {
        return each(
                        objects,
                        object -> Children.ensure(
                                pass,
                                kind,
                                object,
                                existing -> ours(existing) && !Meta.terminating(existing),
                                Reason.NameTaken))
                .map(Verdict::all);
    }

    private Uni<Verdict<OpsReport>> found(
            Blueprint blueprint, ScaleOutPlan instances, NewClusterPlan plan, List<Restore> restores) {
        return Uni.combine()
                .all()
                .unis(
                        Async.found(instances.allClaims().stream(), name -> pass.fresh(Kind.CLAIM, name)),
                        pass.freshPodsMounting(instances.allClaims()))
                .with((claims, pods) -> Verdict.unless(Readiness.tampered(restores, claims, pods), blueprint))
                .chain(ifGo(this::secrets))
                .chain(ifGo(secrets -> plan.creation() == null
                        ? just(go(report.with(report.status()
                                        .withNewCluster(plan.withCreation(OpsStatus.ReplicaChange.Intended)))
                                .waiting(Reason.Starting.because("The Cluster is about to be created."))))
                        : ensure(Kind.COMPONENT, blueprint.shards())
                                .chain(ifGo(shards -> ensure(Kind.CLUSTER, List.of(blueprint.cluster()))))
                                .map(verdict -> verdict.map(clusters -> created(clusters.get(0))))));
    }

    private OpsReport created(HasMetadata cluster) {
        ScaleOutPlan instances = requireNonNull(report.status().plan());
        return report.with(report.status()
                        .withPlan(new ScaleOutPlan(Meta.uid(cluster), instances.parts(), instances.warnings()))
                        .withNewCluster(requireNonNull(report.status().newCluster())
                                .withCreation(OpsStatus.ReplicaChange.Applied)))
                .waiting(Reason.WaitingForInstances.because("The Cluster has been created."));
    }
}
