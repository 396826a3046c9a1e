package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.Segments;
import dev.rekindle.kube.model.Text;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** Pushes WAL. A file is acknowledged only after pgBackRest has stored that very file in every repository. */
final class Archiver {
    /** In memory alone: after a restart the file is pushed again, which is harmless. */
    private record Pushed(String stanza, String name, FileTime modified) {}

    private final Stanzas stanzas;
    private final Layout layout;
    private final ReentrantLock oneBatch = new ReentrantLock();
    private final Set<Pushed> ahead = new HashSet<>();
    private volatile Instant lastSuccess = Instant.EPOCH;
    private volatile String lastFailure = "";
    private final Semaphore pushes = new Semaphore(0);

    Archiver(Stanzas stanzas, Layout layout) {
        this.stanzas = stanzas;
        this.layout = layout;
    }

    Instant lastSuccess() {
        return lastSuccess;
    }

    /** Empty unless the last push failed. */
    String lastFailure() {
        return lastFailure;
    }

    /** Whether a push succeeded within the time. */
    boolean awaitPush(Duration atMost) throws InterruptedException {
        pushes.drainPermits();
        return pushes.tryAcquire(atMost.toMillis(), TimeUnit.MILLISECONDS);
    }

    void archive(PostgresCluster cluster, Path file) throws IOException, InterruptedException {
        if (!file.isAbsolute() || !Segments.isWalFile(String.valueOf(file.getFileName()))) {
            throw new PluginException(
                    PluginException.Code.INVALID_ARGUMENT,
                    "source_file_name must be the absolute path of a WAL file, but is "
                            + Text.shorten(file.toString(), 200));
        }
        oneBatch.lockInterruptibly();
        try {
            PgBackRest stanza = stanzas.require(cluster, PostgresCluster.Role.ARCHIVE);
            if (!ahead.remove(describe(stanza, file))) {
                pushOrCreate(stanza, file);
            }
            lastSuccess = Instant.now();
            lastFailure = "";
            pushes.release();
            Files.deleteIfExists(layout.dataDirectory().resolve(".check-empty-wal-archive"));
        } catch (PluginException failure) {
            lastFailure = Text.describe(failure);
            throw failure;
        } finally {
            oneBatch.unlock();
        }
    }

    private void pushOrCreate(PgBackRest stanza, Path file) throws IOException, InterruptedException {
        Exit exit = pushBatch(stanza, file);
        // Asked only after a failure, so that a healthy push is one process.
        if (!exit.succeeded()
                && exit.log().contains("archive.info")
                && stanza.configuration().stanzaCreation() == ArchiveConfiguration.StanzaCreation.OnFirstArchive) {
            stanza.completeStanza();
            exit = pushBatch(stanza, file);
        }
        exit.orThrow();
    }

    private Exit pushBatch(PgBackRest stanza, Path wanted) throws IOException, InterruptedException {
        List<Path> batch = new ArrayList<>(List.of(wanted));
        batch.addAll(waiting(wanted, stanza.configuration().parallelism() - 1));
        List<Exit> exits = stanza.runAll(
                "archive-push",
                batch.stream()
                        .map(file -> stanza.commands().push(file.toString()))
                        .toList());
        ahead.clear();
        for (int index = 1; index < batch.size(); index++) {
            if (exits.get(index).succeeded()) {
                ahead.add(describe(stanza, batch.get(index)));
            }
        }
        return exits.get(0);
    }

    /** The oldest other files that PostgreSQL has marked ready. */
    private static List<Path> waiting(Path wanted, int count) throws IOException {
        if (count == 0) {
            return List.of();
        }
        // Only so many are kept at a time: after an outage there can be more names than the heap holds.
        TreeSet<Path> oldest = new TreeSet<>();
        try (DirectoryStream<Path> marks =
                Files.newDirectoryStream(wanted.resolveSibling("archive_status"), "*.ready")) {
            for (Path mark : marks) {
                Path file =
                        wanted.resolveSibling(String.valueOf(mark.getFileName()).replace(".ready", ""));
                if (!file.equals(wanted) && oldest.add(file) && oldest.size() > count) {
                    oldest.pollLast();
                }
            }
        } catch (NoSuchFileException elsewhere) {
            return List.of();
        }
        return List.copyOf(oldest);
    }

    private static Pushed describe(PgBackRest stanza, Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw PluginException.refusal(
                    "The WAL file %s does not exist in the sidecar. Check that it mounts the same volumes as PostgreSQL."
                            .formatted(file));
        }
        return new Pushed(stanza.commands().identity(), file.toString(), Files.getLastModifiedTime(file));
    }
}
