package dev.rekindle.cnpg.controller;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.PostgresCluster.Role;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The Archives that a Cluster refers to, as read from the API server.
 *
 * @param uses the references that were looked up
 * @param found the Archives that exist
 */
record ClusterArchives(PostgresCluster cluster, List<PostgresCluster.Use> uses, SortedMap<Role, Archive> found) {
    @CheckReturnValue
    static Uni<ClusterArchives> read(KubeApi api, PostgresCluster cluster, List<PostgresCluster.Use> uses) {
        return Async.found(
                        uses.stream().map(PostgresCluster.Use::archive),
                        name -> api.get(Kind.ARCHIVE, cluster.key().sibling(name)))
                .map(byName -> of(cluster, uses, byName));
    }

    static ClusterArchives of(PostgresCluster cluster, List<PostgresCluster.Use> uses, Map<String, Archive> byName) {
        SortedMap<Role, Archive> found = new TreeMap<>();
        for (PostgresCluster.Use use : uses) {
            Archive archive = byName.get(use.archive());
            if (archive != null) {
                found.put(use.role(), archive);
            }
        }
        return new ClusterArchives(cluster, uses, found);
    }

    /** The message for the first Archive that is needed and does not exist, if there is one. */
    Optional<String> missingArchiveMessage() {
        return uses.stream()
                .filter(use -> isNeeded(use) && !found.containsKey(use.role()))
                .findFirst()
                .map(use -> doesNotExist(cluster.key().sibling(use.archive())));
    }

    /** The Archive that a Cluster was recovered from is no longer needed once the recovery has finished. */
    private boolean isNeeded(PostgresCluster.Use use) {
        return use.role() != Role.RECOVERY || cluster.bootstrapping();
    }

    private static String doesNotExist(ObjectKey archive) {
        return "Archive %s does not exist. CloudNativePG does nothing for this Cluster, failover included, until you create it or correct pgbackrestObjectName."
                .formatted(archive);
    }
}
