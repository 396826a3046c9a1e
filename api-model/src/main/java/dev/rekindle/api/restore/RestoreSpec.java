package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Parameter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What to restore, and where to. Whatever the pinned plan was made from cannot change. */
@Buildable
@ValidationRule(
        value =
                "has(self.restoreTime) == has(oldSelf.restoreTime) && has(self.parameters) == has(oldSelf.parameters) && has(self.prepareDataConfig) == has(oldSelf.prepareDataConfig) && has(self.readyConfig) == has(oldSelf.readyConfig)",
        message = "restoreTime, parameters, prepareDataConfig and readyConfig cannot be added or removed")
public record RestoreSpec(
        @JsonPropertyDescription("The Backup to restore.")
        @Required
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        BackupRef backup,

        @JsonPropertyDescription("For a Continuous Backup: the moment to stop at, as YYYY-MM-DDThh:mm:ssZ.")
        @Pattern("^\\d{4}-\\d{2}-\\d{2}T\\d{2}:\\d{2}:\\d{2}Z$")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        String restoreTime,

        @JsonPropertyDescription("The claims to fill before a database starts on them.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        PrepareDataConfig prepareDataConfig,

        @JsonPropertyDescription("The running Pods to load data into.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        ReadyConfig readyConfig,

        @JsonPropertyDescription("Values for the ActionSet's parameters.")
        @Size(max = 128)
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        List<Parameter> parameters,

        @JsonPropertyDescription("More variables for the Jobs. Those that choose the data are refused.")
        List<EnvVar> env,

        @JsonPropertyDescription("Resources of the Jobs' containers.") @Nullable
        ResourceRequirements containerResources,

        @JsonPropertyDescription("The Jobs' account. Without one they get no API token.") @Nullable
        String serviceAccountName,

        @JsonPropertyDescription("Retries of a failed Job. Unset: 1 for prepareData, 0 for postReady.")
        @Min(0)
        @Max(10)
        @Nullable
        Integer backoffLimit,

        @JsonPropertyDescription("Refused: Rekindle does not restore Kubernetes objects.")
        @PreserveUnknownFields
        @Nullable
        JsonNode resources,

        @JsonPropertyDescription("Stops the Restore, and removes the claims that it created and did not finish.")
        @Nullable
        Boolean cancel,

        @JsonPropertyDescription("Fails the Restore if it has not ended this long after its creation.")
        @Min(1)
        @Nullable
        Long timeoutSeconds,

        @JsonPropertyDescription("Allows writing to claims that this Restore did not create.") @Nullable
        Boolean overwriteExistingClaims,

        @JsonPropertyDescription("Accepts a claim that holds no data after the last prepareData step.") @Nullable
        Boolean allowEmptyClaims) {

    public static final String UNCHANGED = "self == oldSelf";
    public static final String IMMUTABLE = "cannot be changed; create a new object";

    /** A Backup, and which of its targets is meant. */
    public record BackupRef(
            @Required @Size(min = 1, max = 253) String name,
            @Required @Size(min = 1, max = 63) String namespace,
            @Size(max = 253) @Nullable String sourceTargetName) {
        public ObjectKey key() {
            return new ObjectKey(namespace, name);
        }
    }
}
