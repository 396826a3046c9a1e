package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.dataprotection.Parameter;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The data that claims are filled with if they name this object in their {@code dataSourceRef}. */
@Group("rekindle.dev")
@Version("v1alpha1")
@Categories("rekindle")
@AdditionalPrinterColumn(name = "Ready", jsonPath = ".status.conditions[?(@.type==\"Ready\")].status")
@AdditionalPrinterColumn(name = "Reason", jsonPath = ".status.conditions[?(@.type==\"Ready\")].reason")
@AdditionalPrinterColumn(name = "Policy", jsonPath = ".spec.backup.policyName")
@AdditionalPrinterColumn(name = "Backup", jsonPath = ".spec.backup.name")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class BackupSource extends CustomResource<BackupSource.Spec, BackupSourceStatus> implements Namespaced {

    /** A change applies to the claims that are not yet being bound. Their Restores start again. */
    @ValidationRule(
            value = "!has(self.whenNoBackup) || self.whenNoBackup == 'Wait' || has(self.backup.policyName)",
            message = "StartEmpty needs backup.policyName")
    public record Spec(
            @JsonPropertyDescription("The Backup to restore, or the policy to choose it from.") @Required
            Reference backup,

            @JsonPropertyDescription(
                    "The time at which replay stops, as in a Restore. It applies only to a workload that has no bound claim yet. Unset: a policy's newest data.")
            @Nullable
            String restoreTime,

            @JsonPropertyDescription("More environment variables for the Jobs of every Restore.")
            List<EnvVar> env,

            @JsonPropertyDescription("Values for the ActionSet's parameters.") @Size(max = 128)
            List<Parameter> parameters,

            @JsonPropertyDescription(
                    "The Backup's volume that a claim gets. Unset: the volume with the name of the claim's template, or for a claim without a template the Backup's only volume.")
            @Nullable
            String volumeSource,

            @JsonPropertyDescription(
                    "Wait leaves the claims Pending until there is a Backup. StartEmpty gives them empty volumes if the repository holds nothing of the policy.")
            @Default("Wait")
            @Nullable
            WhenNoBackup whenNoBackup) {}

    public enum WhenNoBackup {
        Wait,
        StartEmpty
    }

    /** A Backup or a policy, and which of its targets and Pods is meant. */
    @ValidationRule(
            value = "has(self.name) != has(self.policyName)",
            message = "needs exactly one of name and policyName")
    public record Reference(
            @JsonPropertyDescription("The Backup's name. Give exactly one of name and policyName.")
            @Size(min = 1, max = 253)
            @Nullable
            String name,

            @JsonPropertyDescription(
                    "The policy whose newest suitable data, or whose window with the given time, is restored.")
            @Size(min = 1, max = 253)
            @Nullable
            String policyName,

            @JsonPropertyDescription(
                    "The Backup's namespace. Unset: this object's own. Another namespace needs its owner's consent.")
            @Size(min = 1, max = 63)
            @Nullable
            String namespace,

            @JsonPropertyDescription("The source target, where the Backup holds several.") @Size(max = 253) @Nullable
            String sourceTargetName,

            @JsonPropertyDescription(
                    "The source Pod, where the Backup holds one copy for each Pod. Unset: each instance takes the copy of its own ordinal.")
            @Size(max = 253)
            @Nullable
            String sourcePodName,

            @JsonPropertyDescription("With policyName: chooses only among the Backups of this backup method.")
            @Size(max = 253)
            @Nullable
            String method,

            @JsonPropertyDescription(
                    "With policyName: the database to restore, where the policy's Backups come from several.")
            @Size(max = 253)
            @Nullable
            String databaseId) {}

    /** The status, which is empty until the first pass writes one. */
    public BackupSourceStatus status() {
        return Objects.requireNonNullElseGet(
                getStatus(), () -> new BackupSourceStatus(null, List.of(), List.of(), List.of()));
    }
}
