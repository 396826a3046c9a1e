package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.Commands;
import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.Segments;
import dev.rekindle.cnpg.plan.internal.TimelineHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

/**
 * Restores WAL files for PostgreSQL's restore_command, and prefetches the segments that follow.
 *
 * <p>What a prefetch did not find never decides a later answer. Up to 1.30, CloudNativePG does not say when the caller
 * is pg_rewind, which aborts at any error. A standby turns to streaming at the first file that is really absent.
 */
final class WalRestorer {
    /**
     * One call from CloudNativePG.
     *
     * @param rewinding whether the caller is pg_rewind, which takes single files from anywhere in the archive
     */
    record Request(PostgresCluster cluster, String name, Path destination, boolean rewinding) {
        boolean isSegment() {
            return Segments.isSegment(name);
        }

        /** Where the file is written until it is whole. */
        Path temporaryFile() {
            return Path.of(destination + ".fetching");
        }
    }

    private final StanzaResolver stanzas;
    private final Layout layout;
    private final ReentrantLock batchLock = new ReentrantLock();
    /** The names of the segments that were prefetched whole. */
    private final Set<String> prefetched = new HashSet<>();

    /** The {@link Commands#identity} of the stanza that the prefetched segments came from. */
    private String prefetchedFrom = "";

    private long segmentSize = Segments.USUAL_SIZE;

    WalRestorer(StanzaResolver stanzas, Layout layout) {
        this.stanzas = stanzas;
        this.layout = layout;
    }

    /** Puts the file at its destination, or fails with NOT_FOUND if the archive definitely lacks it. */
    void restore(Request request) throws IOException, InterruptedException {
        requireValid(request);
        PostgresCluster cluster = request.cluster();
        Optional<PostgresCluster.Use> source = cluster.use(cluster.replayedBy(layout.pod()));
        Files.deleteIfExists(absenceMarker(request));
        if (source.isPresent() && fetch(request, source.orElseThrow())) {
            return;
        }
        if (cluster.bootstrapping()) {
            if (source.isPresent() && request.isSegment()) {
                requireNoHole(stanzas.resolve(cluster, source.orElseThrow()), request);
            }
            Files.createDirectories(layout.absenceMarkers());
            Files.createFile(absenceMarker(request));
        }
        throw new PluginException(
                PluginException.Code.NOT_FOUND,
                request.name() + " is not in any archive that this instance replays from.");
    }

    private static void requireValid(Request request) {
        if (!Segments.isWalFile(request.name()) || !request.destination().isAbsolute()) {
            throw new PluginException(
                    PluginException.Code.INVALID_ARGUMENT,
                    "source_wal_name must name a WAL file, and destination_file_name must be absolute.");
        }
    }

    /**
     * Refuses to report a missing segment as the end of the archive if later segments exist. PostgreSQL would promote
     * at the hole, and silently lose everything after it.
     */
    private void requireNoHole(PgBackRest stanza, Request request) throws IOException, InterruptedException {
        Optional<String> later =
                laterSegment(stanza, request.name(), request.cluster().target().timeline());
        if (later.isPresent()) {
            throw PluginException.refusal(
                    "The %s lacks this WAL file, but goes on to %s. Put the file back, or create the Cluster again from a later backup or with a targetLSN before the gap."
                            .formatted(stanza, later.orElseThrow()));
        }
    }

    /**
     * Finds a segment that the replay would reach after the missing one. PostgreSQL asks only for segments on its way
     * to the target timeline, so that timeline's newest segment decides.
     */
    private Optional<String> laterSegment(PgBackRest stanza, String missing, String targetTli)
            throws IOException, InterruptedException {
        Catalog whole = stanza.catalogOfAllRepositories();
        Catalog catalog = Database.in(layout.dataDirectory())
                .map(replayed -> whole.withWalOf(replayed.systemId()))
                .orElse(whole);
        if (targetTli.isEmpty() || targetTli.equals("latest")) {
            return catalog.laterThan(missing, targetTli);
        }
        long timeline = TimelineHistory.numbered(targetTli).orElse(TimelineHistory.timelineOf(missing));
        Optional<String> newest = new ArchivedWal(stanza, catalog).newestSegmentOn(timeline);
        // A target timeline that has no segment yet is reached through the later segments of its ancestor.
        return newest.isEmpty()
                ? catalog.laterThan(missing, targetTli)
                : newest.filter(segment -> segment.substring(8).compareTo(missing.substring(8)) > 0);
    }

