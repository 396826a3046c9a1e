package dev.rekindle.ops.plan;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.internal.ComponentLoads;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** One Component of the new Cluster, with its ComponentDefinition and the instances that KubeBlocks will give it. */
record ComponentPlan(
        OpsRequest request,
        ClusterBackup backup,
        ComponentSource component,
        ComponentDefinition definition,
        List<Growth.Replica> replicas) {
    String name() {
        return component.name();
    }

    /** Refuses a Component that has a source target, but would start without that target's data. */
    Optional<Problem> checkCanHoldTheData() {
        if (replicas.isEmpty()) {
            return Optional.of(cannotBeRestored("Component %s has no replicas to hold the data".formatted(name())));
        }
        String volumes = Text.list(backup.volumes());
        return replicas.stream()
                .filter(replica ->
                        !backup.volumes().isEmpty() && restoredClaims(replica).isEmpty())
                .findFirst()
                .map(replica ->
                        cannotBeRestored("Instance %s has none of the Backup's volumes (%s), so it would start empty"
                                .formatted(replica.name(), volumes)));
    }

    private Problem cannotBeRestored(String why) {
        return Reason.NothingToRestore.because(
                "Backup %s cannot be restored. %s. Correct the Cluster snapshot in the Backup's annotations."
                        .formatted(ClusterRestores.backup(request), why));
    }

    Stream<String> warnings(BackupPasswords passwords) {
        Stream<String> skippedVolumes = backup.volumes().stream()
                .filter(volume -> !Growth.allHaveVolume(replicas, volume))
                .map(volume ->
                        "The Backup holds volume %s, for which %s has no claim template, so that volume is not restored."
                                .formatted(volume, name()));
        Stream<String> missingPasswords = definition.accountNames().stream()
                .filter(user -> !passwords.has(name(), user))
                .map(user ->
                        "The Backup holds no password of account %s in %s. KubeBlocks will choose one, which the restored data may not know."
                                .formatted(user, name()));
        return Stream.concat(skippedVolumes, missingPasswords);
    }

    /** Returns the name of the Secret of every account that the ComponentDefinition declares. */
    Stream<String> secretNames() {
        return definition.accountNames().stream().map(this::secretName);
    }

    /** Builds the Component object for a shard. */
    GenericKubernetesResource shardObject() {
        Map<String, String> labels = Map.of(
                Labels.MANAGED_BY,
                "kubeblocks",
                Labels.INSTANCE,
                clusterName(),
                Labels.COMPONENT_NAME,
                name(),
                Labels.SHARDING_NAME,
                component.sharding(),
                Labels.OPS_UID,
                request.uid());
        GenericKubernetesResource shard = new GenericKubernetesResourceBuilder()
                .withApiVersion(Kind.COMPONENT.apiVersion())
                .withKind(Kind.COMPONENT.name())
                .withNewMetadata()
                .withNamespace(request.getMetadata().getNamespace())
                .withName(objectName())
                .withLabels(labels)
                .endMetadata()
                .build();
        ObjectNode spec = component
                .spec()
                .deepCopy()
                .retain(
                        "replicas",
                        "serviceVersion",
                        "volumeClaimTemplates",
                        "flatInstanceOrdinal",
                        "enableInstanceAPI");
        shard.setAdditionalProperty("spec", spec.put("compDef", component.definitionName()));
        return shard;
    }

    /** Returns the Component's entry in the OpsRequest's {@code status.plan}. */
    ScaleOutPlan.Part part() {
        List<ScaleOutPlan.NewInstance> instances =
                replicas.stream().map(this::newInstance).toList();
        return new ScaleOutPlan.Part(name(), 0, replicas.size(), "", "", backup.uid(), instances);
    }

    private ScaleOutPlan.NewInstance newInstance(Growth.Replica replica) {
        String restoreName = backup.volumes().isEmpty() ? "" : replica.restoreName(request);
        return new ScaleOutPlan.NewInstance(
                replica.name(), replica.ordinal(), restoredClaims(replica), restoreName, null);
    }

    Stream<Restore> prepareDataRestores() {
        return replicas.stream()
                .filter(replica -> !restoredClaims(replica).isEmpty())
                .map(replica -> ClusterRestores.prepareDataRestore(request, sourceTargetName(), replica, backup));
    }

    /** Describes the Restore that runs the postReady steps in this Component. */
    NewClusterPlan.Load postReadyLoad() {
        boolean copyPerPod = component.source().orElseThrow().copyPerPod();
        // If the Backup has a copy for each Pod, every Pod gets its own copy, whatever its role.
        String role = copyPerPod ? null : definition.leadingRole().orElse(null);
        return new NewClusterPlan.Load(
                name(),
                sourceTargetName(),
                role,
                definition.loginAccount().map(this::secretName).orElse(null),
                copyPerPod,
                backup.mounts(),
                definition.lifecycleActions().containsKey("postProvision"),
                Names.fit(Names.uid8(request) + "-" + objectName() + "-postready"),
                null);
    }

    private Map<String, String> restoredClaims(Growth.Replica replica) {
        return replica.claimsByVolume(backup.volumes());
    }

    private @Nullable String sourceTargetName() {
        return component
                .source()
                .map(ClusterBackup.Target::name)
                .filter(name -> !name.isEmpty())
                .orElse(null);
    }

    private String secretName(String user) {
        return ComponentLoads.secretName(clusterName(), name(), user);
    }

    private String objectName() {
        return clusterName() + "-" + name();
    }

    private String clusterName() {
        return request.getSpec().clusterNameOrEmpty();
    }
}
