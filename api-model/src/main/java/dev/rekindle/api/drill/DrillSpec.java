package dev.rekindle.api.drill;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.PrepareDataConfig;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What to prove, and when. A run keeps the data and the claims that it has chosen, whatever changes here. */
@ValidationRule(value = "has(self.backup) != has(self.cluster)", message = "needs exactly one of backup and cluster")
public record DrillSpec(
        @JsonPropertyDescription(
                "When runs are due, as in a CronJob, with CRON_TZ=Europe/Berlin in front for a zone other than UTC. Unset: one run, at once.")
        @Size(min = 1, max = 253)
        @Nullable
        String schedule,

        @JsonPropertyDescription(
                "Starts no scheduled run. A run that has started goes on, and the annotation rekindle.dev/run-now still works.")
        @Nullable
        Boolean suspend,

        @JsonPropertyDescription("The policy, or the one Backup, to prove. Give this or cluster.")
        BackupSource.@Nullable Reference backup,

        @JsonPropertyDescription("The CloudNativePG Cluster whose backups are proved. Give this or backup.") @Nullable
        ClusterRef cluster,

        @JsonPropertyDescription(
                "Latest restores the newest data. Random restores a random second of the windows, or a random Backup if there is no window.")
        @Default("Latest")
        @Nullable
        Point point,

        @JsonPropertyDescription(
                "The throw-away claims. Unset: one claim of the default StorageClass for each of the Backup's volumes, of five times the Backup's size and 1Gi more.")
        @Size(max = 16)
        List<Claim> volumeClaims,

        @JsonPropertyDescription("What the restored data must pass. Unset: a run proves only the restore.") @Nullable
        Check check,

        @JsonPropertyDescription("Limits that fail a run if it misses them.") @Nullable
        Objectives objectives,

        @JsonPropertyDescription(
                "How long a run may wait for its start, and then how long it may take. Unset: 21600, which is six hours.")
        @Min(1)
        @Nullable
        Long timeoutSeconds,

        @JsonPropertyDescription("How many runs status.runs keeps. Unset: 20.") @Min(1) @Max(100) @Nullable
        Integer historyLimit,

        @JsonPropertyDescription("Keeps the claims, or the Cluster, of the last failed run.") @Nullable
        Boolean keepOnFailure,

        @JsonPropertyDescription("More environment variables for the Restore's Jobs. The check does not get them.")
        List<EnvVar> env,

        @JsonPropertyDescription("Values for the ActionSet's parameters.") @Size(max = 128)
        List<Parameter> parameters,

        @JsonPropertyDescription("The resources of every container of a run.") @Nullable
        ResourceRequirements containerResources,

        @JsonPropertyDescription("Where the Jobs that mount the claims run.")
        PrepareDataConfig.@Nullable Scheduling schedulingSpec) {
    public enum Point {
        Latest,
        Random
    }

    public record ClusterRef(
            @JsonPropertyDescription(
                    "The name of a Cluster in the drill's namespace that archives through Rekindle's plugin.")
            @Required
            @Size(min = 1, max = 253)
            String name) {}

    /** A claim has no labels, so that no workload can take it for its own. */
    public record Claim(
            @JsonPropertyDescription("The claim's name.") @Required
            ClaimName metadata,

            @JsonPropertyDescription("The spec of the claim. It may not name an existing volume or a data source.")
            @Required
            PersistentVolumeClaimSpec volumeClaimSpec,

            @JsonPropertyDescription(
                    "The Backup's volume that the claim gets. Unset, and without mountPath: the volume with the claim's name.")
            @Nullable
            String volumeSource,

            @JsonPropertyDescription(
                    "Where the Jobs mount the claim. Unset: where the backup method mounts the volume.")
            @Nullable
            String mountPath) {}

    public record ClaimName(
            @JsonPropertyDescription(
                    "The claim's name, in front of which the run's name is put. Use lower-case letters, digits and dashes.")
            @Required
            @Pattern("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")
            @Size(max = 128)
            String name) {}

    @ValidationRule(
            value =
                    "(has(self.command) && size(self.command) > 0) != (has(self.query) || (has(self.integrity) && self.integrity))",
            message = "needs either a command, or a query or integrity: true")
    public record Check(
            @JsonPropertyDescription(
                    "A query that must return true. The ActionSet's own check starts the database and runs it.")
            @Size(min = 1, max = 16384)
            @Nullable
            String query,

            @JsonPropertyDescription(
                    "The database that the query runs in. Unset: the dumped database, a Cluster's application database, or else postgres.")
            @Size(max = 253)
            @Nullable
            String database,

            @JsonPropertyDescription(
                    "Has the ActionSet's own check also look for damage in the data. For PostgreSQL that is pg_amcheck.")
            @Nullable
            Boolean integrity,

            @JsonPropertyDescription(
                    "A command of your own, which must exit with 0. It has the restored claims mounted.")
            List<String> command,

            @JsonPropertyDescription("The check's image. Unset: the image that restored the data.")
            @Size(min = 1)
            @Nullable
            String image,

            @JsonPropertyDescription("More environment variables for the check.")
            List<EnvVar> env) {}

    public record Objectives(
            @JsonPropertyDescription("The longest time that the restore may take, without the check.") @Min(1) @Nullable
            Long recoverySeconds,

            @JsonPropertyDescription("The greatest age that the newest restorable data may have when a run starts.")
            @Min(1)
            @Nullable
            Long dataAgeSeconds) {}

    public boolean suspended() {
        return Boolean.TRUE.equals(suspend);
    }

    /** The timeout in seconds, with its default. */
    public long timeLimit() {
        return requireNonNullElse(timeoutSeconds, 21_600L);
    }
}
