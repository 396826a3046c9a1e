package dev.rekindle.api.restore;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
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
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What to restore, and where to. The fields that the pinned plan is made from cannot change. */
@ValidationRule(
        value =
                "has(self.restoreTime) == has(oldSelf.restoreTime) && has(self.parameters) == has(oldSelf.parameters) && has(self.prepareDataConfig) == has(oldSelf.prepareDataConfig) && has(self.readyConfig) == has(oldSelf.readyConfig)",
        message = "restoreTime, parameters, prepareDataConfig and readyConfig cannot be added or removed")
@ValidationRule(
        value = "has(self.primaryClaim) == has(oldSelf.primaryClaim)",
        message = "primaryClaim cannot be added or removed")
public record RestoreSpec(
        @JsonPropertyDescription("The Backup to restore, or the policy to choose it from.")
        @Required
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        BackupRef backup,

        @JsonPropertyDescription(
                "For a Continuous Backup or a policy: the time at which replay stops, with a zone, as 2026-03-05T14:30:00Z or 2026-03-05 14:30:00.25+08. The word latest stands for the end of the newest window.")
        @Pattern("^latest$|[0-9]")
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
        Boolean allowEmptyClaims,

        @JsonPropertyDescription(
                "Deletes the Restore this long after it has ended, with any failed Job that was kept for its log. Its claims stay. 0: once it has cleaned up. Unset: never.")
        @Min(0)
        @Nullable
        Long ttlSecondsAfterFinished,

        @JsonPropertyDescription(
                "The claim that is restored as the primary, on a new timeline. The other replicas' claims become its standbys. Unset: no volume is promoted before its database starts.")
        @Size(min = 1, max = 253)
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        String primaryClaim)
        implements RestoreSpecBuilder.With {

    /** A Restore that names no primary, and is never deleted by itself. */
    public RestoreSpec(
            BackupRef backup,
            @Nullable String restoreTime,
            @Nullable PrepareDataConfig prepareDataConfig,
            @Nullable ReadyConfig readyConfig,
            List<Parameter> parameters,
            List<EnvVar> env,
            @Nullable ResourceRequirements containerResources,
            @Nullable String serviceAccountName,
            @Nullable Integer backoffLimit,
            @Nullable JsonNode resources,
            @Nullable Boolean cancel,
            @Nullable Long timeoutSeconds,
            @Nullable Boolean overwriteExistingClaims,
            @Nullable Boolean allowEmptyClaims) {
        this(
                backup,
                restoreTime,
                prepareDataConfig,
                readyConfig,
                parameters,
                env,
                containerResources,
                serviceAccountName,
                backoffLimit,
                resources,
                cancel,
                timeoutSeconds,
                overwriteExistingClaims,
                allowEmptyClaims,
                null,
                null);
    }

    public static final String UNCHANGED = "self == oldSelf";
    public static final String IMMUTABLE = "cannot be changed; create a new object";

    /** A Backup or a policy, and which of its targets is meant. */
    @ValidationRule(
            value = "has(self.name) != has(self.policyName)",
            message = "needs exactly one of name and policyName")
    public record BackupRef(
            @JsonPropertyDescription("The Backup's name. Give exactly one of name and policyName.")
            @Size(min = 1, max = 253)
            @Nullable
            String name,

            @JsonPropertyDescription("The Backup's namespace. A Backup of another namespace needs its owner's consent.")
            @Required
            @Size(min = 1, max = 63)
            String namespace,

            @JsonPropertyDescription(
                    "The source target to restore, where the Backup holds several, such as one for each shard.")
            @Size(max = 253)
            @Nullable
            String sourceTargetName,

            @JsonPropertyDescription(
                    "The policy whose newest suitable data, or whose window with the given time, is restored. It matches the Backups' spec.backupPolicyName, so the BackupPolicy itself may be gone.")
            @Size(min = 1, max = 253)
            @Nullable
            String policyName,

            @JsonPropertyDescription("With policyName: chooses only among the Backups of this backup method.")
            @Size(max = 253)
            @Nullable
            String method,

            @JsonPropertyDescription(
                    "With policyName: the database to restore, where the policy's Backups come from several. The refusal and rekindle backups list the IDs.")
            @Size(max = 253)
            @Nullable
            String databaseId) {

        /** A reference to a Backup by its name. */
        public BackupRef(String name, String namespace, @Nullable String sourceTargetName) {
            this(name, namespace, sourceTargetName, null, null, null);
        }

        /** The Backup that is named. Ask {@link #policy} first, since a reference to a policy has none. */
        public ObjectKey key() {
            return new ObjectKey(namespace, requireNonNull(name, "a policy is named"));
        }

        /** The policy, if that is named instead of a Backup. */
        public Optional<ObjectKey> policy() {
            return Optional.ofNullable(policyName).map(policy -> new ObjectKey(namespace, policy));
        }
    }
}
