package dev.rekindle.cnpg.plan.internal;

import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.Segments;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Finds the newest span of time in which a recovery on one timeline can reach every moment. The span needs a backup
 * before it, and unbroken WAL from that backup on.
 */
public record RecoveryWindow(TimelineHistory history, long segmentSize, StoredWal stored) {
    /** Looks for a segment in the repositories. */
    public interface StoredWal {
        boolean holds(String segment) throws IOException, InterruptedException;
    }

    /**
     * A segment that the sidecar has acknowledged to PostgreSQL.
     *
     * @param written when PostgreSQL last wrote to the segment. The time of the upload would be too late after a backlog
     */
    public record Archived(String segment, Instant written) {}

    /**
     * Gives the window, or nothing if no backup can be restored.
     *
     * @param backups the backups of the timeline's database, oldest first
     * @param newestWal the newest segment whose time is known. Without it, the window ends with the newest backup
     */
    public Optional<StanzaStatus.Window> find(List<Catalog.Entry> backups, Optional<Archived> newestWal)
            throws IOException, InterruptedException {
        List<Catalog.Entry> usable = new ArrayList<>(backups.stream()
                .filter(backup -> Segments.isSegment(backup.firstWal()) && history.isReachableFrom(backup))
                .toList());
        while (!usable.isEmpty()) {
            Catalog.Entry newest = usable.remove(usable.size() - 1);
            if (firstMissing(newest.firstWal(), newest.lastWal()).isEmpty()) {
                return Optional.of(around(newest, usable, newestWal));
            }
        }
        return Optional.empty();
    }

    private StanzaStatus.Window around(Catalog.Entry newest, List<Catalog.Entry> older, Optional<Archived> newestWal)
            throws IOException, InterruptedException {
        Instant start = earliestTarget(oldestLeadingTo(newest, older));
        Instant end = earliestTarget(newest);
        if (newestWal.isEmpty()) {
            return new StanzaStatus.Window(start, end, null, null);
        }
        Archived wal = newestWal.orElseThrow();
        if (!isOnTheWay(wal.segment())) {
            return new StanzaStatus.Window(start, end, null, wal.segment());
        }
        Optional<String> gap = firstMissing(newest.lastWal(), wal.segment());
        boolean reachesFurther = gap.isEmpty() && wal.written().isAfter(end);
        return new StanzaStatus.Window(
                start, reachesFurther ? wal.written().truncatedTo(ChronoUnit.SECONDS) : end, gap.orElse(null), null);
    }

    private Catalog.Entry oldestLeadingTo(Catalog.Entry newest, List<Catalog.Entry> older)
            throws IOException, InterruptedException {
        Catalog.Entry oldest = newest;
        for (int index = older.size() - 1;
                index >= 0
                        && firstMissing(older.get(index).firstWal(), oldest.firstWal())
                                .isEmpty();
                index--) {
            oldest = older.get(index);
        }
        return oldest;
    }

    /** pgBackRest truncates a backup's stop time to whole seconds, so {@link BackupChoice} asks for one second more. */
    private static Instant earliestTarget(Catalog.Entry backup) {
        return backup.stopped().plusSeconds(1);
    }

    /** Whether a replay reads this segment. It does not if another Cluster has archived a later timeline here, or if the history file of the segment's timeline is missing. */
    private boolean isOnTheWay(String segment) {
        return history.segmentName(Segments.numberOf(segment, segmentSize), segmentSize)
                .equals(segment);
    }

    private Optional<String> firstMissing(String from, String to) throws IOException, InterruptedException {
        long last = Segments.numberOf(to, segmentSize);
        for (long number = Segments.numberOf(from, segmentSize); number <= last; number++) {
            String segment = history.segmentName(number, segmentSize);
            if (!stored.holds(segment)) {
                return Optional.of(segment);
            }
        }
        return Optional.empty();
    }
}
