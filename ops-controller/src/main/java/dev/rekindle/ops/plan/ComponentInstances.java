package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.Cluster;
import dev.rekindle.api.peer.ComponentDefinition;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Predicts the instances that KubeBlocks creates for one component, with their claims and their scheduling. */
record ComponentInstances(
        GenericKubernetesResource cluster, Cluster.ComponentSpec spec, ComponentDefinition definition) {
    private static final String CLAIM_PREFIX = "apps.kubeblocks.io/pvc-name-prefix";

    InstanceLayout layout() {
        return InstanceLayout.of(Meta.name(cluster), spec);
    }

    /** Returns every instance that KubeBlocks would give a new component or shard with this spec. */
    Verdict<List<Growth.Replica>> all() {
        if (spec.flatInstanceOrdinal() && !spec.instances().isEmpty()) {
            return refuse(
                    Reason.UnsupportedField,
                    "Component %s has flatInstanceOrdinal and instance templates, so its InstanceSet alone knows what its claims will be called. Restore it with KubeBlocks' own OpsRequest."
                            .formatted(spec.name()));
        }
        return layout().instances()
                .map(instances -> instances.stream().map(this::replica).toList());
    }

    Growth.Replica replica(InstanceLayout.Instance instance) {
        Map<String, PrepareDataConfig.ClaimSpec> volumes = new LinkedHashMap<>();
        // KubeBlocks honours persistentVolumeClaimName on a component's claim templates only.
        for (Cluster.ClaimTemplate claim : spec.volumeClaimTemplates()) {
            volumes.put(claim.name(), claimSpec(instance, claim, claim.persistentVolumeClaimName()));
        }
        for (Cluster.ClaimTemplate claim : instance.template().volumeClaimTemplates()) {
            volumes.put(claim.name(), claimSpec(instance, claim, null));
        }
        return new Growth.Replica(
                instance.name(), instance.ordinal(), List.copyOf(volumes.values()), scheduling(instance.template()));
    }

    /** The most specific scheduling policy applies as a whole. */
    private PrepareDataConfig.@Nullable Scheduling scheduling(Cluster.Template template) {
        return Stream.of(
                        template.schedulingPolicy(),
                        spec.schedulingPolicy(),
                        Cluster.of(cluster).schedulingPolicy(),
                        definition.runtime())
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private PrepareDataConfig.ClaimSpec claimSpec(
            InstanceLayout.Instance instance, Cluster.ClaimTemplate claim, @Nullable String givenPrefix) {
        PersistentVolumeClaimSpec claimSpec = requireNonNullElse(claim.spec(), new PersistentVolumeClaimSpec());
        // To KubeBlocks an empty storageClassName means the default class. To Kubernetes it would mean no class.
        if ("".equals(claimSpec.getStorageClassName())) {
            claimSpec = claimSpec.edit().withStorageClassName(null).build();
        }
        return Growth.claimSpec(
                claim.name(),
                claimNamePrefix(instance.template(), claim, givenPrefix),
                claimLabels(instance, claim),
                claim.annotations(),
                claimSpec);
    }

    /** Returns the claim's name without its ordinal. */
    private String claimNamePrefix(
            Cluster.Template template, Cluster.ClaimTemplate claim, @Nullable String givenPrefix) {
        return Optional.ofNullable(givenPrefix)
                .filter(prefix -> !prefix.isEmpty())
                .or(() -> Optional.ofNullable(claim.annotations().get(CLAIM_PREFIX)))
                .map(prefix -> template.nameOrEmpty().isEmpty() ? prefix : prefix + "-" + template.name())
                .orElse(claim.name() + "-" + layout().namePrefix(template));
    }

    private Map<String, String> claimLabels(InstanceLayout.Instance instance, Cluster.ClaimTemplate claim) {
        Map<String, String> labels = new HashMap<>(spec.labels());
        labels.putAll(instance.template().labels());
        labels.putAll(claim.labels());
        labels.putAll(Map.of(
                Labels.MANAGED_BY,
                "kubeblocks",
                Labels.INSTANCE,
                Meta.name(cluster),
                Labels.COMPONENT_NAME,
                requireNonNull(spec.name()),
                Labels.CLAIM_TEMPLATE,
                claim.name(),
                Labels.WORKLOAD_MANAGED_BY,
                "InstanceSet",
                Labels.WORKLOAD_INSTANCE,
                layout().workload(),
                Labels.POD_NAME,
                instance.name()));
        String template = instance.template().nameOrEmpty();
        if (!template.isEmpty()) {
            labels.put(Labels.INSTANCE_TEMPLATE, template);
        }
        if (spec.enableInstanceAPI()) {
            labels.put(Labels.INSTANCE_NAME, instance.name());
        }
        return labels;
    }
}
