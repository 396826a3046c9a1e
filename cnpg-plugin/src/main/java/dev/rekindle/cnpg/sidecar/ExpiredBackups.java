package dev.rekindle.cnpg.sidecar;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Deletes the Cluster's Backup objects whose data retention has removed. An object goes only with proof that its backup
 * was in this stanza, because a Cluster can move to another stanza or Archive and leave its older backups whole. Use it
 * on one thread at a time.
 */
final class ExpiredBackups {
    private static final Logger LOG = LoggerFactory.getLogger(ExpiredBackups.class);

    /** A completed Backup object, and pgBackRest's label for its data. */
    private record Completed(ObjectKey key, String uid, String label) {}

    private final KubeApi api;

    /** The identity of the stanza that the next two fields describe. */
    private String identity = "";

    /** The labels that the stanza has held since the objects last matched it. */
    private final Set<String> seen = new HashSet<>();

    /** Whether the objects have matched the stanza at some time. */
    private boolean matched;

    ExpiredBackups(KubeApi api) {
        this.api = api;
    }

    /** Deletes the objects, unless the stanza has lost no backup since that was last done. */
    void delete(PostgresCluster cluster, PgBackRest stanza, List<Catalog.Entry> backups)
            throws IOException, InterruptedException {
        if (!identity.equals(stanza.commands().identity())) {
            identity = stanza.commands().identity();
            seen.clear();
            matched = false;
        }
        Set<String> labels = labelsOf(backups);
        seen.addAll(labels);
        if (matched && labels.containsAll(seen)) {
            return;
        }
        List<Completed> unlisted = completedBackupsOf(cluster).stream()
                .filter(backup -> !labels.contains(backup.label()))
                .toList();
        boolean allDeleted = true;
        for (Completed backup : expiredAmong(unlisted, stanza)) {
            allDeleted &= tryToDelete(backup, stanza);
        }
        matched = allDeleted;
        if (allDeleted) {
            seen.retainAll(labels);
        }
    }

    private List<Completed> expiredAmong(List<Completed> unlisted, PgBackRest stanza)
            throws IOException, InterruptedException {
        if (unlisted.isEmpty()) {
            return List.of();
        }
        // The catalog is read again after the objects, or a backup that has just completed would pass for an expired
        // one.
        Catalog catalog = stanza.catalogOfAllRepositories();
        if (catalog.incomplete()) {
            return List.of();
        }
        Set<String> expired = new HashSet<>(seen);
        expired.addAll(labelsInHistory(stanza, catalog, unlisted));
        expired.removeAll(labelsOf(catalog.backups()));
        return unlisted.stream()
                .filter(backup -> expired.contains(backup.label()))
                .toList();
    }

    private boolean tryToDelete(Completed backup, PgBackRest stanza) {
        try {
            BlockingCalls.await(api.delete(Kind.POSTGRES_BACKUP, objectOf(backup)));
            LOG.info("Deleted Backup {}, since the {} no longer holds {}", backup.key(), stanza, backup.label());
            return true;
        } catch (ApiException refused) {
            LOG.warn("Backup {} has expired, but stays until the next try: {}", backup.key(), Text.describe(refused));
            return false;
        }
    }

    /** pgBackRest keeps each backup's manifest in a folder for its year, which is how the label begins. */
    private static Set<String> labelsInHistory(PgBackRest stanza, Catalog catalog, List<Completed> backups)
            throws IOException, InterruptedException {
        Set<String> labels = new HashSet<>();
        for (String year :
                backups.stream().map(backup -> backup.label().substring(0, 4)).collect(toSet())) {
            for (int repository : catalog.openedRepositories()) {
                stanza.run("repo-ls", stanza.commands().listBackupHistory(repository, year))
                        .orThrow()
                        .lines()
                        .forEach(file -> labels.add(file.split("\\.", 2)[0]));
            }
        }
        return labels;
    }

    /** A Backup that a user wrote has no label for its Cluster, so all of the namespace's are read. */
    private List<Completed> completedBackupsOf(PostgresCluster cluster) {
        List<Completed> found = new ArrayList<>();
        BlockingCalls.await(api.scan(
                Kind.POSTGRES_BACKUP, Query.in(cluster.key().namespace()), backup -> {
                    String label = backup.at("/status/backupId").asString("");
                    if (isCompletedFor(cluster, backup) && label.matches("\\d{8}-.+")) {
                        found.add(new Completed(
                                KubeApi.keyOf(backup),
                                backup.at("/metadata/uid").asString(""),
                                label));
                    }
                }));
        return found;
    }

    private static boolean isCompletedFor(PostgresCluster cluster, JsonNode backup) {
        return backup.at("/spec/cluster/name").asString("").equals(cluster.name())
                && backup.at("/spec/pluginConfiguration/name").asString("").equals(PostgresCluster.PLUGIN)
                && backup.at("/status/phase").asString("").equals("completed");
    }

    private static GenericKubernetesResource objectOf(Completed backup) {
        ObjectMeta metadata = new ObjectMeta();
        metadata.setNamespace(backup.key().namespace());
        metadata.setName(backup.key().name());
        metadata.setUid(backup.uid());
        GenericKubernetesResource object = new GenericKubernetesResource();
        object.setMetadata(metadata);
        return object;
    }

    private static Set<String> labelsOf(List<Catalog.Entry> backups) {
        return backups.stream().map(Catalog.Entry::label).collect(toSet());
    }
}
