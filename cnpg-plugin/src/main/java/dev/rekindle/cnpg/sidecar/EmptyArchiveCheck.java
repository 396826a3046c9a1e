package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.internal.Storage;
import dev.rekindle.kube.model.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Keeps a new Cluster from writing into a stanza that another Cluster has used. A recovered database keeps its source's
 * system identifier, so pgBackRest itself would let it.
 *
 * <p>CloudNativePG leaves a marker file in the data directory of a new Cluster. The check is due until the first WAL
 * file has been stored, which removes the marker.
 */
record EmptyArchiveCheck(Layout layout) {
    private static final String SKIP_ANNOTATION = "cnpg.io/skipEmptyWalArchiveCheck";

    static boolean isSkipped(PostgresCluster cluster) {
        return cluster.tree()
                .at("/metadata/annotations")
                .path(SKIP_ANNOTATION)
                .asString("")
                .equals("enabled");
    }

    /** Whether the check is due, for a call in which CloudNativePG does not say. */
    boolean isDue(PostgresCluster cluster) {
        return !isSkipped(cluster) && Files.exists(marker());
    }

    /** The check before a restore, when the Cluster cannot have written anything yet. */
    static void requireEmpty(PgBackRest stanza) throws IOException, InterruptedException {
        Catalog catalog = stanza.catalogOfAllRepositories();
        if (!catalog.walBounds().isEmpty() || !catalog.backups().isEmpty()) {
            throw inUse(stanza);
        }
    }

    /**
     * The check before a push or a backup. It ignores backups, since the Cluster's own first backup can end before its
     * first WAL file is stored.
     */
    void requireNoForeignWal(PgBackRest stanza) throws IOException, InterruptedException {
        List<String> bounds = stanza.catalogOfAllRepositories().walBounds();
        if (bounds.isEmpty()) {
            // The marker now records that this stanza was found empty, in case the push that follows is cut off.
            Files.write(marker(), locationsOf(stanza));
        } else if (!wasFoundEmpty(stanza) || !bounds.stream().allMatch(this::awaitsArchiving)) {
            throw inUse(stanza);
        }
    }

    /** Ends the check for good. */
    void walWasStored() throws IOException {
        Files.deleteIfExists(marker());
    }

    private boolean wasFoundEmpty(PgBackRest stanza) throws IOException {
        return Files.exists(marker()) && Files.readAllLines(marker()).containsAll(locationsOf(stanza));
    }

    /**
     * One digest for the stanza's name, and one for each repository, so that removing a repository leaves the others on
     * record.
     */
    private static List<String> locationsOf(PgBackRest stanza) {
        Stream<String> repositories = stanza.configuration().repositories().stream()
                .map(repository -> Storage.of(repository).address() + " " + repository.bucket() + " "
                        + repository.destinationPath());
        return Stream.concat(Stream.of(stanza.commands().stanza()), repositories)
                .map(Names::digest)
                .toList();
    }

    /** A push that was cut off can have stored only files that PostgreSQL still offers. */
    private boolean awaitsArchiving(String walFile) {
        return Files.exists(layout.wal().resolve("archive_status").resolve(walFile + ".ready"));
    }

    private Path marker() {
        return layout.dataDirectory().resolve(".check-empty-wal-archive");
    }

    private static PluginException inUse(PgBackRest stanza) {
        return PluginException.refusal(
                "The Cluster would archive into the %s, which already holds WAL or backups. Give it a stanza of its own, or, if their writer is gone for good or was this very Cluster, set the annotation %s: enabled."
                        .formatted(stanza, SKIP_ANNOTATION));
    }
}
