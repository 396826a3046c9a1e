package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.ArchiveCheck;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.Segments;
import dev.rekindle.cnpg.plan.internal.TimelineHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Takes backups. A backup is reported as successful only when the WAL that it needs is archived too. */
final class BackupRunner {
    /** How long a backup waits for its WAL while archiving makes no progress. */
    private static final Duration STALL_TIMEOUT = Duration.ofMinutes(5);

    private static final DateTimeFormatter NAME_TIME =
            DateTimeFormatter.ofPattern("yyyyMMddHHmmss").withZone(ZoneOffset.UTC);

    private final StanzaResolver stanzas;
    private final Layout layout;
    private final WalArchiver archiver;
    private final BackupMetrics metrics;

    BackupRunner(StanzaResolver stanzas, Layout layout, WalArchiver archiver, BackupMetrics metrics) {
        this.stanzas = stanzas;
        this.layout = layout;
        this.archiver = archiver;
        this.metrics = metrics;
    }

    Catalog.Entry take(PostgresCluster cluster, Map<String, String> parameters)
            throws IOException, InterruptedException {
        try {
            PgBackRest stanza =
                    stanzas.require(cluster, PostgresCluster.Role.ARCHIVE).fitFor(ArchiveCheck.Work.BACKUP);
            archiver.requireOwnStanza(cluster, stanza);
            Set<Long> timelinesBefore = promotedTimelines(stanza);
            Catalog.Entry backup = runBackup(stanza, parameters);
            requireOnline(backup);
            awaitArchiving(backup);
            requireWalArchived(stanza, backup);
            requireNoFailover(stanza, backup, timelinesBefore);
            applyRetention(stanza, backup, parameters);
            metrics.update(stanza.catalog());
            return backup;
        } catch (PluginException | IOException failure) {
            metrics.backupFailed();
            throw failure;
        }
    }

    private static Catalog.Entry runBackup(PgBackRest stanza, Map<String, String> parameters)
            throws IOException, InterruptedException {
        String name = "backup-" + NAME_TIME.format(Instant.now());
        // Building the line checks the parameters, so it comes before anything is written.
        List<String> line = stanza.commands().backup(name, parameters);
        if (stanza.configuration().stanzaCreation() != ArchiveConfiguration.StanzaCreation.Disabled) {
            stanza.createStanzaIfMissing();
        }
        stanza.run("backup", line).orThrow();
        Catalog catalog = stanza.catalog();
        return catalog.backups().stream()
                .filter(entry -> entry.name().equals(name))
                .reduce((older, newer) -> newer)
                .orElseThrow(() -> notInCatalog(stanza, catalog, name));
    }

    private static PluginException notInCatalog(PgBackRest stanza, Catalog catalog, String name) {
        if (!catalog.outages().isEmpty()) {
            return stanza.unreadable(catalog);
        }
        return PluginException.refusal(
                "pgBackRest reported success, but the %s has no backup named %s. Check the Archive's data.additionalCommandArgs."
                        .formatted(stanza, name));
    }

    private static void requireOnline(Catalog.Entry backup) {
        if (!Segments.isSegment(backup.firstWal())) {
            throw PluginException.refusal(
                    "Backup %s was taken offline, and names no WAL. Remove --no-online from the Archive."
                            .formatted(backup.label()));
        }
    }

    /**
     * Waits until PostgreSQL has archived the backup's last WAL file. There may be a backlog, so the wait lasts for as
     * long as archiving makes progress.
     */
    private void awaitArchiving(Catalog.Entry backup) throws InterruptedException {
        Instant since = Instant.now();
        while (lastWalIsQueued(backup) && !archivingStalled(since)) {
            archiver.awaitPush(Duration.ofSeconds(1));
        }
    }

    private boolean lastWalIsQueued(Catalog.Entry backup) {
        return Files.exists(layout.wal().resolve("archive_status").resolve(backup.lastWal() + ".ready"));
    }

    private boolean archivingStalled(Instant waitingSince) {
        Instant lastProgress = Collections.max(List.of(waitingSince, archiver.lastSuccess()));
        return !Instant.now().minus(STALL_TIMEOUT).isBefore(lastProgress);
    }

    /**
     * Looks for the backup's WAL in the repository. PostgreSQL's archive status is no proof, because CloudNativePG can
     * report a file as archived without calling the plugin.
     */
    private void requireWalArchived(PgBackRest stanza, Catalog.Entry backup) throws IOException, InterruptedException {
        SortedSet<String> missing = missingWal(stanza, backup);
        if (missing.isEmpty()) {
            return;
        }
        if (!lastWalIsQueued(backup)) {
            // The missing WAL will never arrive, so the backup is discarded before a recovery can choose it.
            // pgBackRest does not discard a stanza's only full backup.
            stanza.run("expire", stanza.commands().discard(backup));
        }
        throw PluginException.refusal(
                "Backup %s cannot be restored: it needs WAL file %s, which has not reached the %s. Mend archiving, and set isWALArchiver: true on the plugin. %s"
                        .formatted(backup.label(), missing.first(), stanza, archiver.lastFailure())
                        .strip());
    }

    private SortedSet<String> missingWal(PgBackRest stanza, Catalog.Entry backup)
            throws IOException, InterruptedException {
        SortedSet<String> missing = Segments.from(backup.firstWal(), layout.segmentSize())
                .takeWhile(name -> name.compareTo(backup.lastWal()) <= 0)
                .collect(Collectors.toCollection(TreeSet::new));
        List<String> prefixes =
                missing.stream().map(name -> name.substring(0, 16)).distinct().toList();
        for (String prefix : prefixes) {
            List<String> line = stanza.commands().listWal(backup.repository(), backup.archiveId(), prefix);
            // A stored file's name is the segment's name, a dash and a checksum.
            stanza.run("repo-ls", line).orThrow().lines().forEach(stored -> missing.remove(stored.split("-", 2)[0]));
        }
        return missing;
    }

    /**
     * A primary that was cut off can finish a backup after another instance has replaced it. No recovery would use that
     * backup, so it must not expire the older ones.
     */
    private static void requireNoFailover(PgBackRest stanza, Catalog.Entry backup, Set<Long> timelinesBefore)
            throws IOException, InterruptedException {
        long backedUp = TimelineHistory.timelineOf(backup.firstWal());
        if (promotedTimelines(stanza).stream()
                .anyMatch(timeline -> timeline > backedUp && !timelinesBefore.contains(timeline))) {
            throw failedOver(backup.label());
        }
    }

    private static Set<Long> promotedTimelines(PgBackRest stanza) throws IOException, InterruptedException {
        return new ArchivedWal(stanza, stanza.catalog()).promotedTimelines();
    }

    static PluginException failedOver(String label) {
        return new PluginException(
                PluginException.Code.ABORTED,
                "The Cluster failed over during backup %s, which may hold writes that the new primary lacks. Take the backup again."
                        .formatted(label));
    }

    private static void applyRetention(PgBackRest stanza, Catalog.Entry backup, Map<String, String> parameters)
            throws IOException, InterruptedException {
        Optional<List<String>> line = stanza.commands().expire(backup, parameters);
        if (line.isPresent()) {
            stanza.run("expire", line.orElseThrow()).orThrow();
        }
    }
}
