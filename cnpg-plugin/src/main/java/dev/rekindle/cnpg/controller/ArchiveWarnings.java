package dev.rekindle.cnpg.controller;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.PostgresCluster.Role;
import dev.rekindle.cnpg.plan.ArchiveCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds settings of a Cluster and its Archives that are probably mistakes, but do not justify stopping the Cluster. */
final class ArchiveWarnings {
    private ArchiveWarnings() {}

    static List<String> of(ClusterArchives archives) {
        PostgresCluster cluster = archives.cluster();
        List<String> warnings = new ArrayList<>();
        for (PostgresCluster.Use use : archives.uses()) {
            Archive archive = archives.found().get(use.role());
            if (archive != null) {
                ArchiveCheck.objection(archive, variablesOf(cluster)).ifPresent(warnings::add);
                conflictingStanzas(cluster, use, archive).ifPresent(warnings::add);
            }
        }
        if (cluster.use(Role.ARCHIVE).isPresent() && !hasWalArchiver(cluster)) {
            warnings.add(
                    "The plugin lacks isWALArchiver: true, so CloudNativePG drops WAL whenever the sidecar is absent. Set it.");
        }
        boolean recovering =
                cluster.bootstrapping() && cluster.use(Role.RECOVERY).isPresent();
        if (recovering
                && cluster.isReplica()
                && cluster.use(Role.REPLICA_SOURCE).isEmpty()) {
            warnings.add(
                    "A replica cluster replays only from spec.replica.source, which names no Archive. Unless that server still has the backup's WAL, it never starts. Add the plugin to that external cluster.");
        }
        if (recovering
                && cluster.tree().at("/spec/bootstrap/recovery/volumeSnapshots").isObject()) {
            warnings.add(
                    "A recovery from volume snapshots skips the restore hook. Give it a recoveryTarget, so that a replay that is cut short fails, and a stanza of its own to archive to.");
        }
        return warnings;
    }

    /** The names of the Cluster's own variables, which the sidecar inherits. */
    private static Set<String> variablesOf(PostgresCluster cluster) {
        return cluster.tree()
                .at("/spec/env")
                .valueStream()
                .map(variable -> variable.path("name").asString(""))
                .collect(toSet());
    }

    private static Optional<String> conflictingStanzas(
            PostgresCluster cluster, PostgresCluster.Use use, Archive archive) {
        String archiveStanza = requireNonNullElse(archive.configuration().stanza(), "");
        if (archiveStanza.isEmpty() || archiveStanza.equals(cluster.stanza(use, archiveStanza))) {
            return Optional.empty();
        }
        return Optional.of(
                "The Cluster names stanza %s and Archive %s names %s. The Cluster's is used for WAL and backups alike. Remove one of the two."
                        .formatted(use.stanza(), use.archive(), archiveStanza));
    }

    private static boolean hasWalArchiver(PostgresCluster cluster) {
        return cluster.tree()
                .at("/spec/plugins")
                .valueStream()
                .anyMatch(plugin -> plugin.path("isWALArchiver").asBoolean(false));
    }
}
