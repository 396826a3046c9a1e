package dev.rekindle.api.dataprotection;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where backups are stored. Jobs reach it through a claim or a Secret that has a copy in each namespace. */
@Group("dataprotection.kubeblocks.io")
@Version("v1alpha1")
@Plural("backuprepos")
@AdditionalPrinterColumn(name = "Status", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Provider", jsonPath = ".spec.storageProviderRef")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class BackupRepo extends CustomResource<BackupRepo.Spec, BackupRepo.State> {
    public static final String READY = "Ready";
    /** The provider that gives each namespace a volume of its own. */
    public static final String CLAIM_PROVIDER = "pvc";

    public record Spec(
            @JsonPropertyDescription("The kind of storage. Without KubeBlocks, it is pvc, s3, minio or s3-compatible.")
            @Required
            @ValidationRule("self == oldSelf")
            String storageProviderRef,

            @JsonPropertyDescription("Mount for the provider pvc, and Tool for a bucket.") @Default("Mount") @Nullable
            String accessMethod,

            @JsonPropertyDescription("For the provider pvc: the size of each namespace's claim.") @Nullable
            Quantity volumeCapacity,

            @JsonPropertyDescription("For KubeBlocks. It has no effect in Rekindle, where the StorageClass decides.")
            @Nullable
            String pvReclaimPolicy,

            @JsonPropertyDescription("The provider's settings, such as bucket and endpoint.")
            Map<String, String> config,

            @JsonPropertyDescription("A Secret with more settings, such as accessKeyId and secretAccessKey.") @Nullable
            SecretReference credential,

            @JsonPropertyDescription(
                    "A folder in the storage that holds all Backups of this repository. Write letters, digits, _ and -, with slashes between folders and none in front.")
            @Pattern("^([a-zA-Z0-9_-]+/?)*$")
            @Nullable
            String pathPrefix) {}

    public record State(
            @JsonPropertyDescription(
                    "PreChecking, Ready, Failed or Deleting. Ready means that a Job has written, read and deleted a file.")
            @Nullable
            String phase,

            @JsonPropertyDescription("With accessMethod Mount: the name of the repository's claim in each namespace.")
            @Nullable
            String backupPVCName,

            @JsonPropertyDescription(
                    "With accessMethod Tool: the name of the Secret with datasafed's configuration in each namespace.")
            @Nullable
            String toolConfigSecretName,

            @JsonPropertyDescription("The metadata.generation that this status describes.") @Nullable
            Long observedGeneration,

            @JsonPropertyDescription("The result of the check, with the cause of a failure.")
            List<Condition> conditions) {}

    public State status() {
        return requireNonNullElse(getStatus(), new State(null, null, null, null, List.of()));
    }

    /** Whether Jobs mount the repository, rather than reach it through datasafed's configuration. */
    public boolean mounted() {
        return !"Tool".equals(getSpec().accessMethod());
    }

    /** The name of the claim or Secret that gives a namespace access; empty until the status gives that name. */
    public String accessName() {
        return requireNonNullElse(mounted() ? status().backupPVCName() : status().toolConfigSecretName(), "");
    }
}
