package dev.rekindle.ops.internal.clusterrestore;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.bus.ClusterQuestion;
import dev.rekindle.api.bus.RestoreQuestion;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Bus;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.Account;
import dev.rekindle.ops.plan.Blueprint;
import dev.rekindle.ops.plan.ClusterCopy;
import dev.rekindle.ops.plan.ClusterRestores;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Gathers what a Cluster restore is planned from, and checks that the Cluster's names are free. It changes nothing.
 *
 * @param describeBackup asks the Restore controller what the Backup holds
 * @param rehearseRestore asks the Restore controller what plan a Restore would get
 */
public record ClusterPlanFlow(
        Pass pass,
        OpsRequest request,
        Function<ClusterQuestion, Uni<Verdict<ClusterBackup>>> describeBackup,
        Function<RestoreQuestion, Uni<Verdict<RestorePlan>>> rehearseRestore) {
    /** The two parts of a plan that is not pinned yet, with the blueprint and the Restores that they stand for. */
    public record Draft(Blueprint blueprint, List<Restore> restores, ScaleOutPlan instances, NewClusterPlan cluster) {}

    static ClusterPlanFlow overBus(Pass pass, OpsRequest request) {
        Bus bus = pass.kube().bus();
        return new ClusterPlanFlow(
                pass,
                request,
                question -> bus.ask(Address.DESCRIBE_CLUSTER, question),
                question -> bus.ask(Address.REHEARSE_RESTORE, question));
    }

    private String clusterName() {
        return request.getSpec().clusterNameOrEmpty();
    }

    /** Works out every object that the request will create, from the Backup's snapshot of the old Cluster. */
    @CheckReturnValue
    public Step<Blueprint> readBlueprint() {
        ClusterQuestion question =
                new ClusterQuestion(pass.waiter(), ClusterRestores.backup(request), ClusterRestores.time(request));
        return Step.of(describeBackup.apply(question)).then(this::blueprintOf);
    }

    private Step<Blueprint> blueprintOf(ClusterBackup backup) {
        ObjectKey cluster = new ObjectKey(pass.namespace(), clusterName());
        return Step.of(ClusterCopy.of(ClusterRestores.backup(request), backup.snapshot(), cluster))
                .then(copy ->
                        readDefinitions(copy).decide(definitions -> Blueprint.of(request, backup, copy, definitions)));
    }

    private Step<Map<String, ComponentDefinition>> readDefinitions(ClusterCopy copy) {
        return Step.from(Async.found(
                copy.definitionNames(),
                name -> pass.fresh(Kind.COMPONENT_DEFINITION, name).map(found -> found.map(ComponentDefinition::of))));
    }

    /** Every Restore is rehearsed, so that none is refused only after the Cluster exists. */
    @CheckReturnValue
    public Step<Draft> planRestores(Blueprint blueprint) {
        Stream<Restore> loads = blueprint.loads().stream().map(load -> ClusterRestores.loading(request, load, request));
        List<Restore> restores =
                Stream.concat(blueprint.fillings().stream(), loads).toList();
        return shardsNeedNoLifecycleActions(blueprint)
                .then(() -> namesAreFree(blueprint))
                .then(() -> Step.each(restores, this::rehearse))
                .map(plans -> draft(blueprint, restores, plans));
    }

    private Step<RestorePlan> rehearse(Restore restore) {
        return Step.of(rehearseRestore.apply(new RestoreQuestion(pass.waiter(), restore)));
    }

    private static Draft draft(Blueprint blueprint, List<Restore> restores, List<RestorePlan> plans) {
        ScaleOutPlan instances = blueprint.instances();
        List<String> warnings = Stream.concat(
                        instances.warnings().stream(), plans.stream().flatMap(plan -> plan.warnings().stream()))
                .distinct()
                .toList();
        NewClusterPlan cluster = new NewClusterPlan(
                blueprint.digest(),
                plans.get(0).backups().stream()
                        .map(RestorePlan.PinnedBackup::uid)
                        .toList(),
                blueprint.accounts().stream().map(Account::secretName).toList(),
                blueprint.shards().stream().map(Meta::name).toList(),
                blueprint.loads(),
                null);
        return new Draft(blueprint, restores, new ScaleOutPlan("", instances.parts(), warnings), cluster);
    }

    private Step<?> shardsNeedNoLifecycleActions(Blueprint blueprint) {
        return Step.from(Async.found(
                        blueprint.shardingDefinitions(),
                        name -> pass.api().get(Kind.SHARDING_DEFINITION, ObjectKey.clusterScoped(name))))
                .refuseIf(definitions -> definitions.values().stream()
                        .filter(ClusterPlanFlow::hasLifecycleActions)
                        .findFirst()
                        .map(ClusterPlanFlow::lifecycleActionsUnsupported));
    }

    private static boolean hasLifecycleActions(GenericKubernetesResource definition) {
        Map<String, Object> actions = definition.get("spec", "lifecycleActions");
        return actions != null && !actions.isEmpty();
    }

    /** KubeBlocks runs these actions only for a shard that it has named itself. */
    private static Problem lifecycleActionsUnsupported(GenericKubernetesResource definition) {
        return Reason.UnsupportedField.because(
                "ShardingDefinition %s has lifecycleActions. KubeBlocks gives those only to shards that it creates, and Rekindle would create these, so removing a shard later could lose its data. Restore this Backup with KubeBlocks' own OpsRequest."
                        .formatted(Meta.name(definition)));
    }

    /** Refuses if an object that the request did not create has a name that the Cluster needs. */
    Step<?> namesAreFree(Blueprint blueprint) {
        return Step.unless(Uni.combine()
                .all()
                .unis(
                        pass.fresh(Kind.CLUSTER, clusterName()),
                        pass.api().list(Kind.COMPONENT, Query.in(pass.namespace())),
                        Async.found(blueprint.claimNames().stream(), name -> pass.fresh(Kind.CLAIM, name)),
                        Async.found(blueprint.secretNames().stream(), this::readSecret))
                .with(this::firstTaken));
    }

    private Uni<Optional<Secret>> readSecret(String name) {
        return pass.api().get(Kind.SECRET, new ObjectKey(pass.namespace(), name));
    }

    private Optional<Problem> firstTaken(
            Optional<GenericKubernetesResource> cluster,
            List<GenericKubernetesResource> components,
            Map<String, PersistentVolumeClaim> claims,
            Map<String, Secret> secrets) {
        Stream<GenericKubernetesResource> ofCluster =
                components.stream().filter(component -> Meta.hasLabel(component, Labels.INSTANCE, clusterName()));
        return taken(Kind.CLUSTER, cluster.stream())
                .or(() -> taken(Kind.COMPONENT, ofCluster))
                .or(() -> taken(Kind.CLAIM, claims.values().stream()))
                .or(() -> taken(Kind.SECRET, secrets.values().stream()));
    }

    private Optional<Problem> taken(Kind<?> kind, Stream<? extends HasMetadata> objects) {
        List<String> names = objects.filter(object -> !Meta.hasLabel(object, Labels.OPS_UID, request.uid()))
                .map(Meta::name)
                .sorted()
                .toList();
        if (names.isEmpty()) {
            return Optional.empty();
        }
        Reason reason = kind.equals(Kind.CLAIM) ? Reason.ClaimExists : Reason.NameTaken;
        return Optional.of(reason.because(
                "%s %s already exists in namespace %s, and is never overwritten. Choose another clusterName, or delete it if nothing needs it."
                        .formatted(kind.name(), Text.list(names), pass.namespace())));
    }
}
