package dev.rekindle.api.dataprotection;

import static java.util.Objects.requireNonNullElse;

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
@AdditionalPrinterColumn(name = "Provider", jsonPath = ".spec.storageProviderRef")
@AdditionalPrinterColumn(name = "Status", jsonPath = ".status.phase")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class BackupRepo extends CustomResource<BackupRepo.Spec, BackupRepo.State> {
    public static final String READY = "Ready";
    /** The provider that gives each namespace a volume of its own. */
    public static final String CLAIM_PROVIDER = "pvc";

    public record Spec(
            @Required @ValidationRule("self == oldSelf") String storageProviderRef,
            @Default("Mount") @Nullable String accessMethod,
            @Nullable Quantity volumeCapacity,
            @Nullable String pvReclaimPolicy,
            Map<String, String> config,
            @Nullable SecretReference credential,
            @Pattern("^([a-zA-Z0-9_-]+/?)*$") @Nullable String pathPrefix) {}

    public record State(
            @Nullable String phase,
            @Nullable String backupPVCName,
            @Nullable String toolConfigSecretName,
            @Nullable Long observedGeneration,
            List<Condition> conditions) {}

    public State status() {
        return requireNonNullElse(getStatus(), new State(null, null, null, null, List.of()));
    }

    /** Whether Jobs mount the repository, rather than reach it through datasafed's configuration. */
    public boolean mounted() {
        return !"Tool".equals(getSpec().accessMethod());
    }

    /** The name of the claim or Secret that gives a namespace access; empty until the repository has one. */
    public String accessName() {
        return requireNonNullElse(mounted() ? status().backupPVCName() : status().toolConfigSecretName(), "");
    }
}
