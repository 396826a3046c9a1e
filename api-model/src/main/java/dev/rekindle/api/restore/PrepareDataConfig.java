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
        @JsonPropertyDescription("Claims that every Job mounts.")
        List<ClaimSpec> volumeClaims,

        @JsonPropertyDescription("Numbered claims, with one Job for each number.") @Nullable
        ClaimsTemplate volumeClaimsTemplate,

        @JsonPropertyDescription(
                "Parallel runs the Jobs together, and fails only once all have ended. Serial runs one Job at a time, and fails at the first failure.")
        @Default("Parallel")
        @Nullable
        Order volumeClaimRestorePolicy,

        @JsonPropertyDescription(
                "Which source Pod's copy each claim gets, where the Backup holds one copy for each Pod.")
        @Nullable
        SourcePodPolicy requiredPolicyForAllPodSelection,

        @JsonPropertyDescription("Where the Jobs run.") @Nullable
        Scheduling schedulingSpec,

        @JsonPropertyDescription("Refused. To fill a claim through its dataSourceRef, use a BackupSource.")
        @PreserveUnknownFields
        @Nullable
        JsonNode dataSourceRef) {

    public enum Order {
        Parallel,
        Serial
    }

    /** One claim to fill, and where the Job mounts that claim. */
    public record ClaimSpec(
            @JsonPropertyDescription("The claim's name, labels and annotations.") @Required
            ClaimMetadata metadata,

            @JsonPropertyDescription("The spec of the claim to create.") @Required
            PersistentVolumeClaimSpec volumeClaimSpec,

            @JsonPropertyDescription(
                    "The name of a volume in the backup method's targetVolumes. The claim is mounted where the method mounts that volume, or is made from that volume's snapshot.")
            @Nullable
            String volumeSource,

            @JsonPropertyDescription("Where the Job mounts the claim. Give this or volumeSource.") @Nullable
            String mountPath) {}

    public record ClaimMetadata(
            @JsonPropertyDescription("The claim's name. In a template, a dash and a number are added.") @Nullable
            String name,

            @JsonPropertyDescription("Unset, or the Restore's own namespace.") @Nullable
            String namespace,

            @JsonPropertyDescription("Labels for the new claim.")
            Map<String, String> labels,

            @JsonPropertyDescription("Annotations for the new claim.")
            Map<String, String> annotations,

            @JsonPropertyDescription("Finalizers for the new claim.")
            List<String> finalizers) {}

    /** Gives the claims {@code <template name>-<startingIndex + i>}. */
    public record ClaimsTemplate(
            @JsonPropertyDescription(
                    "The claims of one replica. Job i fills the claim that is named after the template, a dash, and startingIndex + i.")
            @Required
            List<ClaimSpec> templates,

            @JsonPropertyDescription("The number of Jobs. Each Job fills one claim of each template.")
            @Required
            @Min(1)
            @Max(Integer.MAX_VALUE)
            int replicas,

            @JsonPropertyDescription("The number in the name of the first claim. Unset: 0.")
            @Min(0)
            @Max(Integer.MAX_VALUE)
            int startingIndex) {}

    public record Scheduling(
            @JsonPropertyDescription("As in a Pod. It is not used if nodeName is set.") @Nullable
            Affinity affinity,

            @JsonPropertyDescription("As in a Pod.") List<Toleration> tolerations,
            @JsonPropertyDescription("As in a Pod.") List<TopologySpreadConstraint> topologySpreadConstraints,
            @JsonPropertyDescription("As in a Pod.") Map<String, String> nodeSelector,

            @JsonPropertyDescription("As in a Pod.") @Nullable
            String nodeName,

            @JsonPropertyDescription("As in a Pod.") @Nullable
            String schedulerName) {}
}
