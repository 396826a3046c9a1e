package dev.rekindle.api.dataprotection;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The scripts that take and restore one kind of backup. */
@Group("dataprotection.kubeblocks.io")
@Version("v1alpha1")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class ActionSet extends CustomResource<ActionSet.Spec, Availability> {
    public record Spec(
            @JsonPropertyDescription(
                    "Full, Selective, Differential, Incremental or Continuous. The type decides which other Backups a restore needs.")
            @Default("Full")
            String backupType,

            @JsonPropertyDescription("Environment variables for the Jobs.")
            List<EnvVar> env,

            @JsonPropertyDescription(
                    "ConfigMaps and Secrets, in the Job's namespace, whose entries become environment variables of the backup Jobs.")
            List<EnvFromSource> envFrom,

            @JsonPropertyDescription("The parameters that Backups and Restores may give.") @Nullable
            ParametersSchema parametersSchema,

            @JsonPropertyDescription("The scripts that take and delete a Backup.") @Nullable
            BackupSteps backup,

            @JsonPropertyDescription("The scripts that restore a Backup.") @Nullable
            RestoreSteps restore) {}

    public record ParametersSchema(
            @JsonPropertyDescription("An OpenAPI schema with one property for each parameter.")
            @PreserveUnknownFields
            @Nullable
            JsonNode openAPIV3Schema) {}

    public record BackupSteps(
            @JsonPropertyDescription("Steps that run for each Pod before its data is copied.")
            List<Step> preBackup,

            @JsonPropertyDescription("The script that copies the data into the repository.") @Nullable
            JobStep backupData,

            @JsonPropertyDescription("Steps that run for each Pod after its data is copied, and also after a failure.")
            List<Step> postBackup,

            @JsonPropertyDescription("A script that runs before the Backup's files are deleted.") @Nullable
            JobStep preDelete,

            @JsonPropertyDescription("The names of the parameters that a Backup may give.")
            List<String> withParameters) {}

    public record RestoreSteps(
            @JsonPropertyDescription("The script that fills claims before a database starts on them.") @Nullable
            JobStep prepareData,

            @JsonPropertyDescription("Steps that load data into a running database, in order.")
            List<Step> postReady,

            @JsonPropertyDescription("For a Continuous Backup: whether a base Backup is restored first. Unset: true.")
            @Nullable
            Boolean baseBackupRequired,

            @JsonPropertyDescription("The names of the parameters that a Restore may give.")
            List<String> withParameters) {}

    /** One step, which has either a job or an exec. */
    public record Step(
            @JsonPropertyDescription("A script that runs in a Job of its own. Give either job or exec.") @Nullable
            JobStep job,

            @JsonPropertyDescription("A command that runs inside the database's Pod.") @Nullable
            ExecStep exec) {}

    public record JobStep(
            @JsonPropertyDescription("The image. $(NAME) is replaced by the value of that variable.") @Required
            String image,

            @JsonPropertyDescription("The command and its arguments.") @Required
            List<String> command,

            @JsonPropertyDescription(
                    "Runs the Job on the database Pod's node, with the chosen volumes of that Pod mounted.")
            @Nullable
            Boolean runOnTargetPodNode,

            @JsonPropertyDescription(
                    "With Continue, the steps after a failed preBackup, postBackup or postReady step still run. A Restore then still ends Failed.")
            @Nullable
            String onError,

            @JsonPropertyDescription("For a Continuous Backup: how often the script's report is read.") @Nullable
            SyncProgress syncProgress) {
        public boolean onTargetNode() {
            return Boolean.TRUE.equals(runOnTargetPodNode);
        }
    }

    public record ExecStep(
            @JsonPropertyDescription("The container to run in. Unset: the Pod's first container.") @Nullable
            String container,

            @JsonPropertyDescription("The command and its arguments.") @Required
            List<String> command,

            @JsonPropertyDescription("How long the step may take, such as 10m.") @Nullable
            String timeout,

            @JsonPropertyDescription(
                    "With Continue, the steps after this step still run if it fails. A Restore then still ends Failed.")
            @Nullable
            String onError) {}

    public record SyncProgress(
            @JsonPropertyDescription("For KubeBlocks. Rekindle always reads the report.") @Nullable
            Boolean enabled,

            @JsonPropertyDescription("The pause between two readings. Unset: 60.") @Nullable
            Integer intervalSeconds) {}

    public String name() {
        return getMetadata().getName();
    }

    /** The backup type, which is empty if {@code spec.backupType} names an unknown type. */
    public Optional<BackupType> type() {
        return BackupType.named(requireNonNullElse(getSpec().backupType(), "Full"));
    }

    /** The backup steps, of which there may be none. */
    public BackupSteps backupSteps() {
        return requireNonNullElse(getSpec().backup(), new BackupSteps(List.of(), null, List.of(), null, List.of()));
    }

    /** The restore steps, of which there may be none. */
    public RestoreSteps restoreSteps() {
        return requireNonNullElse(getSpec().restore(), new RestoreSteps(null, List.of(), null, List.of()));
    }
}
