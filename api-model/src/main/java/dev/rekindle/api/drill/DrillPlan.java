package dev.rekindle.api.drill;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.RestoreSpec;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one run restores, and all that its check needs to know of the Backups, which may expire before the check. */
@Buildable
public record DrillPlan(
        @JsonPropertyDescription("The policy, the Backup or the Cluster that is proved.")
        String subject,

        @JsonPropertyDescription("The moment that is restored.")
        Instant point,

        @JsonPropertyDescription("The age of the newest restorable data when the run started.")
        long dataAgeSeconds,

        @JsonPropertyDescription("Why this data was chosen.")
        String explanation,

        @JsonPropertyDescription("What the result must also say, such as that newer data cannot be restored.")
        List<String> warnings,

        @JsonPropertyDescription(
                "The time at which replay stops. It is absent if nothing is replayed, or if all of a Cluster's WAL is.")
        @Nullable
        Instant restoreTime,

        @JsonPropertyDescription("The Backup that the Restore names.")
        RestoreSpec.@Nullable BackupRef backup,

        @JsonPropertyDescription("The claims, under their full names.")
        List<PrepareDataConfig.ClaimSpec> claims,

        @JsonPropertyDescription("Where the check mounts each claim, by the claim's name.")
        Map<String, String> mounts,

        @JsonPropertyDescription("Whether the Backup is a dump, which is loaded into a scratch server.")
        boolean dump,

        @JsonPropertyDescription("The ActionSet that holds the check and the scratch server.") @Nullable
        String actionSetName,

        @JsonPropertyDescription("The backup method's variables, without any that may be a credential.")
        List<Parameter> variables,

        @JsonPropertyDescription("The user that owns the restored files, as in the annotation rekindle.dev/run-as.")
        @Nullable
        String runAs,

        @JsonPropertyDescription("Where a CloudNativePG Cluster is recovered from.") @Nullable
        Stanza stanza) {
    public record Stanza(
            @JsonPropertyDescription("The Cluster whose image, storage and settings are copied.")
            String clusterName,

            @JsonPropertyDescription("The Archive.") String archiveName,
            @JsonPropertyDescription("The stanza.") String name) {}
}
