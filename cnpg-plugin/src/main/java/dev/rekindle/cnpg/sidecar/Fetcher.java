package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.Segments;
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

/** Fetches WAL for replay, and some of what follows it. */
final class Fetcher {

    /** One call of the host. A rewind takes single files from anywhere in the archive. */
    record Wanted(PostgresCluster cluster, String name, Path destination, boolean rewinding) {}

    private final Stanzas stanzas;
    private final Layout layout;
    private final ReentrantLock oneBatch = new ReentrantLock();
    /** The prefetched files that are whole, and the stanza that they came from. */
    private final Set<String> prefetched = new HashSet<>();

    private String prefetchedFrom = "";
    private long segmentSize = Segments.USUAL_SIZE;
    private boolean reachedEnd;

    Fetcher(Stanzas stanzas, Layout layout) {
        this.stanzas = stanzas;
        this.layout = layout;
    }

    void restore(Wanted wanted) throws IOException, InterruptedException {
        if (!Segments.isWalFile(wanted.name()) || !wanted.destination().isAbsolute()) {
            throw new PluginException(
                    PluginException.Code.INVALID_ARGUMENT,
                    "source_wal_name must name a WAL file, and destination_file_name must be absolute.");
        }
        PostgresCluster cluster = wanted.cluster();
        Optional<PostgresCluster.Use> use = cluster.use(cluster.replayedBy(layout.pod()));
        Path absence = layout.absences().resolve(wanted.name());
        Files.deleteIfExists(absence);
        if (use.isEmpty() || !fetch(wanted, use.orElseThrow())) {
            if (cluster.bootstrapping()) {
                if (use.isPresent() && Segments.isSegment(wanted.name())) {
                    requireEnd(stanzas.open(cluster, use.orElseThrow()), wanted);
                }
                Files.createDirectories(layout.absences());
                Files.createFile(absence);
            }
            throw new PluginException(
                    PluginException.Code.NOT_FOUND,
                    wanted.name() + " is not in any archive that this instance replays from.");
        }
    }

    /** A hole is no end: promoting there would drop all that follows it in silence. */
    private static void requireEnd(PgBackRest stanza, Wanted wanted) throws IOException, InterruptedException {
        Optional<String> later = stanza.wholeCatalog()
                .laterThan(wanted.name(), wanted.cluster().target().timeline());
        if (later.isPresent()) {
            throw PluginException.refusal(
                    "The %s lacks it, but goes on to %s. Put the file back, or create the Cluster again from a later backup or with a targetLSN before the gap."
                            .formatted(stanza, later.orElseThrow()));
        }
    }

    private boolean fetch(Wanted wanted, PostgresCluster.Use use) throws IOException, InterruptedException {
        oneBatch.lockInterruptibly();
        try {
            PgBackRest stanza = stanzas.open(wanted.cluster(), use);
            if (!wanted.rewinding()
                    && prefetchedFrom.equals(stanza.commands().identity())
                    && prefetched.remove(wanted.name())
                    && Files.exists(spool().resolve(wanted.name()))) {
                deliver(
                        Files.move(
                                spool().resolve(wanted.name()),
                                unfinished(wanted),
                                StandardCopyOption.REPLACE_EXISTING),
                        wanted);
                return true;
            }
            if (Segments.isSegment(wanted.name()) && reachedEnd) {
                reachedEnd = false;
                if (mayStream(wanted)) {
                    throw new PluginException(
                            PluginException.Code.OUT_OF_RANGE,
                            "The archive ended at the last look. Streaming can take over.");
                }
            }
            // A demoted primary's last segment may have been archived only in part.
            return download(stanza, wanted, wanted.name())
                    || (wanted.cluster().promotingByToken()
                            && Segments.isSegment(wanted.name())
                            && download(stanza, wanted, wanted.name() + ".partial"));
        } finally {
            oneBatch.unlock();
        }
    }

    private boolean download(PgBackRest stanza, Wanted wanted, String name) throws IOException, InterruptedException {
        List<String> following = Segments.isSegment(name) && !wanted.rewinding()
                ? Segments.from(name, segmentSize)
                        .limit(stanza.configuration().parallelism())
                        .skip(1)
                        .toList()
                : List.of();
        if (!following.isEmpty()) {
            prefetched.clear();
            prefetchedFrom = stanza.commands().identity();
            Folders.empty(Files.createDirectories(spool()));
        }
        List<List<String>> lines = new ArrayList<>(
                List.of(stanza.commands().fetch(name, unfinished(wanted).toString())));
        following.forEach(next ->
                lines.add(stanza.commands().fetch(next, spool().resolve(next).toString())));
        try {
            List<Exit> exits = stanza.runAll("archive-get", lines);
            IntStream.range(0, following.size())
                    .filter(index -> exits.get(index + 1).succeeded())
                    .forEach(index -> prefetched.add(following.get(index)));
            if (exits.get(0).definitelyAbsent()) {
                return false;
            }
            exits.get(0).orThrow();
            reachedEnd |= mayStream(wanted) && exits.stream().anyMatch(Exit::definitelyAbsent);
            deliver(unfinished(wanted), wanted);
            return true;
        } finally {
            Files.deleteIfExists(unfinished(wanted));
        }
    }

    /** PostgreSQL sees the file whole or not at all. */
    private void deliver(Path file, Wanted wanted) throws IOException {
        if (Segments.isSegment(wanted.name()) && Long.bitCount(Files.size(file)) == 1) {
            segmentSize = Files.size(file);
        }
        Files.move(file, wanted.destination(), StandardCopyOption.ATOMIC_MOVE);
    }

    private boolean mayStream(Wanted wanted) {
        return !wanted.rewinding()
                && !wanted.cluster().promotingByToken()
                && wanted.cluster().canStream(layout.pod());
    }

    private static Path unfinished(Wanted wanted) {
        return Path.of(wanted.destination() + ".fetching");
    }

    private Path spool() {
        return layout.spool().resolve("prefetched");
    }
}
