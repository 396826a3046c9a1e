package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.BackupChoice;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.RecoverySettings;
import dev.rekindle.cnpg.rpc.Notices;
import dev.rekindle.kube.model.Text;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;

/** Restores the base backup of a recovery. PostgreSQL then replays WAL on top of it, through {@link WalRestorer}. */
final class BackupRestorer {
    private static final String SKIP_CHECK = "cnpg.io/skipEmptyWalArchiveCheck";

    private final StanzaResolver stanzas;
    private final Layout layout;
    private final Notices notices;
    private final ReentrantLock restoreLock = new ReentrantLock();

    BackupRestorer(StanzaResolver stanzas, Layout layout, Notices notices) {
        this.stanzas = stanzas;
        this.layout = layout;
        this.notices = notices;
    }

    /**
     * Restores the backup, and returns PostgreSQL's settings for the replay.
     *
     * @param checkEmptyArchive whether the stanza that the Cluster will archive into must be empty. Older versions
     *     of CloudNativePG do not say, and then the Cluster's annotation decides.
     */
    String restore(PostgresCluster cluster, Optional<Boolean> checkEmptyArchive)
            throws IOException, InterruptedException {
        restoreLock.lockInterruptibly();
        try {
            String settings = RecoverySettings.forReplay(layout.absenceMarkers().toString());
            PgBackRest source = stanzas.require(cluster, PostgresCluster.Role.RECOVERY);
            if (checkEmptyArchive.orElse(!skipsEmptyArchiveCheck(cluster))) {
                requireEmptyArchive(cluster);
            }
            Catalog.Entry backup = chooseBackup(source, cluster.target());
            requireSameMajorVersion(cluster, backup);
            restoreFiles(source, cluster, withTablespaces(source, backup));
            return settings;
        } catch (PluginException | IOException failure) {
            notices.warning(cluster, "RestoreFailed", Text.describe(failure));
            throw failure;
        } finally {
            restoreLock.unlock();
        }
    }

    private static boolean skipsEmptyArchiveCheck(PostgresCluster cluster) {
        return cluster.tree()
                .at("/metadata/annotations")
                .path(SKIP_CHECK)
                .asString("")
                .equals("enabled");
    }

    /**
     * Refuses a Cluster that would archive into a used stanza. A restored database keeps its source's system
     * identifier, so pgBackRest itself would let it write into the source's stanza.
     */
    private void requireEmptyArchive(PostgresCluster cluster) throws IOException, InterruptedException {
        if (cluster.use(PostgresCluster.Role.ARCHIVE).isEmpty()) {
            return;
        }
        PgBackRest own = stanzas.require(cluster, PostgresCluster.Role.ARCHIVE);
        Catalog catalog = own.catalogOfAllRepositories();
        if (!catalog.walBounds().isEmpty() || !catalog.backups().isEmpty()) {
            throw PluginException.refusal(
                    "The Cluster would archive into the %s, which already holds WAL or backups. Give it a stanza of its own, or, if that stanza's writer is gone for good, set the annotation %s: enabled."
                            .formatted(own, SKIP_CHECK));
        }
    }

    private static Catalog.Entry chooseBackup(PgBackRest source, PostgresCluster.Target target)
            throws IOException, InterruptedException {
        Catalog catalog = source.catalog();
        boolean allAnswered = catalog.outages().isEmpty();
        // When no backup fits, a repository that did not answer may hold one that does. So the outage is reported.
        if (catalog.backups().isEmpty()) {
            throw allAnswered ? noBackupIn(source) : source.unreadable(catalog);
        }
        try {
            return BackupChoice.of(catalog.backups(), target);
        } catch (PluginException noneFits) {
            throw allAnswered ? noneFits : source.unreadable(catalog);
        }
    }

    private static PluginException noBackupIn(PgBackRest source) throws IOException, InterruptedException {
        String allStanzas =
                source.run("info", source.commands().infoOfAllStanzas()).orThrow();
        return PluginException.refusal(
                "The %s holds no backup. Without a stanza parameter on the external cluster, the stanza is the new Cluster's name. The Archive has these stanzas: %s."
                        .formatted(source, Text.list(Catalog.stanzaNames(allStanzas))));
    }

    private static void requireSameMajorVersion(PostgresCluster cluster, Catalog.Entry backup) {
        String major = cluster.majorVersion().orElse(backup.version());
        if (!major.equals(backup.version())) {
            throw PluginException.refusal(
                    "Backup %s is of PostgreSQL %s, but the Cluster runs %s. Give the Cluster an image of version %2$s."
                            .formatted(backup.label(), backup.version(), major));
        }
    }

    /** Reads the backup again by its label, since only then does pgBackRest list its tablespaces. */
    private static Catalog.Entry withTablespaces(PgBackRest source, Catalog.Entry backup)
            throws IOException, InterruptedException {
        Catalog detailed =
                Catalog.parse(source.run("info", source.commands().info(backup)).orThrow());
        return detailed.backups().stream()
                .filter(entry -> entry.label().equals(backup.label()))
                .findFirst()
                .orElseThrow(() -> source.unreadable(detailed));
    }

    /** Restores the backup whole, or leaves the directories empty. */
    private void restoreFiles(PgBackRest source, PostgresCluster cluster, Catalog.Entry backup)
            throws IOException, InterruptedException {
        RestoreDirectories directories = RestoreDirectories.prepare(layout, cluster, backup);
        PostgresCluster.Target target = cluster.target();
        notices.normal(
                cluster,
                "Restoring",
                "Restoring backup %s from the %s, towards: %s.".formatted(backup.label(), source, target.describe()));
        boolean whole = false;
        try {
            source.run("restore", source.commands().restore(backup, target.timeline()))
                    .orThrow();
            directories.finish();
            whole = true;
        } finally {
            if (!whole) {
                directories.cleanUp();
            }
        }
    }
}
