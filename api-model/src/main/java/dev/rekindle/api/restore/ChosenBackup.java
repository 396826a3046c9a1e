package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** The Backup and the moment that a policy's name, or the time {@code latest}, stood for when a plan was made. */
public record ChosenBackup(
        @JsonPropertyDescription("The policy that was named. It is absent if a Backup was named.") @Nullable
        String policyName,

        @JsonPropertyDescription("The Backup that is restored. For a point in time, it is the Continuous Backup.")
        String backupName,

        @JsonPropertyDescription("The time at which replay stops, in UTC. It is absent if nothing is replayed.")
        @Nullable
        String restoreTime,

        @JsonPropertyDescription("Why this data was chosen, and which newer data was passed over.")
        String explanation) {}
