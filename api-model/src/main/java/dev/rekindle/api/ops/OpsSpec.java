package dev.rekindle.api.ops;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.RestoreSpec;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Which workload to scale or to create, and from what. */
@ValidationRule(
        value = "has(self.clusterName) != has(self.statefulSetName)",
        message = "needs exactly one of clusterName and statefulSetName")
@ValidationRule(
        value =
                "has(self.clusterName) == has(oldSelf.clusterName) && has(self.horizontalScaling) == has(oldSelf.horizontalScaling) && has(self.restore) == has(oldSelf.restore)",
        message = "the workload, horizontalScaling and restore cannot be changed")
public record OpsSpec(
        @JsonPropertyDescription("HorizontalScaling or Restore. Other types are refused.")
        @Required
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        String type,

        @JsonPropertyDescription("The KubeBlocks Cluster to scale, or to create.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        String clusterName,

        @JsonPropertyDescription("The StatefulSet to scale.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        String statefulSetName,

        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        List<HorizontalScaling> horizontalScaling,

        @JsonPropertyDescription("For type Restore: the Backup that the new Cluster is made from.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        RestoreCluster restore,

        @JsonPropertyDescription(
                "Stops the request. Before replicas rise or the Cluster exists, it also removes what it created.")
        @Nullable
        Boolean cancel,

        @JsonPropertyDescription("Aborts the request this long after it left the queue.") @Min(0) @Nullable
        Long timeoutSeconds,

        @JsonPropertyDescription("Deletes the request this long after it succeeded.") @Min(0) @Nullable
        Long ttlSecondsAfterSucceed,

        @JsonPropertyDescription("Deletes the request this long after it ended in any other way.") @Min(0) @Nullable
        Long ttlSecondsAfterUnsuccessfulCompletion,

        @JsonPropertyDescription("Starts whatever phase the Cluster is in, unless it is stopped.") @Nullable
        Boolean force,

        @JsonPropertyDescription(
                "Requests on one workload always run in order, so with force this must be true or unset.")
        @Nullable
        Boolean enqueueOnForce,

        @JsonPropertyDescription("How long to wait for the Cluster's phase. Unset or 0: until timeoutSeconds.")
        @Min(0)
        @Nullable
        Long preConditionDeadlineSeconds,
        // The other types' fields are known, so that such a request gets a refusal that says where to go.
        @PreserveUnknownFields @Nullable JsonNode backup,
        @PreserveUnknownFields @Nullable JsonNode custom,
        @PreserveUnknownFields @Nullable JsonNode expose,
        @PreserveUnknownFields @Nullable JsonNode rebuildFrom,
        @PreserveUnknownFields @Nullable JsonNode reconfigures,
        @PreserveUnknownFields @Nullable JsonNode restart,

        @PreserveUnknownFields @Nullable JsonNode start,
        @PreserveUnknownFields @Nullable JsonNode stop,
        @PreserveUnknownFields @Nullable JsonNode switchover,
        @PreserveUnknownFields @Nullable JsonNode upgrade,
        @PreserveUnknownFields @Nullable JsonNode verticalScaling,
        @PreserveUnknownFields @Nullable JsonNode volumeExpansion) {

    /** The kind and name of the workload, as in {@code Cluster shop}. */
    public String workload() {
        return clusterName == null ? "StatefulSet " + statefulSetName : "Cluster " + clusterName;
    }

    public String clusterNameOrEmpty() {
        return requireNonNullElse(clusterName, "");
    }

    public record RestoreCluster(
            @Required String backupName,

            @JsonPropertyDescription("Unset: the request's own.") @Nullable
            String backupNamespace,

            @JsonPropertyDescription("For a Continuous Backup: the moment to stop at.") @Nullable
            String restorePointInTime,

            @JsonPropertyDescription("Whether instances are filled together or one after another.") @Default("Parallel")
            PrepareDataConfig.@Nullable Order volumeRestorePolicy,

            @JsonPropertyDescription("More variables for the restore Jobs.")
            List<EnvVar> env,

            @JsonPropertyDescription("Values for the ActionSet's parameters.") @Size(max = 128)
            List<Parameter> parameters,

            @JsonPropertyDescription("Holds the postReady steps until every component is Running.") @Nullable
            Boolean deferPostReadyUntilClusterRunning,

            @JsonPropertyDescription("Accepts a claim that holds no data after the restore.") @Nullable
            Boolean allowEmptyClaims) {

        public ObjectKey backup(String ownNamespace) {
            return new ObjectKey(
                    backupNamespace == null || backupNamespace.isEmpty() ? ownNamespace : backupNamespace, backupName);
        }
    }

    public record HorizontalScaling(
            @JsonPropertyDescription("Left out for a StatefulSet.") @Nullable
            String componentName,

            @Nullable ScaleOut scaleOut,

            @JsonPropertyDescription("Refused.") @PreserveUnknownFields @Nullable
            JsonNode scaleIn,

            @JsonPropertyDescription("Refused.") @Nullable Long shards) {}

    public record ScaleOut(
            @Min(0) @Max(Integer.MAX_VALUE) @Nullable Integer replicaChanges,

            @JsonPropertyDescription("How many replicas each instance template gains.")
            List<TemplateChange> instances,

            @JsonPropertyDescription("Instance templates to add, as in a Cluster.") @PreserveUnknownFields @Nullable
            JsonNode newInstances,

            List<String> offlineInstancesToOnline,
            @Nullable FromBackup fromBackup) {}

    public record TemplateChange(
            @Required String name,
            @Required @Min(0) @Max(Integer.MAX_VALUE) int replicaChanges) {}

    public record FromBackup(
            @Required String name,

            @JsonPropertyDescription("The Backup's namespace. Unset: the request's own.") @Nullable
            String namespace,

            @JsonPropertyDescription("Which target of a Backup with several.") @Nullable
            String sourceTargetName,

            @JsonPropertyDescription("Whose copy, where the Backup holds one for each Pod.") @Nullable
            String sourcePodName,

            @JsonPropertyDescription("For a Continuous Backup: the moment to stop at.") @Nullable
            String restorePointInTime,

            @JsonPropertyDescription("More variables for the restore Jobs.")
            List<EnvVar> restoreEnv,

            @JsonPropertyDescription("Accepts a claim that holds no data after the restore.") @Nullable
            Boolean allowEmptyClaims) {}
}
