package dev.rekindle.ops;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;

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
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.Account;
import dev.rekindle.ops.plan.Blueprint;
import dev.rekindle.ops.plan.ClusterCopy;
import dev.rekindle.ops.plan.ClusterRestores;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Gathers what a request of type Restore is planned from. It only reads.
 *
 * @param describe asks the Restore side what the Backup holds
 * @param rehearse asks it what plan a Restore would get
 */
public record NewClusterPlanning(
        Pass pass,
        OpsRequest request,
        Function<ClusterQuestion, Uni<Verdict<ClusterBackup>>> describe,
        Function<RestoreQuestion, Uni<Verdict<RestorePlan>>> rehearse) {

    /** Both parts of the pinned plan. */
    public record Planned(ScaleOutPlan instances, NewClusterPlan cluster) {}

    static NewClusterPlanning overBus(Pass pass, OpsRequest request) {
        Bus bus = pass.kube().bus();
        return new NewClusterPlanning(
                pass,
                request,
                question -> bus.ask(Address.DESCRIBE_CLUSTER, question),
                question -> bus.ask(Address.REHEARSE_RESTORE, question));
    }

    private String name() {
        return request.getSpec().clusterNameOrEmpty();
    }

    public Uni<Verdict<Blueprint>> blueprint() {
        ObjectKey key = ClusterRestores.backup(request);
        return describe.apply(new ClusterQuestion(pass.waiter(), key, ClusterRestores.time(request)))
                .chain(ifGo(backup -> just(ClusterCopy.of(
                                key, backup.snapshot(), new ObjectKey(pass.namespace(), name())))
                        .chain(ifGo(copy -> Async.found(
                                        copy.definitionNames(),
                                        definition -> pass.fresh(Kind.COMPONENT_DEFINITION, definition)
                                                .map(found -> found.map(ComponentDefinition::of)))
                                .map(definitions -> Blueprint.of(request, backup, copy, definitions))))));
    }

    /** Every Restore is rehearsed, so that none is refused only after the Cluster exists. */
    public Uni<Verdict<Planned>> plan(Blueprint blueprint) {
        List<Restore> restores = Stream.concat(
                        blueprint.fillings().stream(),
                        blueprint.loads().stream().map(load -> ClusterRestores.loading(request, load, request)))
                .toList();
        return Async.found(
                        blueprint.shardingDefinitions(),
                        definition -> pass.api().get(Kind.SHARDING_DEFINITION, ObjectKey.clusterScoped(definition)))
                .map(definitions -> Verdict.unless(
                        definitions.values().stream()
                                .flatMap(definition -> withActions(definition).stream())
                                .findFirst(),
                        blueprint))
                .chain(ifGo(this::vacant))
                .chain(ifGo(free -> each(
                                restores, restore -> rehearse.apply(new RestoreQuestion(pass.waiter(), restore)))
                        .map(Verdict::all)))
                .map(verdict -> verdict.map(plans -> {
                    ScaleOutPlan instances = blueprint.instances();
                    return new Planned(
                            new ScaleOutPlan(
                                    "",
                                    instances.parts(),
                                    Stream.concat(
                                                    instances.warnings().stream(),
                                                    plans.stream().flatMap(plan -> plan.warnings().stream()))
                                            .distinct()
                                            .toList()),
                            new NewClusterPlan(
                                    blueprint.digest(),
                                    plans.get(0).backups().stream()
                                            .map(RestorePlan.PinnedBackup::uid)
                                            .toList(),
                                    blueprint.accounts().stream()
                                            .map(Account::secretName)
                                            .toList(),
                                    blueprint.shards().stream().map(Meta::name).toList(),
                                    blueprint.loads(),
                                    null));
                }));
    }

    /** KubeBlocks gives these actions only to a shard that it has named itself. */
    private static Optional<Problem> withActions(GenericKubernetesResource definition) {
        return Optional.ofNullable(definition.<Map<String, Object>>get("spec", "lifecycleActions"))
                .filter(actions -> !actions.isEmpty())
                .map(actions -> Reason.UnsupportedField.because(
                        "ShardingDefinition %s has lifecycleActions, which a shard whose name is known beforehand would lack. Restore it with KubeBlocks' own OpsRequest."
                                .formatted(Meta.name(definition))));
    }

    /** Goes ahead unless something that the request did not create has a name that the Cluster needs. */
    Uni<Verdict<Blueprint>> vacant(Blueprint blueprint) {
        return Uni.combine()
                .all()
                .unis(
                        pass.fresh(Kind.CLUSTER, name()),
                        pass.api().list(Kind.COMPONENT, Query.in(pass.namespace())),
                        Async.found(blueprint.claimNames().stream(), claim -> pass.fresh(Kind.CLAIM, claim)),
                        Async.found(
                                blueprint.secretNames().stream(),
                                secret -> pass.api().get(Kind.SECRET, new ObjectKey(pass.namespace(), secret))))
                .with((cluster, components, claims, secrets) -> Verdict.unless(
                        taken(Kind.CLUSTER, cluster.stream())
                                .or(() -> taken(
                                        Kind.COMPONENT,
                                        components.stream()
                                                .filter(component ->
                                                        Meta.hasLabel(component, Labels.INSTANCE, name()))))
                                .or(() -> taken(Kind.CLAIM, claims.values().stream()))
                                .or(() -> taken(Kind.SECRET, secrets.values().stream())),
                        blueprint));
    }

    private Optional<Problem> taken(Kind<?> kind, Stream<? extends HasMetadata> objects) {
        List<String> names = objects.filter(object -> !Meta.hasLabel(object, Labels.OPS_UID, request.uid()))
                .map(Meta::name)
                .sorted()
                .toList();
        return names.isEmpty()
                ? Optional.empty()
                : Optional.of((kind.equals(Kind.CLAIM) ? Reason.ClaimExists : Reason.NameTaken)
                        .because(
                                "%s %s already exists in namespace %s, and is never overwritten. Choose another clusterName, or delete it if nothing needs it."
                                        .formatted(kind.name(), Text.list(names), pass.namespace())));
    }
}
