package dev.rekindle.api.peer;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.restore.PrepareDataConfig;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields of a KubeBlocks Cluster that decide its instances' names and where those instances run. */
public record Cluster(
        List<ComponentSpec> componentSpecs,
        List<Sharding> shardings,
        PrepareDataConfig.@Nullable Scheduling schedulingPolicy) {

    public record Sharding(String name) {}

    public record ComponentSpec(
            @Nullable String name,
            int replicas,
            Map<String, String> labels,
            List<Template> instances,
            List<String> offlineInstances,
            @Nullable Ordinals ordinals,
            boolean flatInstanceOrdinal,
            boolean enableInstanceAPI,
            List<ClaimTemplate> volumeClaimTemplates,
            PrepareDataConfig.@Nullable Scheduling schedulingPolicy) {}

    public record Template(
            @Nullable String name,
            @Nullable Integer replicas,
            Map<String, String> labels,
            @Nullable Ordinals ordinals,
            List<ClaimTemplate> volumeClaimTemplates,
            PrepareDataConfig.@Nullable Scheduling schedulingPolicy) {

        public String nameOrEmpty() {
            return requireNonNullElse(name, "");
        }

        public int replicasOrDefault() {
            return requireNonNullElse(replicas, 1);
        }

        public Template withReplicas(int count) {
            return new Template(name, count, labels, ordinals, volumeClaimTemplates, schedulingPolicy);
        }
    }

    public record Ordinals(List<Range> ranges, List<Integer> discrete) {}

    /** A range of ordinals, with both ends included. */
    public record Range(int start, int end) {}

    public record ClaimTemplate(
            String name,
            @Nullable String persistentVolumeClaimName,
            Map<String, String> labels,
            Map<String, String> annotations,
            @Nullable PersistentVolumeClaimSpec spec) {}

    public static Cluster of(GenericKubernetesResource cluster) {
        return Views.section(cluster, "spec", Cluster.class);
    }
}
