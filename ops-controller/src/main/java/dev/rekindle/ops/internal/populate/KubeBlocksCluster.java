package dev.rekindle.ops.internal.populate;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.bus.ClusterQuestion;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.plan.Running;
import dev.rekindle.ops.plan.internal.ComponentLoads;
import dev.rekindle.ops.plan.internal.claims.ClusterTargets;
import dev.rekindle.ops.plan.internal.claims.PodClaims;
import dev.rekindle.ops.plan.internal.claims.Wish;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A KubeBlocks Cluster whose spec.restore names Rekindle, beside the Backup that it is restored from. */
record KubeBlocksCluster(
        Surroundings around,
        GenericKubernetesResource cluster,
        List<GenericKubernetesResource> components,
        ClusterTargets targets,
        Map<String, ClusterBackup.Target> paired) {

    static Step<KubeBlocksCluster> read(Surroundings around, String name, Wish wish, Fill.Data data) {
        Pass pass = around.pass();
        if (data.backup() == null) {
            return Step.refuse(Reason.UnsupportedField.because(
                    "StartEmpty does not serve a KubeBlocks Cluster. Create the Cluster without spec.restore."));
        }
        Problem gone = Reason.WorkloadNotFound.because("Cluster %s does not exist.".formatted(name));
        return around.ask(
                        Address.DESCRIBE_CLUSTER,
                        new ClusterQuestion(
                                pass.waiter(), data.backup().key(), RestoreTime.momentIn(data.restoreTime())))
                .then(backup -> Step.of(Reads.both(
                        pass.fresh(Kind.CLUSTER, name),
                        pass.freshList(
                                Kind.COMPONENT, Query.in(pass.namespace()).labelled(Labels.INSTANCE, name)),
                        (found, components) -> found.map(cluster -> of(around, cluster, components, backup, wish))
                                .orElseGet(() -> new Verdict.Wait<>(gone)))));
    }

    /** A dry run has no Components, so the shards are also taken from the claims. */
    private static Verdict<KubeBlocksCluster> of(
            Surroundings around,
            GenericKubernetesResource cluster,
            List<GenericKubernetesResource> components,
            ClusterBackup backup,
            Wish wish) {
        Map<String, List<String>> shards = Stream.<HasMetadata>concat(
                        components.stream(),
                        around.claims().values().stream()
                                .filter(any -> around.mode().isDryRun()))
                .filter(part -> Meta.hasLabel(part, Labels.INSTANCE, Meta.name(cluster))
                        && Meta.label(part, Labels.SHARDING_NAME).isPresent()
                        && !Meta.terminating(part))
                .map(part -> Map.entry(
                        Meta.label(part, Labels.SHARDING_NAME).orElseThrow(),
                        Meta.label(part, Labels.COMPONENT_NAME).orElse("")))
                .distinct()
                .collect(groupingBy(Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
        ClusterTargets targets = new ClusterTargets(
                Meta.name(cluster), Json.MAPPER.valueToTree(cluster).path("spec"), shards, backup);
        return targets.byComponent(wish.backup().sourceTargetName())
                .map(paired -> new KubeBlocksCluster(around, cluster, components, targets, paired));
    }

    /** Gives one Pod's share of the chosen Backup. A key that does not open the passwords shows now, and not after the restore. */
    Step<Fill.Data> dataFor(PodClaims group, PodClaims.Owner.OfCluster part, Fill.Data chosen) {
        RestoreSpec.BackupRef backup = requireNonNull(chosen.backup());
        Optional<ClusterBackup.Target> target = Optional.ofNullable(paired.get(part.component()));
        Fill.Data own = chosen.withLoads(target.isPresent() && targets.backup().loads())
                .withBackup(new RestoreSpec.BackupRef(
                        requireNonNull(backup.name()),
                        backup.namespace(),
                        target.map(ClusterBackup.Target::name)
                                .filter(name -> !name.isEmpty())
                                .orElse(null)));
        return Step.of(target.isPresent() ? targets.volumes(group) : Verdict.go(Map.<String, String>of()))
                .check(volumes ->
                        around.mode().isDryRun() && around.accountKey().isEmpty() ? Step.proceed() : decryptAccounts())
                .map(own::withVolumes);
    }

    /** The key opens passwords for a request, of which it reads only the namespace and the UID. */
    private Step<List<Secret>> decryptAccounts() {
        OpsRequest standIn = new OpsRequest();
        standIn.setMetadata(around.source().getMetadata());
        return Step.of(targets.accounts(paired))
                .then(accounts -> Step.of(
                        AccountKey.unlock(around.accountKey(), around.pass().api(), standIn, accounts)));
    }

    /** KubeBlocks has chosen new passwords by now. They are replaced before any claim is bound, and so before any Pod has read them. */
    Step<?> restoreAccounts() {
        return decryptAccounts().thenAwait(secrets -> each(secrets, this::write));
    }

    private Uni<Secret> write(Secret wanted) {
        return around.pass()
                .api()
                .get(Kind.SECRET, ObjectKey.of(wanted))
                .chain(found -> found.map(existing -> replace(existing, wanted))
                        .orElseGet(() -> around.pass().api().create(Kind.SECRET, wanted)));
    }

    private Uni<Secret> replace(Secret existing, Secret wanted) {
        KubeApi api = around.pass().api();
        Map<String, String> annotations = wanted.getMetadata().getAnnotations();
        if (existing.getData().entrySet().containsAll(wanted.getData().entrySet())
                && existing.getMetadata().getAnnotations().entrySet().containsAll(annotations.entrySet())) {
            return just(existing);
        }
        return Boolean.TRUE.equals(existing.getImmutable())
                ? api.deleteUnchanged(Kind.SECRET, existing).chain(() -> api.create(Kind.SECRET, wanted))
                : api.patch(
                        Kind.SECRET,
                        existing,
                        Map.of("metadata", Map.of("annotations", annotations), "data", wanted.getData()));
    }

    /** Builds the Restore of a component's postReady steps, once the component runs. Its owner is the Component, against which its Pod is verified. */
    Step<Restore> load(String name, Wish wish, Fill.Data data, String restoreName) {
        Optional<GenericKubernetesResource> component = components.stream()
                .filter(found -> Meta.hasLabel(found, Labels.COMPONENT_NAME, name))
                .findFirst();
        String definition =
                component.map(found -> found.<String>get("spec", "compDef")).orElse("");
        return Step.of(wish.defersLoads() ? Running.of(cluster) : Verdict.go(cluster))
                .thenAwait(running -> around.pass().fresh(Kind.COMPONENT_DEFINITION, definition))
                .decide(found -> found.map(ComponentDefinition::of)
                        .map(Verdict::go)
                        .orElseGet(() -> Verdict.waitFor(
                                Reason.DefinitionNotFound,
                                "Waiting for the ComponentDefinition of component %s.".formatted(name))))
                .map(found -> describe(name, found, restoreName))
                .decide(load -> Running.toLoad(load, component).map(owner -> restoreOf(load, owner, wish, data)));
    }

    private NewClusterPlan.Load describe(String component, ComponentDefinition definition, String restoreName) {
        boolean copyPerPod = Optional.ofNullable(paired.get(component))
                .filter(ClusterBackup.Target::copyPerPod)
                .isPresent();
        return new NewClusterPlan.Load(
                component,
                null,
                copyPerPod ? null : definition.leadingRole().orElse(null),
                definition
                        .loginAccount()
                        .map(user -> ComponentLoads.secretName(Meta.name(cluster), component, user))
                        .orElse(null),
                copyPerPod,
                targets.backup().mounts(),
                definition.lifecycleActions().containsKey("postProvision"),
                restoreName,
                null);
    }

    private Restore restoreOf(NewClusterPlan.Load load, HasMetadata owner, Wish wish, Fill.Data data) {
        Restore restore = new Restore();
        restore.setMetadata(
                Meta.childOf(owner, load.restoreName(), Map.of(Labels.SOURCE_UID, Meta.uid(around.source()))));
        restore.getMetadata().setAnnotations(Map.of(Labels.ONE_STAGE, load.restoreName()));
        restore.setSpec(wish.restoreOf(data)
                .readyConfig(ComponentLoads.readyConfig(Meta.name(cluster), load))
                .build());
        return restore;
    }
}
