package dev.rekindle.cnpg.controller;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.PostgresCluster.Role;
import dev.rekindle.cnpg.plan.ArchiveCheck;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** The Archives of some of a Cluster's uses, read afresh. */
record Archives(PostgresCluster cluster, List<PostgresCluster.Use> uses, SortedMap<Role, Archive> found) {

    @CheckReturnValue
    static Uni<Archives> read(KubeApi api, PostgresCluster cluster, List<PostgresCluster.Use> uses) {
        return Async.found(
                        uses.stream().map(PostgresCluster.Use::archive),
                        name -> api.get(Kind.ARCHIVE, cluster.key().sibling(name)))
                .map(byName -> {
                    SortedMap<Role, Archive> found = new TreeMap<>();
                    uses.forEach(use -> Optional.ofNullable(byName.get(use.archive()))
                            .ifPresent(archive -> found.put(use.role(), archive)));
                    return new Archives(cluster, uses, found);
                });
    }

    /** Names one that is needed and missing. That of a finished recovery is not needed. */
    Optional<String> absence() {
        return uses.stream()
                .filter(use ->
                        !found.containsKey(use.role()) && (use.role() != Role.RECOVERY || cluster.bootstrapping()))
                .findFirst()
                .map(use ->
                        "Archive %s does not exist. CloudNativePG does nothing for this Cluster, failover included, until you create it or correct pgbackrestObjectName."
                                .formatted(cluster.key().sibling(use.archive())));
    }

    List<String> doubts() {
        List<String> doubts = new ArrayList<>();
        for (PostgresCluster.Use use : uses) {
            Archive archive = found.get(use.role());
            if (archive == null) {
                continue;
            }
            ArchiveCheck.objection(archive).ifPresent(doubts::add);
            String other = requireNonNullElse(archive.configuration().stanza(), "");
            if (!other.isEmpty() && !other.equals(cluster.stanza(use, other))) {
                doubts.add(
                        "The Cluster names stanza %s and Archive %s names %s. The Cluster's is used for WAL and backups alike. Remove one of the two."
                                .formatted(use.stanza(), use.archive(), other));
            }
        }
        if (cluster.use(Role.ARCHIVE).isPresent()
                && cluster.tree()
                        .at("/spec/plugins")
                        .valueStream()
                        .noneMatch(plugin -> plugin.path("isWALArchiver").asBoolean(false))) {
            doubts.add(
                    "The plugin lacks isWALArchiver: true, so CloudNativePG drops WAL whenever the sidecar is absent. Set it.");
        }
        if (cluster.bootstrapping() && cluster.use(Role.RECOVERY).isPresent()) {
            if (cluster.isReplica() && cluster.use(Role.REPLICA_SOURCE).isEmpty()) {
                doubts.add(
                        "A replica cluster replays only from spec.replica.source, which names no Archive. Unless that server still has the backup's WAL, it never starts. Add the plugin to that external cluster.");
            }
            if (cluster.tree().at("/spec/bootstrap/recovery/volumeSnapshots").isObject()) {
                doubts.add(
                        "A recovery from volume snapshots skips the restore hook. Give it a recoveryTarget, so that a replay that is cut short fails, and a stanza of its own to archive to.");
            }
        }
        return doubts;
    }
}
