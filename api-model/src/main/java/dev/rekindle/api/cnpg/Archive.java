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
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where a CloudNativePG Cluster keeps its WAL and backups. The schema is that of the Go pgBackRest plugin. */
@Group("pgbackrest.cnpg.opera.com")
@Version("v1")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class Archive extends CustomResource<Archive.Spec, Archive.State> implements Namespaced {

    public record Spec(
            @JsonPropertyDescription("How pgBackRest is run.") @Required
            ArchiveConfiguration configuration,

            @JsonPropertyDescription("Settings of the sidecar. Changing them rolls the Pods.") @Nullable
            Sidecar instanceSidecarConfiguration) {}

    public record Sidecar(
            @JsonPropertyDescription("More environment variables for the sidecar and pgBackRest.")
            List<EnvVar> env,

            @JsonPropertyDescription("The sidecar's resources. A memory limit should be at least 256 MiB.") @Nullable
            ResourceRequirements resources,

            @JsonPropertyDescription(
                    "The sidecar's security context. Unset: one that meets the restricted Pod Security standard.")
            @Nullable
            SecurityContext securityContext) {}

    /** The status, which the sidecars of the Clusters that archive here write. */
    public record State(
            @JsonPropertyDescription(
                    "What each stanza can restore, by the stanza's name. A stanza appears once a Cluster archives to it.")
            Map<String, StanzaStatus> stanzas) {
        public State() {
            this(Map.of());
        }
    }

    public ArchiveConfiguration configuration() {
        return getSpec().configuration();
    }

    public Sidecar sidecar() {
        return requireNonNullElse(getSpec().instanceSidecarConfiguration(), new Sidecar(List.of(), null, null));
    }
}
