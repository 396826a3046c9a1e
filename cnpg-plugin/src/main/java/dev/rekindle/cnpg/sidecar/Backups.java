package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.Segments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Takes backups. One is reported only when the WAL that it needs is stored too. */
final class Backups {
    private static final Duration STALL = Duration.ofMinutes(5);
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("yyyyMMddHHmmss").withZone(ZoneOffset.UTC);

    private final Stanzas stanzas;
    private final Layout layout;
    private final Archiver archiver;
    private final Freshness freshness;

    Backups(Stanzas stanzas, Layout layout, Archiver archiver, Freshness freshness) {
        this.stanzas = stanzas;
        this.layout = layout;
        this.archiver = archiver;
        this.freshness = freshness;
    }

    Catalog.Entry take(PostgresCluster cluster, Map<String, String> parameters)
            throws IOException, InterruptedException {
        try {
            PgBackRest stanza = stanzas.require(cluster, PostgresCluster.Role.ARCHIVE);
            String name = "backup-" + STAMP.format(Instant.now());
            List<String> line = stanza.commands().backup(name, parameters);
            if (stanza.configuration().stanzaCreation() != ArchiveConfiguration.StanzaCreation.Disabled) {
                stanza.completeStanza();
            }
            stanza.run("backup", line).orThrow();
            Catalog catalog = stanza.catalog();
            Catalog.Entry backup = catalog.backups().stream()
                    .filter(entry -> entry.name().equals(name))
                    .reduce((older, newer) -> newer)
                    .orElseThrow(() -> catalog.outages().isEmpty()
                            ? PluginException.refusal(
                                    "pgBackRest ended well, but the %s has no backup named %s. Check the Archive's data.additionalCommandArgs."
                                            .formatted(stanza, name))
                            : stanza.unreadable(catalog));
            awaitWal(stanza, backup);
            Optional<List<String>> retention = stanza.commands().expire(backup, parameters);
            if (retention.isPresent()) {
                stanza.run("expire", retention.orElseThrow()).orThrow();
            }
            freshness.saw(stanza.catalog());
            return backup;
        } catch (PluginException | IOException failure) {
            freshness.backupFailed();
            throw failure;
        }
    }

    /** For as long as archiving moves, since there may be a backlog. */
    private void awaitWal(PgBackRest stanza, Catalog.Entry backup) throws IOException, InterruptedException {
        if (!Segments.isSegment(backup.firstWal())) {
            throw PluginException.refusal(
                    "Backup %s was taken offline, and names no WAL. Remove --no-online from the Archive."
                            .formatted(backup.label()));
        }
        Instant since = Instant.now();
        Path waiting = layout.wal().resolve("archive_status").resolve(backup.lastWal() + ".ready");
        while (Files.exists(waiting)
                && Instant.now().minus(STALL).isBefore(Collections.max(List.of(since, archiver.lastSuccess())))) {
            archiver.awaitPush(Duration.ofSeconds(1));
        }
        // PostgreSQL's mark is not proof: the host can report a file as archived without calling us.
        SortedSet<String> missing = Segments.from(backup.firstWal(), segmentSize())
                .takeWhile(name -> name.compareTo(backup.lastWal()) <= 0)
                .collect(Collectors.toCollection(TreeSet::new));
        for (String prefix :
                missing.stream().map(name -> name.substring(0, 16)).distinct().toList()) {
            stanza.run("repo-ls", stanza.commands().listWal(backup.repository(), backup.archiveId(), prefix))
                    .orThrow()
                    .lines()
                    .forEach(stored -> missing.remove(stored.split("-", 2)[0]));
        }
        if (!missing.isEmpty()) {
            if (!Files.exists(waiting)) {
                // Its WAL will never come, and a recovery would choose it. pgBackRest keeps a stanza's only full
                // backup.
                stanza.run("expire", stanza.commands().discard(backup));
            }
            throw PluginException.refusal(
                    "Backup %s cannot be restored: it needs WAL file %s, which has not reached the %s. Mend archiving, and set isWALArchiver: true on the plugin. %s"
                            .formatted(backup.label(), missing.first(), stanza, archiver.lastFailure())
                            .strip());
        }
    }

    private long segmentSize() throws IOException {
        try (Stream<Path> files = Files.list(layout.wal())) {
            return files.filter(file -> Segments.isSegment(String.valueOf(file.getFileName())))
                    .mapToLong(file -> file.toFile().length())
                    .filter(size -> size > 0)
                    .findAny()
                    .orElse(Segments.USUAL_SIZE);
        }
    }
}
