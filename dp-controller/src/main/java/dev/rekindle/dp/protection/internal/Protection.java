package dev.rekindle.dp.protection.internal;

import static java.util.Comparator.comparing;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.api.restore.ScriptProgress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whether a restore of one database would go well now, and to which moments. The dashboard, its JSON API, the metrics
 * and {@code rekindle backups} all show this record.
 *
 * @param kind {@link #POLICY} or {@link #CLUSTER}
 * @param reason Protected, or the first of the faults
 * @param faults everything that would make a restore disappoint, the gravest first
 * @param windows oldest first
 * @param newestData the latest moment of the present database that can be restored
 * @param storedBytes the sum of the sizes that the Backups report
 * @param bases the Backups that can be restored and are not logs, oldest first
 * @param running the Backups that are being taken, once for each Job whose script reports its progress
 */
public record Protection(
        String kind,
        String namespace,
        String name,
        @JsonProperty("protected") boolean isProtected,
        String reason,
        String message,
        List<Fault> faults,
        List<DatabaseWindow> windows,
        @Nullable Instant newestData,
        @Nullable Long dataAgeSeconds,
        @Nullable StoredBackup lastBackup,
        @Nullable Instant nextRun,
        @Nullable Long storedBytes,
        @Nullable Failure lastFailure,
        List<StoredBackup> bases,
        List<RunningBackup> running,
        List<DrillSummary> drills) {
    public static final String POLICY = "BackupPolicy";
    public static final String CLUSTER = "Cluster";

    /**
     * A window.
     *
     * @param databaseId is given only if the policy's Backups come from several databases
     * @param abandoned whether a Rollback has left the window's history behind, so that only a time selects it
     */
    public record DatabaseWindow(
            Instant start, Instant end, @Nullable String databaseId, boolean abandoned) {}

    public record StoredBackup(
            String name,
            String method,
            Instant endedAt,
            @Nullable Long bytes,
            boolean abandoned) {}

    public record RunningBackup(String name, ScriptProgress progress, String description) {}

    public record Failure(String name, @Nullable Instant failedAt, String message) {}

    /** What is known of a database, before it is judged. */
    public record Facts(
            List<DatabaseWindow> windows,
            Optional<Instant> newestData,
            List<StoredBackup> bases,
            Optional<Instant> nextRun,
            Optional<Long> storedBytes,
            Optional<Failure> lastFailure) {}

    /**
     * A database is protected if it has no fault.
     *
     * @param note further sentences for the message, each with a space in front
     */
    public static Protection of(String kind, ObjectKey key, Facts facts, List<Fault> found, String note, Instant now) {
        List<Fault> faults = found.stream().sorted(comparing(Fault::reason)).toList();
        String message = faults.isEmpty() ? reassurance(facts) : faults.get(0).message();
        return new Protection(
                kind,
                key.namespace(),
                key.name(),
                faults.isEmpty(),
                faults.isEmpty() ? "Protected" : faults.get(0).reason().name(),
                message + note,
                faults,
                facts.windows(),
                facts.newestData().orElse(null),
                facts.newestData()
                        .map(newest -> Math.max(0, Duration.between(newest, now).toSeconds()))
                        .orElse(null),
                facts.bases().isEmpty() ? null : facts.bases().get(facts.bases().size() - 1),
                facts.nextRun().orElse(null),
                facts.storedBytes().orElse(null),
                facts.lastFailure().orElse(null),
                facts.bases(),
                List.of(),
                List.of());
    }

    Protection withRunning(List<RunningBackup> backups) {
        return with(backups, drills);
    }

    /** Adds the drills, whose faults must have been judged already. */
    public Protection withDrills(List<DrillSummary> summaries) {
        return with(running, summaries);
    }

    private Protection with(List<RunningBackup> backups, List<DrillSummary> summaries) {
        return new Protection(
                kind,
                namespace,
                name,
                isProtected,
                reason,
                message,
                faults,
                windows,
                newestData,
                dataAgeSeconds,
                lastBackup,
                nextRun,
                storedBytes,
                lastFailure,
                bases,
                backups,
                summaries);
    }

    /** The newest run of any drill that passed. */
    @JsonProperty(value = "lastProof", access = JsonProperty.Access.READ_ONLY)
    public @Nullable DrillRun lastProof() {
        return drills.stream()
                .flatMap(drill -> Stream.ofNullable(drill.lastProof()))
                .max(comparing(DrillRun::completionTime))
                .orElse(null);
    }

    private static String reassurance(Facts facts) {
        Instant newest = facts.newestData().orElseThrow();
        return facts.windows().stream()
                .filter(window -> window.end().equals(newest))
                .findFirst()
                .map(window -> "Every second from %s to %s can be restored.".formatted(window.start(), window.end()))
                .orElse("The data of %s can be restored.".formatted(newest));
    }
}
