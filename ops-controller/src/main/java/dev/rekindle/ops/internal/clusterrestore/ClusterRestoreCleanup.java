package dev.rekindle.ops.internal.clusterrestore;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.OnlyCopies;
import dev.rekindle.ops.internal.OpsRequestCleanup;
import dev.rekindle.ops.internal.RequestPass;
import dev.rekindle.ops.plan.ClusterRestores;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Cleans up after a Cluster restore. Once the Cluster was about to be created, nothing is deleted. Nor is anything
 * deleted if the filled claims may be the only copy of the data.
 */
record ClusterRestoreCleanup(RequestPass current, ScaleOutPlan instances, NewClusterPlan plan) {
    /** What exists now: any Cluster of the requested name, and the Secrets and shards that the request created. */
    record Remains(
            Optional<GenericKubernetesResource> cluster,
            List<Secret> secrets,
            List<GenericKubernetesResource> shards) {}

    /** The value is the message of the CleanedUp condition. */
    Step<String> run() {
        List<String> loads =
                plan.loads().stream().map(NewClusterPlan.Load::restoreName).toList();
        return common().stopRestores(loads)
                .thenAwait(restores -> readRemains().chain(remains -> removeOrKeep(remains, restores)));
    }

    private OpsRequestCleanup common() {
        return new OpsRequestCleanup(current.pass(), current.request());
    }

    private Uni<Remains> readRemains() {
        return Uni.combine()
                .all()
                .unis(
                        current.pass()
                                .fresh(Kind.CLUSTER, current.request().getSpec().clusterNameOrEmpty()),
                        readCreated(Kind.SECRET, plan.secrets()),
                        readCreated(Kind.COMPONENT, plan.shards()))
                .with(Remains::new);
    }

    private <T extends HasMetadata> Uni<List<T>> readCreated(Kind<T> kind, List<String> names) {
        Pass pass = current.pass();
        return Reads.allFound(names, name -> pass.api().get(kind, new ObjectKey(pass.namespace(), name)))
                .map(found -> found.stream().filter(current::created).toList());
    }

    private Uni<String> removeOrKeep(Remains remains, List<Restore> restores) {
        Optional<String> inUse = keptForCluster(remains, restores);
        if (inUse.isPresent()) {
            return just(inUse.get());
        }
        return OnlyCopies.among(current.pass(), restores)
                .chain(only -> only.claims().isEmpty() ? removeUnlessIntended(remains) : just(keptAsOnlyCopy(only)));
    }

    /** Says why everything stays, if a Cluster has or may have used it. */
    Optional<String> keptForCluster(Remains remains, List<Restore> restores) {
        if (plan.creation() == OpsStatus.ReplicaChange.Applied
                || remains.cluster().filter(current::created).isPresent()) {
            return Optional.of("The Cluster was created, so nothing is removed. " + stateOfData(restores));
        }
        // When a Cluster is deleted, KubeBlocks removes its Secrets, and can leave its claims.
        boolean mayHaveExisted = plan.creation() != null
                && remains.secrets().size() < plan.secrets().size();
        if (remains.cluster().isEmpty() && !mayHaveExisted) {
            return Optional.empty();
        }
        List<String> secrets = remains.secrets().stream().map(Meta::name).toList();
        return Optional.of(
                "A Cluster of this name exists or may have existed, and may have used what the request created. Kept the claims %s and the Secrets %s; do not trust their data."
                        .formatted(Text.list(instances.allClaims()), Text.list(secrets)));
    }

    private String keptAsOnlyCopy(OnlyCopies only) {
        List<String> unfilled = only.others(instances.allClaims());
        return only.describe() + "The account Secrets are kept too. Create the Cluster yourself."
                + (unfilled.isEmpty()
                        ? ""
                        : " These claims were not filled, so their instances must get the data from the others: %s."
                                .formatted(Text.list(unfilled)));
    }

    /** A create call that timed out, or a former leader's, may still succeed. No read can rule that out. */
    private Uni<String> removeUnlessIntended(Remains remains) {
        if (plan.creation() == null) {
            return remove(remains);
        }
        List<String> kept = Stream.of(
                        instances.allClaims().stream().map("claim "::concat),
                        remains.secrets().stream().map(secret -> "Secret " + Meta.name(secret)),
                        remains.shards().stream().map(shard -> "Component " + Meta.name(shard)))
                .flatMap(names -> names)
                .toList();
        return just("The Cluster was not created, but a call to create it may still arrive, so nothing is removed."
                + (kept.isEmpty()
                        ? ""
                        : " Kept %s. If no Cluster appears, delete them before you create the request again."
                                .formatted(Text.list(kept))));
    }

    private Uni<String> remove(Remains remains) {
        KubeApi api = current.pass().api();
        return common().removeClaims(instances.allClaims(), List.of())
                .call(() -> each(remains.secrets(), secret -> api.deleteUnchanged(Kind.SECRET, secret)))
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
        return Conditions.find(current.request().status().conditions(), Conditions.READY)
                .filter(ready ->
                        Stream.of(reasons).anyMatch(reason -> reason.name().equals(ready.getReason())))
                .isPresent();
    }
}
