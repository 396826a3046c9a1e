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

/** The restore hook: lays down the backup from which PostgreSQL then replays. */
final class Recovery {
    private static final String SKIP_CHECK = "cnpg.io/skipEmptyWalArchiveCheck";

    private final Stanzas stanzas;
    private final Layout layout;
    private final Notices notices;
    private final ReentrantLock oneAtATime = new ReentrantLock();

    Recovery(Stanzas stanzas, Layout layout, Notices notices) {
        this.stanzas = stanzas;
        this.layout = layout;
        this.notices = notices;
    }

    /** Gives the settings for the replay. Older hosts do not say whether the Cluster's own archive must be empty. */
    String restore(PostgresCluster cluster, Optional<Boolean> checkEmpty) throws IOException, InterruptedException {
        oneAtATime.lockInterruptibly();
        try {
            String settings = RecoverySettings.forReplay(layout.absences().toString());
            PgBackRest source = stanzas.require(cluster, PostgresCluster.Role.RECOVERY);
            if (checkEmpty.orElse(!cluster.tree()
                    .at("/metadata/annotations")
                    .path(SKIP_CHECK)
                    .asString("")
                    .equals("enabled"))) {
                requireEmptyArchive(cluster);
            }
            Catalog.Entry backup = choose(source, cluster);
            Destination destination = Destination.prepare(layout, cluster, backup);
            notices.normal(
                    cluster,
                    "Restoring",
                    "Restoring backup %s from the %s, towards: %s."
                            .formatted(backup.label(), source, cluster.target().describe()));
            boolean whole = false;
            try {
                source.run(
                                "restore",
                                source.commands()
                                        .restore(backup, cluster.target().timeline()))
                        .orThrow();
                destination.finish();
                whole = true;
            } finally {
                if (!whole) {
                    destination.undo();
                }
            }
            return settings;
        } catch (PluginException | IOException failure) {
            notices.warning(cluster, "RestoreFailed", Text.describe(failure));
            throw failure;
        } finally {
            oneAtATime.unlock();
        }
    }

    /** A restored database has its source's identifier, so pgBackRest would let it write into the source's stanza. */
    private void requireEmptyArchive(PostgresCluster cluster) throws IOException, InterruptedException {
        if (cluster.use(PostgresCluster.Role.ARCHIVE).isEmpty()) {
            return;
        }
        PgBackRest own = stanzas.require(cluster, PostgresCluster.Role.ARCHIVE);
        Catalog catalog = own.wholeCatalog();
        if (!catalog.walBounds().isEmpty() || !catalog.backups().isEmpty()) {
            throw PluginException.refusal(
                    "The Cluster would archive into the %s, which already holds WAL or backups. Give it a stanza of its own, or, if that stanza's writer is gone for good, set the annotation %s: enabled."
                            .formatted(own, SKIP_CHECK));
        }
    }

    private static Catalog.Entry choose(PgBackRest source, PostgresCluster cluster)
            throws IOException, InterruptedException {
        Catalog catalog = source.catalog();
        Catalog.Entry backup;
        try {
            if (catalog.backups().isEmpty()) {
                throw PluginException.refusal(
                        "The %s holds no backup. Without a stanza parameter on the external cluster, the stanza is the new Cluster's name. The Archive has these stanzas: %s."
                                .formatted(source, catalog.outages().isEmpty() ? otherStanzas(source) : ""));
            }
            backup = BackupChoice.of(catalog.backups(), cluster.target());
        } catch (PluginException none) {
            // The repository that did not answer may hold the one that fits.
            throw catalog.outages().isEmpty() ? none : source.unreadable(catalog);
        }
        String major = cluster.majorVersion().orElse(backup.version());
        if (!major.equals(backup.version())) {
            throw PluginException.refusal(
                    "Backup %s is of PostgreSQL %s, but the Cluster runs %s. Give the Cluster an image of version %2$s."
                            .formatted(backup.label(), backup.version(), major));
        }
        Catalog detailed =
                Catalog.parse(source.run("info", source.commands().info(backup)).orThrow());
        return detailed.backups().stream()
                .filter(entry -> entry.label().equals(backup.label()))
                .findFirst()
                .orElseThrow(() -> source.unreadable(detailed));
    }

    private static String otherStanzas(PgBackRest source) throws IOException, InterruptedException {
        return Text.list(Catalog.stanzaNames(
                source.run("info", source.commands().infoOfAllStanzas()).orThrow()));
    }
}
