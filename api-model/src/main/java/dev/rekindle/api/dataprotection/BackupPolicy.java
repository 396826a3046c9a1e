package dev.rekindle.api.dataprotection;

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
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class BackupPolicy extends CustomResource<BackupPolicy.Spec, Availability> implements Namespaced {
    public record Spec(
            @Nullable String backupRepoName,
            @Nullable String pathPrefix,
            @Min(0) @Max(10) @Default("2") @Nullable Integer backoffLimit,
            @Nullable BackupTarget target,
            List<BackupTarget> targets,
            @Required List<BackupMethod> backupMethods,
            @Nullable Boolean useKopia,
            @Nullable EncryptionConfig encryptionConfig,
            @Nullable String retentionPolicy) {}

    /** The first that is set: the method's target, its targets, the policy's target, its targets. */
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
