package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Labels;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One backup of one or several source targets. */
@Group("dataprotection.kubeblocks.io")
@Version("v1alpha1")
@AdditionalPrinterColumn(name = "Status", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Policy", jsonPath = ".spec.backupPolicyName")
@AdditionalPrinterColumn(name = "Method", jsonPath = ".spec.backupMethod")
@AdditionalPrinterColumn(name = "Until", jsonPath = ".status.timeRange.end")
@AdditionalPrinterColumn(name = "Size", jsonPath = ".status.totalSize")
@AdditionalPrinterColumn(name = "Expires", jsonPath = ".status.expiration", priority = 1)
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@ValidationRule(value = "has(self.spec)", message = "spec is required")
public final class Backup extends CustomResource<Backup.Spec, BackupStatus> implements Namespaced {
    public static final String NEW = "New";
    public static final String RUNNING = "Running";
    public static final String COMPLETED = "Completed";
    public static final String FAILED = "Failed";
    public static final String DELETING = "Deleting";

    public record Spec(
            @JsonPropertyDescription("The BackupPolicy, in the same namespace.")
            @Required
            @ValidationRule("self == oldSelf")
            String backupPolicyName,

            @JsonPropertyDescription("The name of one of the policy's backupMethods.")
            @Required
            @ValidationRule("self == oldSelf")
            String backupMethod,

            @JsonPropertyDescription("The Backup that this Backup builds on. Only KubeBlocks takes such Backups.")
            @Nullable
            String parentBackupName,

            @JsonPropertyDescription("Values for the ActionSet's parameters.")
            List<Parameter> parameters,

            @JsonPropertyDescription("Delete removes the files when the Backup is deleted, and Retain leaves them.")
            @Default("Delete")
            @io.fabric8.generator.annotation.Pattern("^(Delete|Retain)$")
            @Nullable
            String deletionPolicy,

            @JsonPropertyDescription(
                    "How long after its end the Backup expires, in y, mo, w, d, h and m, such as 14d or 1d12h. Unset: never.")
            @Nullable
            String retentionPeriod) {}

    /** The status, which is empty until a controller writes one. */
    public BackupStatus status() {
        return Objects.requireNonNullElseGet(
                getStatus(), () -> BackupStatusBuilder.builder().build());
    }

    public String name() {
        return getMetadata().getName();
    }

    public boolean inPhase(String phase) {
        return phase.equals(status().phase());
    }

    public boolean ended() {
        return inPhase(COMPLETED) || inPhase(FAILED);
    }

    /** Whether the Backup's files may be gone. Rekindle keeps the files of a deleted Backup that it took until the
     * phase is Deleting, so for such a Backup the deletion alone does not count. */
    public boolean mayHaveLostFiles() {
        return inPhase(DELETING) || (isMarkedForDeletion() && !hasFinalizer(Labels.FINALIZER));
    }

    /**
     * Whether Rekindle refuses new Restores of this Backup, and is looking once more for work that needs the Backup. The
     * files are still whole. If there is such work, the Backup gets its earlier phase back.
     */
    public boolean deletionPending() {
        return inPhase(DELETING)
                && hasFinalizer(Labels.FINALIZER)
                && !hasFinalizer("dataprotection.kubeblocks.io/finalizer")
                && !getMetadata().getLabels().containsKey(Labels.REMOVING_FILES);
    }

    /** The first moment that this Backup's data covers. */
    public Optional<Instant> start() {
        return Optional.ofNullable(status().timeRange())
                .map(BackupStatus.TimeRange::start)
                .or(() -> Optional.ofNullable(status().startTimestamp()));
    }

    /** The last moment that this Backup's data covers. */
    public Optional<Instant> end() {
        return Optional.ofNullable(status().timeRange())
                .map(BackupStatus.TimeRange::end)
                .or(() -> Optional.ofNullable(status().completionTimestamp()));
    }
}
