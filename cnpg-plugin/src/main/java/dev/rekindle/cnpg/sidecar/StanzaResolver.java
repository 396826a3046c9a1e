package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.PluginException;
import java.io.IOException;

/** Finds the stanza that a Cluster uses, with the settings and credentials that open it. */
interface StanzaResolver {
    PgBackRest resolve(PostgresCluster cluster, PostgresCluster.Use use) throws IOException, InterruptedException;

    /** Resolves the stanza for a role, and refuses if the Cluster names no Archive for that role. */
    default PgBackRest require(PostgresCluster cluster, PostgresCluster.Role role)
            throws IOException, InterruptedException {
        return resolve(cluster, cluster.use(role).orElseThrow(() -> noArchiveNamed(role)));
    }

    private static PluginException noArchiveNamed(PostgresCluster.Role role) {
        String where =
                switch (role) {
                    case ARCHIVE -> "spec.plugins";
                    case RECOVERY, REPLICA_SOURCE -> "the external cluster";
                };
        return PluginException.refusal(
                "The Cluster names no Archive for this. Set parameters.pgbackrestObjectName on the plugin %s in %s."
                        .formatted(PostgresCluster.PLUGIN, where));
    }
}
