package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which Pods are backed up, by which methods, and into which repository. */
@Group("dataprotection.kubeblocks.io")
@Version("v1alpha1")
@AdditionalPrinterColumn(name = "Status", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Repository", jsonPath = ".spec.backupRepoName")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class BackupPolicy extends CustomResource<BackupPolicy.Spec, Availability> implements Namespaced {
    public record Spec(
            @JsonPropertyDescription(
                    "The BackupRepo to store into. Unset: the BackupRepo with the annotation dataprotection.kubeblocks.io/is-default-repo set to true.")
            @Nullable
            String backupRepoName,

            @JsonPropertyDescription("A folder between the namespace's folder and each Backup's folder.") @Nullable
            String pathPrefix,

            @JsonPropertyDescription("How often a backup Job tries its script again.")
            @Min(0)
            @Max(10)
            @Default("2")
            @Nullable
            Integer backoffLimit,

            @JsonPropertyDescription("The source target, if there is only one.") @Nullable
            BackupTarget target,

            @JsonPropertyDescription(
                    "The source targets, such as one for each shard. They are used only if target is unset.")
            List<BackupTarget> targets,

            @JsonPropertyDescription("The ways in which Backups can be taken.") @Required
            List<BackupMethod> backupMethods,

            @JsonPropertyDescription("Stores through Kopia. Only KubeBlocks takes such Backups.") @Nullable
            Boolean useKopia,

            @JsonPropertyDescription("Has datasafed encrypt the files.") @Nullable
            EncryptionConfig encryptionConfig,

            @JsonPropertyDescription(
                    "With retainLatestBackup, the newest Backup of each method stays after it has expired.")
            @Nullable
            String retentionPolicy) {}

    /** The method's source targets, or else the policy's. In each, {@code target} goes before {@code targets}. */
    public List<BackupTarget> targetsOf(BackupMethod method) {
        return Stream.of(
                        Stream.ofNullable(method.target()).toList(),
                        method.targets(),
                        Stream.ofNullable(getSpec().target()).toList(),
                        getSpec().targets())
                .filter(targets -> !targets.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    public boolean hasSingularTarget(BackupMethod method) {
        return method.target() != null
                || (method.targets().isEmpty() && getSpec().target() != null);
    }
}
