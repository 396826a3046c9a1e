package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The claims to fill. Each Job mounts all {@code volumeClaims} and one replica of the template. */
@Buildable
public record PrepareDataConfig(
        List<ClaimSpec> volumeClaims,
        @Nullable ClaimsTemplate volumeClaimsTemplate,
        @Default("Parallel") @Nullable Order volumeClaimRestorePolicy,
        @Nullable SourcePodPolicy requiredPolicyForAllPodSelection,
        @Nullable Scheduling schedulingSpec,

        @JsonPropertyDescription("Refused: Rekindle is no volume populator.") @PreserveUnknownFields @Nullable
        JsonNode dataSourceRef) {

    public enum Order {
        Parallel,
        Serial
    }

    public record ClaimSpec(
            @Required ClaimMetadata metadata,
            @Required PersistentVolumeClaimSpec volumeClaimSpec,
            @Nullable String volumeSource,
            @Nullable String mountPath) {}

    public record ClaimMetadata(
            @Nullable String name,
            @Nullable String namespace,
            Map<String, String> labels,
            Map<String, String> annotations,
            List<String> finalizers) {}

    /** Gives the claims {@code <template name>-<startingIndex + i>}. */
    public record ClaimsTemplate(
            @Required List<ClaimSpec> templates,
            @Required @Min(1) @Max(Integer.MAX_VALUE) int replicas,
            @Min(0) @Max(Integer.MAX_VALUE) int startingIndex) {}

    public record Scheduling(
            @Nullable Affinity affinity,
            List<Toleration> tolerations,
            List<TopologySpreadConstraint> topologySpreadConstraints,
            Map<String, String> nodeSelector,
            @Nullable String nodeName,
            @Nullable String schedulerName) {}
}
