package dev.rekindle.api.dataprotection;

import static java.util.Objects.requireNonNullElse;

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
            @Default("Full") String backupType,
            List<EnvVar> env,
            List<EnvFromSource> envFrom,
            @Nullable ParametersSchema parametersSchema,
            @Nullable BackupSteps backup,
            @Nullable RestoreSteps restore) {}

    public record ParametersSchema(
            @PreserveUnknownFields @Nullable JsonNode openAPIV3Schema) {}

    public record BackupSteps(
            List<Step> preBackup,
            @Nullable JobStep backupData,
            List<Step> postBackup,
            @Nullable JobStep preDelete,
            List<String> withParameters) {}

    public record RestoreSteps(
            @Nullable JobStep prepareData,
            List<Step> postReady,
            @Nullable Boolean baseBackupRequired,
            List<String> withParameters) {}

    /** Holds one of its two fields. */
    public record Step(@Nullable JobStep job, @Nullable ExecStep exec) {}

    public record JobStep(
            @Required String image,
            @Required List<String> command,
            @Nullable Boolean runOnTargetPodNode,
            @Nullable String onError,
            @Nullable SyncProgress syncProgress) {
        public boolean onTargetNode() {
            return Boolean.TRUE.equals(runOnTargetPodNode);
        }
    }

    public record ExecStep(
            @Nullable String container,
            @Required List<String> command,
            @Nullable String timeout,
            @Nullable String onError) {}

    public record SyncProgress(
            @Nullable Boolean enabled, @Nullable Integer intervalSeconds) {}

    public String name() {
        return getMetadata().getName();
    }

    /** Empty if it names none that exists. */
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
