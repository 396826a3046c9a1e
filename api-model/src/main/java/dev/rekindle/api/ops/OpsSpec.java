package dev.rekindle.api.ops;

import static java.util.Objects.requireNonNull;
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

/** Which workload to scale, to create or to roll back, and from what. */
@ValidationRule(
        value = "has(self.clusterName) != has(self.statefulSetName)",
        message = "needs exactly one of clusterName and statefulSetName")
@ValidationRule(
        value =
                "has(self.clusterName) == has(oldSelf.clusterName) && has(self.horizontalScaling) == has(oldSelf.horizontalScaling) && has(self.restore) == has(oldSelf.restore)",
        message = "the workload, horizontalScaling and restore cannot be changed")
@ValidationRule(value = "has(self.rollback) == has(oldSelf.rollback)", message = "rollback cannot be added or removed")
public record OpsSpec(
        @JsonPropertyDescription(
                "HorizontalScaling adds replicas from a Backup, Restore creates a Cluster from a Backup, and Rollback puts a StatefulSet back to an earlier moment. Other types are refused.")
        @Required
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        String type,

        @JsonPropertyDescription(
                "The KubeBlocks Cluster to scale, or to create. Give exactly one of clusterName and statefulSetName.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        String clusterName,

        @JsonPropertyDescription("The StatefulSet to scale, or to roll back.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        String statefulSetName,

        @JsonPropertyDescription(
                "For type HorizontalScaling: one entry for each component that grows, or one entry for the StatefulSet.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        List<HorizontalScaling> horizontalScaling,

        @JsonPropertyDescription("For type Restore: the Backup that the new Cluster is made from.")
        @ValidationRule(value = RestoreSpec.UNCHANGED, message = RestoreSpec.IMMUTABLE)
        @Nullable
        RestoreCluster restore,

        @JsonPropertyDescription(
                "Stops the request. If replicas have not risen and no Cluster has been created, Rekindle also removes what the request created. A Rollback that has begun its switch finishes the switch first.")
        @Nullable
        Boolean cancel,

        @JsonPropertyDescription("Aborts the request this long after it left the queue. Unset or 0: never.")
        @Min(0)
        @Nullable
        Long timeoutSeconds,

        @JsonPropertyDescription(
                "Deletes the request and its Restores this long after it succeeded. Unset or 0: never.")
        @Min(0)
        @Nullable
        Long ttlSecondsAfterSucceed,

        @JsonPropertyDescription(
                "Deletes the request and its Restores this long after it ended in any other way. Unset or 0: never.")
        @Min(0)
        @Nullable
        Long ttlSecondsAfterUnsuccessfulCompletion,

        @JsonPropertyDescription(
                "Starts although the Cluster is being created or updated. A stopped Cluster is still refused, and the request still waits for earlier requests.")
        @Nullable
        Boolean force,

        @JsonPropertyDescription(
                "Requests on one workload always run in order, so with force this must be true or unset.")
        @Nullable
        Boolean enqueueOnForce,

        @JsonPropertyDescription(
                "Fails the request if the Cluster is still changing after this long. Unset or 0: it waits until timeoutSeconds.")
        @Min(0)
        @Nullable
        Long preConditionDeadlineSeconds,
        // The fields of KubeBlocks' other types are declared, so that such a request gets a refusal with a remedy.
        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode backup,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode custom,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode expose,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode rebuildFrom,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode reconfigures,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode restart,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode start,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode stop,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode switchover,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode upgrade,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode verticalScaling,

        @JsonPropertyDescription(OpsSpec.FOR_KUBEBLOCKS) @PreserveUnknownFields @Nullable
        JsonNode volumeExpansion,

        @JsonPropertyDescription("For type Rollback: the moment to go back to, or the Rollback to undo.") @Nullable
        RollbackSpec rollback) {

    /** A request of any type but Rollback. */
    public OpsSpec(
            String type,
            @Nullable String clusterName,
            @Nullable String statefulSetName,
            List<HorizontalScaling> horizontalScaling,
            @Nullable RestoreCluster restore,
            @Nullable Boolean cancel,
            @Nullable Long timeoutSeconds,
            @Nullable Long ttlSecondsAfterSucceed,
            @Nullable Long ttlSecondsAfterUnsuccessfulCompletion,
            @Nullable Boolean force,
            @Nullable Boolean enqueueOnForce,
            @Nullable Long preConditionDeadlineSeconds,
            @Nullable JsonNode backup,
            @Nullable JsonNode custom,
            @Nullable JsonNode expose,
            @Nullable JsonNode rebuildFrom,
            @Nullable JsonNode reconfigures,
            @Nullable JsonNode restart,
            @Nullable JsonNode start,
            @Nullable JsonNode stop,
            @Nullable JsonNode switchover,
            @Nullable JsonNode upgrade,
            @Nullable JsonNode verticalScaling,
            @Nullable JsonNode volumeExpansion) {
        this(
                type,
                clusterName,
                statefulSetName,
                horizontalScaling,
                restore,
                cancel,
                timeoutSeconds,
                ttlSecondsAfterSucceed,
                ttlSecondsAfterUnsuccessfulCompletion,
                force,
                enqueueOnForce,
                preConditionDeadlineSeconds,
                backup,
                custom,
                expose,
                rebuildFrom,
                reconfigures,
                restart,
                start,
                stop,
                switchover,
                upgrade,
                verticalScaling,
                volumeExpansion,
                null);
    }

    static final String FOR_KUBEBLOCKS = "Refused. Use KubeBlocks' own OpsRequest for this operation.";

    /** The kind and name of the workload, as in {@code Cluster shop}. */
    public String workload() {
        return clusterName == null ? "StatefulSet " + statefulSetName : "Cluster " + clusterName;
    }

    public String clusterNameOrEmpty() {
        return requireNonNullElse(clusterName, "");
    }

    @ValidationRule(
            value = "has(self.backupName) != has(self.backupPolicyName)",
            message = "needs exactly one of backupName and backupPolicyName")
    public record RestoreCluster(
            @JsonPropertyDescription(
                    "The Backup to restore. For a point in time, name the Continuous Backup. Give exactly one of backupName and backupPolicyName.")
            @Nullable
            String backupName,

            @JsonPropertyDescription(
                    "The Backup's namespace. Unset: the request's own. Another namespace needs its owner's consent, which includes the passwords in the Backup.")
            @Nullable
            String backupNamespace,

            @JsonPropertyDescription(
                    "For a Continuous Backup or a policy: the time at which replay stops, with a zone, as 2026-03-05T14:30:00Z or 2026-03-05 14:30:00.25+08. The word latest stands for the end of the newest window. KubeBlocks' form Mar 05,2026 14:30:00 UTC+0800 works too.")
            @Nullable
            String restorePointInTime,

            @JsonPropertyDescription("Parallel fills all instances together, and Serial fills one instance at a time.")
            @Default("Parallel")
            PrepareDataConfig.@Nullable Order volumeRestorePolicy,

            @JsonPropertyDescription("More environment variables for the Jobs of every Restore.")
            List<EnvVar> env,

            @JsonPropertyDescription("Values for the ActionSet's parameters, which are passed to every Restore.")
            @Size(max = 128)
            List<Parameter> parameters,

            @JsonPropertyDescription(
                    "Holds the postReady steps until the whole Cluster is Running, and not only their own component.")
            @Nullable
            Boolean deferPostReadyUntilClusterRunning,

            @JsonPropertyDescription("Accepts a claim that holds no data after the restore.") @Nullable
            Boolean allowEmptyClaims,

            @JsonPropertyDescription(
                    "The ServiceAccount for the Jobs of every Restore. Without it, a Job gets no API token.")
            @Nullable
            String serviceAccountName,

            @JsonPropertyDescription(
                    "The policy whose newest suitable data, or whose window with the given time, is restored. It matches the Backups' spec.backupPolicyName, so the BackupPolicy itself may be gone.")
            @Size(min = 1, max = 253)
            @Nullable
            String backupPolicyName,

            @JsonPropertyDescription("With backupPolicyName: chooses only among the Backups of this backup method.")
            @Size(max = 253)
            @Nullable
            String method,

            @JsonPropertyDescription(
                    "With backupPolicyName: the database to restore, where the policy's Backups come from several. The refusal and rekindle backups list the IDs.")
            @Size(max = 253)
            @Nullable
            String databaseId) {

        /** A request that names a Backup, and whose Jobs get no API token. */
        public RestoreCluster(
                String backupName,
                @Nullable String backupNamespace,
                @Nullable String restorePointInTime,
                PrepareDataConfig.@Nullable Order volumeRestorePolicy,
                List<EnvVar> env,
                List<Parameter> parameters,
                @Nullable Boolean deferPostReadyUntilClusterRunning,
                @Nullable Boolean allowEmptyClaims) {
            this(
                    backupName,
                    backupNamespace,
                    restorePointInTime,
                    volumeRestorePolicy,
                    env,
                    parameters,
                    deferPostReadyUntilClusterRunning,
                    allowEmptyClaims,
                    null,
                    null,
                    null,
                    null);
        }

        /** The Backup that is named. A request that names a policy has none. */
        public ObjectKey backup(String ownNamespace) {
            return new ObjectKey(
                    backupNamespace == null || backupNamespace.isEmpty() ? ownNamespace : backupNamespace,
                    requireNonNull(backupName, "a policy is named"));
        }
    }

    public record HorizontalScaling(
            @JsonPropertyDescription("The Cluster's component to scale. Leave it out for a StatefulSet.") @Nullable
            String componentName,

            @JsonPropertyDescription("The replicas to add, and their Backup.") @Nullable
            ScaleOut scaleOut,

            @JsonPropertyDescription("Refused, because Rekindle only adds replicas.") @PreserveUnknownFields @Nullable
            JsonNode scaleIn,

            @JsonPropertyDescription("Refused, because Rekindle does not change the number of shards.") @Nullable
            Long shards) {}

    public record ScaleOut(
            @JsonPropertyDescription(
                    "How many replicas to add in all. Unset: the sum of instances, newInstances and offlineInstancesToOnline.")
            @Min(0)
            @Max(Integer.MAX_VALUE)
            @Nullable
            Integer replicaChanges,

            @JsonPropertyDescription("For a component: how many replicas each instance template gains.")
            List<TemplateChange> instances,

            @JsonPropertyDescription("For a component: a list of instance templates to add, written as in a Cluster.")
            @PreserveUnknownFields
            @Nullable
            JsonNode newInstances,

            @JsonPropertyDescription(
                    "For a component: the offline instances to bring back. Delete their old claims first.")
            List<String> offlineInstancesToOnline,

            @JsonPropertyDescription("The Backup that the new replicas start from. A scale-out without it is refused.")
            @Nullable
            FromBackup fromBackup) {}

    public record TemplateChange(
            @JsonPropertyDescription("The instance template's name.") @Required
            String name,

            @JsonPropertyDescription("How many replicas the template gains.") @Required @Min(0) @Max(Integer.MAX_VALUE)
            int replicaChanges) {}

    @ValidationRule(
            value = "has(self.name) != has(self.policyName)",
            message = "needs exactly one of name and policyName")
    public record FromBackup(
            @JsonPropertyDescription("The Backup's name. Give exactly one of name and policyName.") @Nullable
            String name,

            @JsonPropertyDescription(
                    "The Backup's namespace. Unset: the request's own. Another namespace needs its owner's consent.")
            @Nullable
            String namespace,

            @JsonPropertyDescription(
                    "The source target, where the Backup holds several. Rekindle cannot tell whether that target suits the workload.")
            @Nullable
            String sourceTargetName,

            @JsonPropertyDescription(
                    "The source Pod, where the Backup holds one copy for each Pod. Unset: each instance takes the copy of its own ordinal, which a brand-new ordinal does not have.")
            @Nullable
            String sourcePodName,

            @JsonPropertyDescription(
                    "For a Continuous Backup or a policy: the time at which replay stops, with a zone, as 2026-03-05T14:30:00Z or 2026-03-05 14:30:00.25+08. The word latest stands for the end of the newest window. KubeBlocks' form Mar 05,2026 14:30:00 UTC+0800 works too.")
            @Nullable
            String restorePointInTime,

            @JsonPropertyDescription("More environment variables for the Jobs of every Restore.")
            List<EnvVar> restoreEnv,

            @JsonPropertyDescription("Accepts a claim that holds no data after the restore.") @Nullable
            Boolean allowEmptyClaims,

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

        /** A scale-out that names a Backup. */
        public FromBackup(
                String name,
                @Nullable String namespace,
                @Nullable String sourceTargetName,
                @Nullable String sourcePodName,
                @Nullable String restorePointInTime,
                List<EnvVar> restoreEnv,
                @Nullable Boolean allowEmptyClaims) {
            this(
                    name,
                    namespace,
                    sourceTargetName,
                    sourcePodName,
                    restorePointInTime,
                    restoreEnv,
                    allowEmptyClaims,
                    null,
                    null,
                    null);
        }
    }
}
