package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.ArchiveCheck;
import dev.rekindle.cnpg.plan.BackupChoice;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.RecoverySettings;
import dev.rekindle.cnpg.plan.internal.TimelineHistory;
import dev.rekindle.cnpg.rpc.Notices;
import dev.rekindle.kube.model.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** Restores the base backup of a recovery. PostgreSQL then replays WAL on top of it, through {@link WalRestorer}. */
final class BackupRestorer {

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
            requireNoBackupObject(cluster);
            PgBackRest source =
                    stanzas.require(cluster, PostgresCluster.Role.RECOVERY).fitFor(ArchiveCheck.Work.RESTORE);
            if (checkEmptyArchive.orElse(!EmptyArchiveCheck.isSkipped(cluster))
                    && cluster.use(PostgresCluster.Role.ARCHIVE).isPresent()) {
                EmptyArchiveCheck.requireEmpty(stanzas.require(cluster, PostgresCluster.Role.ARCHIVE));
            }
            Catalog.Entry backup = chooseBackup(source, cluster);
            requireSameMajorVersion(cluster, backup);
            restoreFiles(source, cluster, withTablespaces(source, backup));
            return settings + RecoverySettings.forTarget(cluster.target(), backup.version());
        } catch (PluginException | IOException failure) {
            notices.warning(cluster, "RestoreFailed", Text.describe(failure));
            throw failure;
        } finally {
            restoreLock.unlock();
        }
    }

    /**
     * CloudNativePG calls the plugin whenever the source names it, and would leave the Backup object unused without a
     * word.
     */
    private static void requireNoBackupObject(PostgresCluster cluster) {
        String named = cluster.text("/spec/bootstrap/recovery/backup/name");
        if (!named.isEmpty()) {
            throw PluginException.refusal(
                    "bootstrap.recovery.backup names Backup %s beside recovery.source, and the plugin does not read Backup objects. Create the Cluster again without it, and put that Backup's status.backupId into recoveryTarget.backupID."
                            .formatted(named));
        }
    }

    private Catalog.Entry chooseBackup(PgBackRest source, PostgresCluster cluster)
            throws IOException, InterruptedException {
        Catalog catalog = source.catalog();
        boolean allAnswered = catalog.outages().isEmpty();
        // When no backup fits, a repository that did not answer may hold one that does. So the outage is reported.
        if (catalog.backups().isEmpty()) {
            throw allAnswered ? noBackupIn(source) : source.unreadable(catalog);
        }
        try {
            Catalog.Entry backup = chooseOnTargetTimeline(catalog.backups(), new ArchivedWal(source, catalog), cluster);
            requireLatestData(catalog, backup, cluster.target());
            return backup;
        } catch (PluginException noneFits) {
            throw allAnswered ? noneFits : source.unreadable(catalog);
        }
    }

    /**
     * Chooses among the backups from which a replay can reach the target timeline, and warns if that passes over a
     * newer backup.
     */
    private Catalog.Entry chooseOnTargetTimeline(List<Catalog.Entry> backups, ArchivedWal wal, PostgresCluster cluster)
            throws IOException, InterruptedException {
        PostgresCluster.Target target = cluster.target();
        Catalog.Entry newest = BackupChoice.of(backups, target);
        List<Catalog.Entry> usable = new ArrayList<>();
        for (Catalog.Entry backup : backups) {
            if (wal.leadsToTarget(backup, target.timeline())) {
                usable.add(backup);
            }
        }
        if (usable.contains(newest)) {
            return newest;
        }
        String abandoned =
                "No replay from backup %s (timeline %d) leads to timeline %s. To choose the timeline yourself, set recoveryTarget.targetTLI to its number, such as \"%2$d\" for that backup's own."
                        .formatted(
                                newest.label(),
                                TimelineHistory.timelineOf(newest.firstWal()),
                                target.timeline().isEmpty() ? "latest" : target.timeline());
        try {
            Catalog.Entry older = BackupChoice.of(usable, target);
            notices.warning(cluster, "BackupsSkipped", "An older backup is used. " + abandoned);
            return older;
        } catch (PluginException noneFits) {
            throw PluginException.refusal(
                    abandoned + " No other backup can reach the recovery target (%s).".formatted(target.describe()));
        }
    }

    /** No replay crosses a major upgrade, so a recovery to the latest data would end there and look complete. */
    private static void requireLatestData(Catalog catalog, Catalog.Entry backup, PostgresCluster.Target target) {
        boolean wantsLatest =
                Stream.of(target.backupId(), target.time(), target.lsn()).allMatch(String::isEmpty);
        if (wantsLatest && catalog.wasSucceeded(backup.repository(), backup.archiveId())) {
            throw PluginException.refusal(
                    "The recovery asks for the latest data, but the newest backup, %s, is of PostgreSQL %s and from before a major upgrade. What was written after the upgrade cannot be recovered from it. To accept that, use an image of version %2$s and set recoveryTarget.backupID: %1$s."
                            .formatted(backup.label(), backup.version()));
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

    /**
     * Reads the backup again by its label, since only then does pgBackRest list its tablespaces. Their paths are those
     * that the restore will write to.
     */
    private static Catalog.Entry withTablespaces(PgBackRest source, Catalog.Entry backup)
            throws IOException, InterruptedException {
        Catalog detailed =
                Catalog.parse(source.run("info", source.commands().info(backup)).orThrow());
        return detailed.remapped(source.configuration().restoreOrDefault().additionalCommandArgs()).backups().stream()
                .filter(entry -> entry.label().equals(backup.label()))
                .findFirst()
                .orElseThrow(() ->
                        detailed.outages().isEmpty() ? filesAreGone(source, backup) : source.unreadable(detailed));
    }

    /** pgBackRest lists backups from one index, and looks for a backup's own manifest only when asked by label. */
    private static PluginException filesAreGone(PgBackRest source, Catalog.Entry backup) {
        return PluginException.refusal(
                "The %s lists backup %s, but repository %d no longer has that backup's manifest, so its files were deleted. Create the Cluster again with another backup in recoveryTarget.backupID."
                        .formatted(source, backup.label(), backup.repository()));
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
            directories.finish(target);
            whole = true;
        } finally {
            if (!whole) {
                directories.cleanUp();
            }
        }
    }
}
