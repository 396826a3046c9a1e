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
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Archives WAL files for PostgreSQL's archive_command. A file is acknowledged only after pgBackRest has stored that
 * very file in every repository.
 */
final class WalArchiver {
    /** A segment that was acknowledged to PostgreSQL, and the stanza that holds it. */
    private record Acknowledged(String stanza, RecoveryWindow.Archived segment) {}

    private final StanzaResolver stanzas;
    private final EmptyArchiveCheck emptyArchiveCheck;
    private final StanzaUpgrade stanzaUpgrade;
    /** The lock is fair, so that a backlog of pushes does not keep a backup from starting. */
    private final ReentrantLock turn = new ReentrantLock(true);

    private final WalPushes walPushes = new WalPushes();
    private volatile Instant lastSuccess = Instant.EPOCH;
    private volatile String lastFailure = "";
    private volatile @Nullable Acknowledged newest;
    private final Semaphore successes = new Semaphore(0);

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
        successes.drainPermits();
        return successes.tryAcquire(atMost.toMillis(), TimeUnit.MILLISECONDS);
    }

    /**
     * Prepares for a backup as for a push: refuses a new Cluster in another Cluster's stanza, and follows a major
     * upgrade. It takes turns with the pushes, since a push does the same.
     */
    void requireOwnStanza(PostgresCluster cluster, PgBackRest stanza) throws IOException, InterruptedException {
        turn.lockInterruptibly();
        try {
            prepare(stanza, emptyArchiveCheck.isDue(cluster));
        } finally {
            turn.unlock();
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
        turn.lockInterruptibly();
        try {
            PgBackRest stanza =
                    stanzas.require(cluster, PostgresCluster.Role.ARCHIVE).fitFor(ArchiveCheck.Work.ARCHIVING);
            prepare(stanza, checkEmptyArchive);
            WalPushes.Push push = WalPushes.Push.of(stanza, file);
            pushCreatingStanza(stanza, push);
            lastSuccess = Instant.now();
            rememberIfSegment(push);
            lastFailure = "";
            successes.release();
            emptyArchiveCheck.walWasStored();
            stanzaUpgrade.recordArchiving(stanza);
        } catch (PluginException failure) {
            lastFailure = Text.describe(failure);
            walPushes.forget();
            throw failure;
        } catch (IOException | InterruptedException | RuntimeException failure) {
            walPushes.forget();
            throw failure;
        } finally {
            turn.unlock();
        }
    }

    private void rememberIfSegment(WalPushes.Push pushed) {
        String name = String.valueOf(pushed.file().getFileName());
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

    private void pushCreatingStanza(PgBackRest stanza, WalPushes.Push push) throws IOException, InterruptedException {
        Exit exit = walPushes.push(stanza, push);
        // The stanza is looked for only after a failure, so that a healthy push takes one process.
        if (!exit.succeeded()
                && exit.log().contains("archive.info")
                && stanza.configuration().stanzaCreation() == ArchiveConfiguration.StanzaCreation.OnFirstArchive) {
            walPushes.forget();
            stanza.createStanzaIfMissing();
            exit = walPushes.push(stanza, push);
        }
        exit.orThrow();
    }
}
