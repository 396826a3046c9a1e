package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.Segments;
import dev.rekindle.cnpg.plan.internal.RecoveryWindow;
import dev.rekindle.cnpg.plan.internal.TimelineHistory;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/** Reads from the repositories what a stanza can restore. Run one survey at a time. */
final class StanzaSurvey {
    /**
     * What a survey found.
     *
     * @param backups every backup in the repositories, oldest first
     */
    record Findings(
            List<Catalog.Entry> backups,
            Optional<StanzaStatus.Window> window,
            Instant lastArchived,
            Optional<StanzaStatus.LastBackup> lastBackup) {}

    private final Layout layout;
    private final WalArchiver archiver;

    /**
     * The folders that held all their segments. They are not listed again until the backups change, so a survey costs
     * little however much WAL there is.
     */
    private final Set<String> fullFolders = new HashSet<>();

    /** The stanza's identity and its backups' labels, as of the last survey. */
    private final AtomicReference<List<String>> surveyed = new AtomicReference<>(List.of());

    StanzaSurvey(Layout layout, WalArchiver archiver) {
        this.layout = layout;
        this.archiver = archiver;
    }

    /** Has the next survey list every folder. Retention removes WAL after it has changed the catalog, so a survey can fall between the two. */
    void forgetListings() {
        surveyed.set(List.of());
    }

    /**
     * Surveys the stanza, unless this sidecar has yet to archive a segment into it. That keeps a Cluster whose WAL is
     * refused from replacing the report of the stanza's owner.
     */
    Optional<Findings> of(PostgresCluster cluster, PgBackRest stanza) throws IOException, InterruptedException {
        // The segment is noted first, so that the repositories hold it when they are read.
        Optional<RecoveryWindow.Archived> newestWal = archiver.newestSegmentIn(stanza);
        if (newestWal.isEmpty()) {
            return Optional.empty();
        }
        Instant lastArchived = archiver.lastSuccess().truncatedTo(ChronoUnit.SECONDS);
        Catalog catalog = stanza.catalogOfAllRepositories();
        forgetFoldersIfBackupsChanged(stanza, catalog);
        // A replica cluster writes a segment when it receives it, which can be long after the segment's commits.
        Optional<StanzaStatus.Window> window =
                findWindow(stanza, catalog, newestWal.filter(any -> !cluster.isReplica()));
        return Optional.of(new Findings(catalog.backups(), window, lastArchived, lastBackupIn(catalog)));
    }

    private static Optional<StanzaStatus.LastBackup> lastBackupIn(Catalog catalog) {
        return catalog.backups().stream()
                .reduce((older, newer) -> newer)
                .map(last -> new StanzaStatus.LastBackup(
                        last.label(), last.stopped(), catalog.storedBytes(last).orElse(null)));
    }

    private Optional<StanzaStatus.Window> findWindow(
            PgBackRest stanza, Catalog catalog, Optional<RecoveryWindow.Archived> newestWal)
            throws IOException, InterruptedException {
        String systemId =
                Database.in(layout.dataDirectory()).map(Database::systemId).orElse("");
        ArchivedWal wal = new ArchivedWal(stanza, catalog.withWalOf(systemId));
        List<Catalog.Entry> usable = new ArrayList<>();
        for (Catalog.Entry backup : catalog.backupsOf(systemId)) {
            if (Segments.isSegment(backup.firstWal()) && wal.leadsToTarget(backup, "latest")) {
                usable.add(backup);
            }
        }
        if (usable.isEmpty()) {
            return Optional.empty();
        }
        TimelineHistory history = wal.latestHistory(
                TimelineHistory.timelineOf(usable.get(usable.size() - 1).firstWal()));
        long segmentSize = layout.segmentSize();
        return new RecoveryWindow(history, segmentSize, new Lookup(wal, segmentSize)).find(usable, newestWal);
    }

    private void forgetFoldersIfBackupsChanged(PgBackRest stanza, Catalog catalog) {
        List<String> now = Stream.concat(
                        Stream.of(stanza.commands().identity()),
                        catalog.backups().stream().map(Catalog.Entry::label))
                .toList();
        if (!now.equals(surveyed.getAndSet(now))) {
            fullFolders.clear();
        }
    }

    /** Looks for segments a folder at a time, and keeps only one folder's listing in memory. */
    private final class Lookup implements RecoveryWindow.StoredWal {
        private final ArchivedWal wal;
        private final long segmentsPerFolder;
        private String listedFolder = "";
        private Set<String> listed = Set.of();

        Lookup(ArchivedWal wal, long segmentSize) {
            this.wal = wal;
            this.segmentsPerFolder = (1L << 32) / segmentSize;
        }

        @Override
        public boolean holds(String segment) throws IOException, InterruptedException {
            String folder = segment.substring(0, 16);
            if (fullFolders.contains(folder)) {
                return true;
            }
            if (!folder.equals(listedFolder)) {
                listed = wal.segmentsIn(folder);
                listedFolder = folder;
                if (listed.size() == segmentsPerFolder) {
                    fullFolders.add(folder);
                }
            }
            return listed.contains(segment);
        }
    }
}
