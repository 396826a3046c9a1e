package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.ArchiveCheck;
import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.Segments;
import dev.rekindle.cnpg.plan.internal.RecoveryWindow;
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
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Archives WAL files for PostgreSQL's archive_command. A file is acknowledged only after pgBackRest has stored that
 * very file in every repository.
 */
final class WalArchiver {
    /**
     * A file that was pushed before PostgreSQL asked for it. It is remembered only in memory: after a restart the file
     * is pushed again, which is harmless.
     */
    private record PushedFile(String stanza, String name, FileTime modified) {}

    /** A segment that was acknowledged to PostgreSQL, and the stanza that holds it. */
    private record Acknowledged(String stanza, RecoveryWindow.Archived segment) {}

    private final StanzaResolver stanzas;
    private final EmptyArchiveCheck emptyArchiveCheck;
    private final StanzaUpgrade stanzaUpgrade;
    /** The lock is fair, so that a backlog of pushes does not keep a backup from starting. */
    private final ReentrantLock batchLock = new ReentrantLock(true);

    private final Set<PushedFile> pushedAhead = new HashSet<>();
    private volatile Instant lastSuccess = Instant.EPOCH;
    private volatile String lastFailure = "";
    private volatile @Nullable Acknowledged newest;
    private final Semaphore pushes = new Semaphore(0);

    WalArchiver(StanzaResolver stanzas, Layout layout) {
        this.stanzas = stanzas;
        this.emptyArchiveCheck = new EmptyArchiveCheck(layout);
        this.stanzaUpgrade = new StanzaUpgrade(layout);
    }

    Instant lastSuccess() {
        return lastSuccess;
    }

    /** The error of the last push, or an empty string if that push succeeded. */
    String lastFailure() {
        return lastFailure;
    }

    /** The last segment that this process has acknowledged, if it went to this stanza. */
    Optional<RecoveryWindow.Archived> newestSegmentIn(PgBackRest stanza) {
        return Optional.ofNullable(newest)
                .filter(last -> last.stanza().equals(stanza.commands().identity()))
                .map(Acknowledged::segment);
    }

    /** Waits for the next successful push, and returns false if none comes in time. */
    boolean awaitPush(Duration atMost) throws InterruptedException {
        pushes.drainPermits();
        return pushes.tryAcquire(atMost.toMillis(), TimeUnit.MILLISECONDS);
    }

    /**
     * Prepares for a backup as for a push: refuses a new Cluster in another Cluster's stanza, and follows a major
     * upgrade. It takes turns with the pushes, since a push does the same.
     */
    void requireOwnStanza(PostgresCluster cluster, PgBackRest stanza) throws IOException, InterruptedException {
        batchLock.lockInterruptibly();
        try {
            prepare(stanza, emptyArchiveCheck.isDue(cluster));
        } finally {
            batchLock.unlock();
        }
    }

    /** Archives the file, for a host that does not say whether the stanza must be empty. */
    void archive(PostgresCluster cluster, Path file) throws IOException, InterruptedException {
        archive(cluster, file, emptyArchiveCheck.isDue(cluster));
    }

    void archive(PostgresCluster cluster, Path file, boolean checkEmptyArchive)
            throws IOException, InterruptedException {
        if (!file.isAbsolute() || !Segments.isWalFile(String.valueOf(file.getFileName()))) {
            throw new PluginException(
                    PluginException.Code.INVALID_ARGUMENT,
                    "source_file_name must be the absolute path of a WAL file, but is "
                            + Text.shorten(file.toString(), 200));
        }
        batchLock.lockInterruptibly();
        try {
            PgBackRest stanza =
                    stanzas.require(cluster, PostgresCluster.Role.ARCHIVE).fitFor(ArchiveCheck.Work.ARCHIVING);
            prepare(stanza, checkEmptyArchive);
            PushedFile pushed = identify(stanza, file);
            if (!pushedAhead.remove(pushed)) {
                pushCreatingStanza(stanza, file);
            }
            lastSuccess = Instant.now();
            rememberIfSegment(pushed, String.valueOf(file.getFileName()));
            lastFailure = "";
            pushes.release();
            emptyArchiveCheck.walWasStored();
            stanzaUpgrade.recordArchiving(stanza);
        } catch (PluginException failure) {
            lastFailure = Text.describe(failure);
            throw failure;
        } finally {
            batchLock.unlock();
        }
    }

    private void rememberIfSegment(PushedFile pushed, String name) {
        if (Segments.isSegment(name)) {
            newest = new Acknowledged(
                    pushed.stanza(),
                    new RecoveryWindow.Archived(name, pushed.modified().toInstant()));
        }
    }

    private void prepare(PgBackRest stanza, boolean checkEmptyArchive) throws IOException, InterruptedException {
        if (checkEmptyArchive) {
            emptyArchiveCheck.requireNoForeignWal(stanza);
        }
        stanzaUpgrade.runIfDue(stanza);
    }

    private void pushCreatingStanza(PgBackRest stanza, Path file) throws IOException, InterruptedException {
        Exit exit = pushBatch(stanza, file);
        // The stanza is looked for only after a failure, so that a healthy push takes one process.
        if (!exit.succeeded()
                && exit.log().contains("archive.info")
                && stanza.configuration().stanzaCreation() == ArchiveConfiguration.StanzaCreation.OnFirstArchive) {
            stanza.createStanzaIfMissing();
            exit = pushBatch(stanza, file);
        }
        exit.orThrow();
    }

    /** Pushes the requested file and, in parallel, some that wait behind it. Returns the requested file's result. */
    private Exit pushBatch(PgBackRest stanza, Path requested) throws IOException, InterruptedException {
        List<Path> batch = new ArrayList<>(List.of(requested));
        batch.addAll(oldestReadyFiles(requested, stanza.configuration().parallelism() - 1));
        List<Exit> exits = stanza.runAll(
                "archive-push",
                batch.stream()
                        .map(file -> stanza.commands().push(file.toString()))
                        .toList());
        pushedAhead.clear();
        for (int index = 1; index < batch.size(); index++) {
            if (exits.get(index).succeeded()) {
                pushedAhead.add(identify(stanza, batch.get(index)));
            }
        }
        return exits.get(0);
    }

    /** Lists the oldest WAL files that PostgreSQL has marked ready, apart from the requested file. */
    private static List<Path> oldestReadyFiles(Path requested, int count) throws IOException {
        if (count == 0) {
            return List.of();
        }
        // The set never grows beyond the count: after an outage there can be more names than fit the heap.
        TreeSet<Path> oldest = new TreeSet<>();
        try (DirectoryStream<Path> markers =
                Files.newDirectoryStream(requested.resolveSibling("archive_status"), "*.ready")) {
            for (Path marker : markers) {
                Path file = requested.resolveSibling(
                        String.valueOf(marker.getFileName()).replace(".ready", ""));
                if (!file.equals(requested) && oldest.add(file) && oldest.size() > count) {
                    oldest.pollLast();
                }
            }
        } catch (NoSuchFileException notInPgWal) {
            return List.of();
        }
        return List.copyOf(oldest);
    }

    private static PushedFile identify(PgBackRest stanza, Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw PluginException.refusal(
                    "The WAL file %s does not exist in the sidecar. Check that it mounts the same volumes as PostgreSQL."
                            .formatted(file));
        }
        return new PushedFile(stanza.commands().identity(), file.toString(), Files.getLastModifiedTime(file));
    }
}
