package dev.rekindle.cnpg.sidecar;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.RecoverySettings;
import dev.rekindle.kube.model.Text;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;

/** The folders that one restore writes. It removes only what a restore of this same Cluster has put there. */
record Destination(Layout layout, boolean walVolume, List<Path> tablespaces) {
    /** Beside a tablespace's folder, with the Cluster's UID. It outlasts the Pod, as the leftovers do. */
    private static final String OWNER_FILE = ".rekindle-restore";

    static Destination prepare(Layout layout, PostgresCluster cluster, Catalog.Entry backup) throws IOException {
        boolean walVolume = cluster.tree().at("/spec/walStorage").isObject();
        requireEmpty(layout.dataDirectory());
        if (walVolume) {
            requireEmpty(Layout.WAL_VOLUME);
        }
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
        List<Path> tablespaces = backup.tablespaces().stream()
                .map(space -> Path.of(space.path()))
                .toList();
        for (Path folder : tablespaces) {
            // Between attempts the host clears the data and the WAL, but not these.
            Path owner = folder.resolveSibling(OWNER_FILE);
            if (cluster.bootstrapping()
                    && Files.exists(owner)
                    && Files.readString(owner).equals(cluster.uid())) {
                Folders.empty(folder);
            }
            requireEmpty(folder);
            Files.writeString(owner, cluster.uid());
        }
        Folders.empty(layout.absences());
        return new Destination(layout, walVolume, tablespaces);
    }

    private static void requireEmpty(Path folder) throws IOException {
        if (!Folders.entries(folder).isEmpty()) {
            throw PluginException.refusal(
                    "%s holds files that this recovery did not write, and they are left alone. Give the Cluster empty volumes."
                            .formatted(folder));
        }
    }

    void finish() throws IOException {
        Path autoConf = layout.dataDirectory().resolve("postgresql.auto.conf");
        // Read as bytes, since it is in the database's encoding. Made anew, since the host may have left it read-only.
        String kept = RecoverySettings.withoutRecovery(Files.readString(autoConf, StandardCharsets.ISO_8859_1));
        Files.delete(autoConf);
        Files.writeString(
                Files.createFile(
                        autoConf, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))),
                kept,
                StandardCharsets.ISO_8859_1);
        // The host writes the signal that it needs. In a replica cluster this one would outlive the promotion.
        Files.deleteIfExists(layout.dataDirectory().resolve("recovery.signal"));
        if (walVolume && !Files.isSymbolicLink(layout.wal())) {
            Folders.moveContents(layout.wal(), Layout.WAL_VOLUME);
            Files.deleteIfExists(layout.wal());
            Files.createSymbolicLink(layout.wal(), Layout.WAL_VOLUME);
        }
    }

    void undo() throws IOException {
        Folders.empty(layout.dataDirectory());
        for (Path folder : tablespaces) {
            Folders.empty(folder);
        }
        if (walVolume) {
            Folders.empty(Layout.WAL_VOLUME);
        }
    }
}
