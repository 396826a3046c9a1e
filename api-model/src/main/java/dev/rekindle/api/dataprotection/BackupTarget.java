package dev.rekindle.api.dataprotection;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One source of data, such as a shard. Only a Backup's status has {@code selectedTargetPods}. */
@Buildable
public record BackupTarget(
        @JsonPropertyDescription(
                "The name by which a Restore's sourceTargetName chooses this target. It is part of the data path.")
        @Nullable
        String name,

        @JsonPropertyDescription("Chooses the source Pods. With strategy All, the Backup holds one copy for each Pod.")
        @Nullable
        PodSelector podSelector,

        @JsonPropertyDescription("The Secret behind DP_DB_USER and DP_DB_PASSWORD.") @Nullable
        ConnectionCredential connectionCredential,

        @JsonPropertyDescription("The port behind DP_DB_PORT. Unset: the first port of the Pod's first container.")
        @Nullable
        NamedPort containerPort,

        @JsonPropertyDescription("The backup Jobs' ServiceAccount.") @Nullable
        String serviceAccountName,

        @JsonPropertyDescription("Only in a Backup's status: the source Pods that were chosen.")
        List<String> selectedTargetPods)
        implements BackupTargetBuilder.With {

    public record NamedPort(
            @JsonPropertyDescription("The container's name.") @Required
            String containerName,

            @JsonPropertyDescription("The port's name in that container.") @Required
            String portName) {}

    public String nameOrEmpty() {
        return requireNonNullElse(name, "");
    }

    /** Whether the Backup holds one copy for each Pod, rather than one copy for the whole target. */
    public boolean holdsCopyPerPod() {
        return podSelector != null && podSelector.selectsAll();
    }
}
