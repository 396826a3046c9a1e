package dev.rekindle.api.cnpg;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.SecurityContext;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a CloudNativePG Cluster keeps its WAL and backups. The schema is that of the plugin that ours replaces. */
@Group("pgbackrest.cnpg.opera.com")
@Version("v1")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class Archive extends CustomResource<Archive.Spec, Archive.State> implements Namespaced {

    public record Spec(
            @Required ArchiveConfiguration configuration,

            @JsonPropertyDescription("Settings of the sidecar. Changing them rolls the Pods.") @Nullable
            Sidecar instanceSidecarConfiguration) {}

    public record Sidecar(
            List<EnvVar> env,
            @Nullable ResourceRequirements resources,
            @Nullable SecurityContext securityContext) {}

    /** Nothing writes it. */
    public record State() {}

    public ArchiveConfiguration configuration() {
        return getSpec().configuration();
    }

    public Sidecar sidecar() {
        return requireNonNullElse(getSpec().instanceSidecarConfiguration(), new Sidecar(List.of(), null, null));
    }
}
