package dev.rekindle.api.dataprotection;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Buildable;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One source of data, such as a shard. Only a Backup's status has {@code selectedTargetPods}. */
@Buildable
public record BackupTarget(
        @Nullable String name,
        @Nullable PodSelector podSelector,
        @Nullable ConnectionCredential connectionCredential,
        @Nullable NamedPort containerPort,
        @Nullable String serviceAccountName,
        List<String> selectedTargetPods)
        implements BackupTargetBuilder.With {

    public record NamedPort(
            @Required String containerName, @Required String portName) {}

    public String nameOrEmpty() {
        return requireNonNullElse(name, "");
    }

    /** Whether the Backup holds one copy for each Pod, rather than one for the target. */
    public boolean holdsCopyPerPod() {
        return podSelector != null && podSelector.selectsAll();
    }
}
