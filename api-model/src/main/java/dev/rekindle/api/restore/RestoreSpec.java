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

/** What to restore, and where to. The fields that the pinned plan is made from cannot change. */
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

        @JsonPropertyDescription(
                "For a Continuous Backup: the time at which replay stops, in UTC, as YYYY-MM-DDThh:mm:ssZ. It is refused for any other Backup.")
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

        @JsonPropertyDescription(
                "Values for the ActionSet's parameters, which are checked against its withParameters and parametersSchema.")
        @Size(max = 128)
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        List<Parameter> parameters,

        @JsonPropertyDescription(
                "More environment variables for the Jobs. Variables that choose the data, such as DP_BACKUP_BASE_PATH, are refused.")
        List<EnvVar> env,

        @JsonPropertyDescription("The resources of the Jobs' containers.") @Nullable
        ResourceRequirements containerResources,

        @JsonPropertyDescription("The Jobs' ServiceAccount. Without it, a Job gets no API token.") @Nullable
        String serviceAccountName,

        @JsonPropertyDescription(
                "How often a Job tries its script again. Unset: 1 for prepareData, and 0 for postReady, where a second run can load data twice.")
        @Min(0)
        @Max(10)
        @Nullable
        Integer backoffLimit,

        @JsonPropertyDescription("Refused, because Rekindle does not restore Kubernetes objects.")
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

        @JsonPropertyDescription(
                "Allows writing to claims that this Restore did not create. The script gets REKINDLE_OVERWRITE=true, and decides what becomes of the old files.")
        @Nullable
        Boolean overwriteExistingClaims,

        @JsonPropertyDescription("Accepts a claim that holds no data after the last prepareData step.") @Nullable
        Boolean allowEmptyClaims) {

    public static final String UNCHANGED = "self == oldSelf";
    public static final String IMMUTABLE = "cannot be changed; create a new object";

    /** A Backup, and which of its targets is meant. */
    public record BackupRef(
            @JsonPropertyDescription("The Backup's name.") @Required @Size(min = 1, max = 253)
            String name,

            @JsonPropertyDescription("The Backup's namespace. A Backup of another namespace needs its owner's consent.")
            @Required
            @Size(min = 1, max = 63)
            String namespace,

            @JsonPropertyDescription(
                    "The source target to restore, where the Backup holds several, such as one for each shard.")
            @Size(max = 253)
            @Nullable
            String sourceTargetName) {
        public ObjectKey key() {
            return new ObjectKey(namespace, name);
        }
    }
}