    /** Delivers the file, or returns false if no repository has it. */
    private boolean fetch(Request request, PostgresCluster.Use source) throws IOException, InterruptedException {
        batchLock.lockInterruptibly();
        try {
            PgBackRest stanza = stanzas.resolve(request.cluster(), source);
            if (deliverPrefetched(stanza, request)) {
                return true;
            }

            return download(stanza, request, request.name()) || downloadPartial(stanza, request);
        } finally {
            batchLock.unlock();
        }
    }

    private boolean deliverPrefetched(PgBackRest stanza, Request request) throws IOException {
        Path file = prefetchDirectory().resolve(request.name());
        boolean usable = !request.rewinding()
                && prefetchedFrom.equals(stanza.commands().identity())
                && prefetched.remove(request.name())
                && Files.exists(file);
        if (usable) {
            Files.move(file, request.temporaryFile(), StandardCopyOption.REPLACE_EXISTING);
            deliver(request);
        }
        return usable;
    }

    /** In a switchover between Clusters, the demoted primary's last segment may be archived only as a partial file. */
    private boolean downloadPartial(PgBackRest stanza, Request request) throws IOException, InterruptedException {
        return request.cluster().promotingByToken()
                && request.isSegment()
                && download(stanza, request, request.name() + ".partial");
    }

    private boolean download(PgBackRest stanza, Request request, String storedName)
            throws IOException, InterruptedException {
        List<String> following = segmentsToPrefetch(stanza, request, storedName);
        if (!following.isEmpty()) {
            resetPrefetch(stanza);
        }
        try {
            List<Exit> exits =
                    stanza.runAll("archive-get", commandLines(stanza.commands(), request, storedName, following));
            IntStream.range(0, following.size())
                    .filter(index -> exits.get(index + 1).succeeded())
                    .forEach(index -> prefetched.add(following.get(index)));
            if (exits.get(0).definitelyAbsent()) {
                return false;
            }
            exits.get(0).orThrow();

            deliver(request);
            return true;
        } finally {
            Files.deleteIfExists(request.temporaryFile());
        }
    }

    private List<String> segmentsToPrefetch(PgBackRest stanza, Request request, String storedName) {
        if (!Segments.isSegment(storedName) || request.rewinding()) {
            return List.of();
        }
        return Segments.from(storedName, segmentSize)
                .limit(stanza.configuration().parallelism())
                .skip(1)
                .toList();
    }

    private void resetPrefetch(PgBackRest stanza) throws IOException {
        prefetched.clear();
        prefetchedFrom = stanza.commands().identity();
        Directories.deleteContents(Files.createDirectories(prefetchDirectory()));
    }

    /** The command line for the requested file, and then one for each segment to prefetch. */
    private List<List<String>> commandLines(
            Commands commands, Request request, String storedName, List<String> following) {
        List<List<String>> lines = new ArrayList<>();
        lines.add(commands.fetch(storedName, request.temporaryFile().toString()));
        following.forEach(next ->
                lines.add(commands.fetch(next, prefetchDirectory().resolve(next).toString())));
        return lines;
    }

    /** Renames the temporary file into place, so that PostgreSQL sees the file whole or not at all. */
    private void deliver(Request request) throws IOException {
        Path file = request.temporaryFile();
        // A segment's size is a power of two, and decides which names follow it.
        if (request.isSegment() && Long.bitCount(Files.size(file)) == 1) {
            segmentSize = Files.size(file);
        }
        Files.move(file, request.destination(), StandardCopyOption.ATOMIC_MOVE);
    }

    private Path absenceMarker(Request request) {
        return layout.absenceMarkers().resolve(request.name());
    }

    private Path prefetchDirectory() {
        return layout.spool().resolve("prefetched");
    }
}
