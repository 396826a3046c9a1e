package dev.rekindle.ops;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ClaimRemoval;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.OnlyCopies;
import dev.rekindle.ops.plan.ClusterRestores;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Cleans up after a request of type Restore. Nothing is deleted once the Cluster has existed, or if the claims may be the only copy. */
record Unfounding(Pass pass, OpsRequest request, ScaleOutPlan instances, NewClusterPlan plan) {

    /** Gives the message of the CleanedUp condition. The Restores are the request's own, and have all ended. */
    Uni<String> run(List<Restore> restores) {
        return Uni.combine()
                .all()
                .unis(
                        pass.fresh(Kind.CLUSTER, request.getSpec().clusterNameOrEmpty()),
                        ours(Kind.SECRET, plan.secrets()),
                        ours(Kind.COMPONENT, plan.shards()))
                .withUni((cluster, secrets, shards) -> {
                    if (plan.creation() == OpsStatus.ReplicaChange.Applied
                            || cluster.filter(this::isOurs).isPresent()) {
                        return just("The Cluster was created, so nothing is removed. " + stateOfData(restores));
                    }
                    // KubeBlocks removes the Secrets with a Cluster, and can leave its claims.
                    boolean mayHaveLived = plan.creation() != null
                            && secrets.size() < plan.secrets().size();
                    if (cluster.isPresent() || mayHaveLived) {
                        return just(
                                "A Cluster of this name exists or may have existed, and may have used what the request created. Kept the claims %s and the Secrets %s; do not trust their data."
                                        .formatted(
                                                Text.list(instances.allClaims()),
                                                Text.list(secrets.stream()
                                                        .map(Meta::name)
                                                        .toList())));
                    }
                    return OnlyCopies.among(pass, restores)
                            .chain(only -> only.claims().isEmpty() ? remove(secrets, shards) : just(keep(only)));
                });
    }

    private String keep(OnlyCopies only) {
        List<String> lacking = only.others(instances.allClaims());
        return only.describe() + "The account Secrets are kept too. Create the Cluster yourself."
                + (lacking.isEmpty()
                        ? ""
                        : " These claims were not filled, so their instances must get the data from the others: %s."
                                .formatted(Text.list(lacking)));
    }

    private Uni<String> remove(List<Secret> secrets, List<GenericKubernetesResource> shards) {
        return each(shards, shard -> pass.api().delete(Kind.COMPONENT, shard))
                .chain(() -> ClaimRemoval.remove(pass, instances.allClaims(), List.of(), Labels.OPS_UID, request.uid()))
                .call(() -> each(secrets, secret -> pass.api().deleteUnchanged(Kind.SECRET, secret)))
                .map(claims -> ("The Cluster was not created, and no account Secret of it remains. "
                                + claims.describe())
                        .strip());
    }

    private String stateOfData(List<Restore> restores) {
        if (endedFor(Reason.InstanceFailed, Reason.WorkloadChanged)) {
            return "Do not trust its data: the Ready condition says why.";
        }
        Set<String> completed =
                restores.stream().filter(this::completed).map(Meta::name).collect(toSet());
        List<String> unfinished = plan.loads().stream()
                .filter(load -> !completed.contains(load.restoreName()))
                .map(NewClusterPlan.Load::component)
                .toList();
        String volumes = instances.allClaims().isEmpty() ? "" : "Its claims were filled. ";
        return unfinished.isEmpty()
                ? volumes + "No restore step is outstanding."
                : volumes
                        + "The postReady steps of %s did not complete, so its data is missing or partial. Do not use it: delete the Cluster and its claims, and create the request again."
                                .formatted(Text.list(unfinished));
    }

    private boolean completed(Restore restore) {
        return ClusterRestores.completed(plan, Meta.name(restore), restore.uid(), restore)
                .obstacle()
                .isEmpty();
    }

    private boolean endedFor(Reason... reasons) {
        return Conditions.find(request.status().conditions(), Conditions.READY)
                .filter(ready ->
                        Stream.of(reasons).anyMatch(reason -> reason.name().equals(ready.getReason())))
                .isPresent();
    }

    private boolean isOurs(HasMetadata object) {
        return Meta.hasLabel(object, Labels.OPS_UID, request.uid());
    }

    private <T extends HasMetadata> Uni<List<T>> ours(Kind<T> kind, List<String> names) {
        return each(names, name -> pass.api().get(kind, new ObjectKey(pass.namespace(), name)))
                .map(found -> found.stream()
                        .flatMap(Optional::stream)
                        .filter(this::isOurs)
                        .toList());
    }
}
