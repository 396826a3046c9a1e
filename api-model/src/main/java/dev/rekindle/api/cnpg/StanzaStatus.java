package dev.rekindle.api.cnpg;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one stanza can restore, as the sidecar of the Cluster that archives to it last saw. */
public record StanzaStatus(
        @JsonPropertyDescription("The Cluster that reported last.") @Nullable
        String cluster,

        @JsonPropertyDescription(
                "When the repositories were last read. The primary's sidecar reads them every five minutes.")
        @Nullable
        Instant checkedAt,

        @JsonPropertyDescription(
                "The newest span of time that a recovery on the latest timeline can reach. Unset: no backup can be restored.")
        @Nullable
        Window recoveryWindow,

        @JsonPropertyDescription("The newest backup in the repositories.") @Nullable
        LastBackup lastBackup,

        @JsonPropertyDescription("When a WAL file was last stored, as of checkedAt.") @Nullable
        Instant lastArchivedAt,

        @JsonPropertyDescription("When a backup last failed.") @Nullable
        Instant lastBackupFailedAt,

        @JsonPropertyDescription(
                "The newest failure. It stays after later successes, so compare its time with the others.")
        @Nullable
        Failure lastFailure) {

    /**
     * The label of the Events that carry a stanza's status where the Archive's own status cannot be written. The Go
     * plugin's CRD has no fields for it.
     */
    public static final String EVENT_LABEL = "rekindle.dev/stanza-status";

    /** The annotation of such an Event that names the stanza. */
    public static final String STANZA_ANNOTATION = "rekindle.dev/stanza";

    /** The prefix of such an Event's other annotations. Each is named after a field, and holds its value as JSON. */
    public static final String FIELD_PREFIX = "status.rekindle.dev/";

    /** A sidecar reports every five minutes, so it has missed two reports by then. */
    public static final Duration STALE_AFTER = Duration.ofMinutes(15);

    /** When a sidecar last wrote any part of this status. */
    public Instant lastReport() {
        return Stream.of(checkedAt, lastFailure == null ? null : lastFailure.failedAt())
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .orElse(Instant.EPOCH);
    }

    public record Window(
            @JsonPropertyDescription(
                    "The earliest targetTime: just after the oldest backup from which the WAL is unbroken.")
            Instant start,

            @JsonPropertyDescription("The time up to which commits are known to be archived.")
            Instant end,

            @JsonPropertyDescription(
                    "A WAL segment that is missing after the newest backup. It ends the window, until the next backup.")
            @Nullable
            String missingWal,

            @JsonPropertyDescription(
                    "The Cluster's newest WAL segment, if it is not on the stanza's latest timeline. A recovery would then leave out the Cluster's newer commits.")
            @Nullable
            String strayWal) {}

    public record LastBackup(
            @JsonPropertyDescription("pgBackRest's label, which recoveryTarget.backupID takes.")
            String id,

            @JsonPropertyDescription("When the backup ended.")
            Instant stoppedAt,

            @JsonPropertyDescription("The size of the files that the backup added to its repository, in bytes.")
            @Nullable
            Long bytes) {}

    public record Failure(
            @JsonPropertyDescription(
                    "What failed: a backup, the archiving of a WAL file, or the reading of the repositories for this status.")
            Work work,

            @JsonPropertyDescription("When it failed.") Instant failedAt,

            @JsonPropertyDescription("The error.") String message) {}

    public enum Work {
        Backup,
        Archiving,
        Reading
    }
}
