package dev.rekindle.cnpg.sidecar;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.RecoverySettings;
import dev.rekindle.cnpg.plan.internal.TargetTime;
import dev.rekindle.kube.model.Text;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;

/** The directories that one restore writes into. Only files that a restore of this same Cluster wrote are deleted. */
record RestoreDirectories(Layout layout, boolean walVolume, List<Path> tablespaces) {
    /**
     * A file beside a tablespace's directory that holds the UID of the Cluster that restored into it. It outlasts the
     * Pod, as the leftovers of a failed restore do.
     */
    private static final String OWNER_FILE = ".rekindle-restore";

    /** Makes sure that every directory is empty, or refuses. */
    static RestoreDirectories prepare(Layout layout, PostgresCluster cluster, Catalog.Entry backup) throws IOException {
        boolean walVolume = cluster.tree().at("/spec/walStorage").isObject();
        requireEmpty(layout.dataDirectory());
        if (walVolume) {
            requireEmpty(Layout.WAL_VOLUME);
        }
        requireTablespacesDeclared(cluster, backup);
        List<Path> tablespaces = backup.tablespaces().stream()
                .map(space -> Path.of(space.path()))
                .toList();
        for (Path directory : tablespaces) {
            prepareTablespace(directory, cluster);
        }
        Directories.deleteContents(layout.absenceMarkers());
        return new RestoreDirectories(layout, walVolume, tablespaces);
    }

    private static void requireTablespacesDeclared(PostgresCluster cluster, Catalog.Entry backup) {
        Set<String> declared = cluster.tablespaces().stream()
                .map(name -> Layout.TABLESPACES.resolve(name).resolve("data").toString())
                .collect(toSet());
        List<String> undeclared = backup.tablespaces().stream()
                .filter(space -> !declared.contains(space.path()))
                .map(space -> space.name() + " at " + space.path())
                .toList();
        if (!undeclared.isEmpty()) {
            throw PluginException.refusal(
                    "Backup %s has tablespaces that the Cluster lacks: %s. Declare them in spec.tablespaces."
                            .formatted(backup.label(), Text.list(undeclared)));
        }
    }

    /**
     * Deletes what an earlier attempt of this Cluster left in a tablespace. Between attempts CloudNativePG clears the
     * data and WAL directories, but not the tablespaces.
     */
    static void prepareTablespace(Path directory, PostgresCluster cluster) throws IOException {
        Path owner = directory.resolveSibling(OWNER_FILE);
        if (cluster.bootstrapping()
                && Files.exists(owner)
                && Files.readString(owner).equals(cluster.uid())) {
            Directories.deleteContents(directory);
        }
        requireEmpty(directory);
        Files.writeString(owner, cluster.uid());
    }

    private static void requireEmpty(Path directory) throws IOException {
        if (!Directories.entries(directory).isEmpty()) {
            throw PluginException.refusal(
                    "%s holds files that this recovery did not write, and they are left alone. Give the Cluster empty volumes."
                            .formatted(directory));
        }
    }

    /** Turns what pgBackRest restored into the data directory that CloudNativePG expects. */
    void finish(PostgresCluster.Target target) throws IOException {
        removeRecoverySettings(target);
        // CloudNativePG writes the signal file that it needs. In a replica cluster, pgBackRest's would still be
        // there after the promotion.
        Files.deleteIfExists(layout.dataDirectory().resolve("recovery.signal"));
        if (walVolume && !Files.isSymbolicLink(layout.wal())) {
            moveWalToItsVolume();
        }
    }

    private void removeRecoverySettings(PostgresCluster.Target target) throws IOException {
        Path autoConf = layout.dataDirectory().resolve("postgresql.auto.conf");
        // The file is in the database's encoding, and ISO 8859-1 passes any bytes through unchanged.
        String kept = RecoverySettings.withoutRecovery(Files.readString(autoConf, StandardCharsets.ISO_8859_1));
        if (TargetTime.lacksZone(target.time()) && RecoverySettings.setsAnotherZone(kept)) {
            throw PluginException.refusal(
                    "targetTime \"%s\" has no zone, and the backup has a time zone from ALTER SYSTEM, in which PostgreSQL would read it. Create the Cluster again with a zone in targetTime, such as +00."
                            .formatted(target.time()));
        }
        // The file is created anew, because CloudNativePG may have made it read-only.
        Files.delete(autoConf);
        Files.createFile(autoConf, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        Files.writeString(autoConf, kept, StandardCharsets.ISO_8859_1);
    }

    private void moveWalToItsVolume() throws IOException {
        Directories.moveContents(layout.wal(), Layout.WAL_VOLUME);
        Files.deleteIfExists(layout.wal());
        Files.createSymbolicLink(layout.wal(), Layout.WAL_VOLUME);
    }

    /** Deletes what a failed restore wrote. */
    void cleanUp() throws IOException {
        Directories.deleteContents(layout.dataDirectory());
        for (Path directory : tablespaces) {
            Directories.deleteContents(directory);
        }
        if (walVolume) {
            Directories.deleteContents(Layout.WAL_VOLUME);
        }
    }
}
