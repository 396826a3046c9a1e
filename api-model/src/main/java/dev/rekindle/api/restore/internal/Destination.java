package dev.rekindle.api.restore.internal;

import dev.rekindle.api.ObjectKey;
import java.util.Optional;
import java.util.Set;

/**
 * Where a restore puts its data, as far as that decides which of a policy's Backups suit it.
 *
 * @param volumes the names of the volumes that the claims stand for. It is empty if they are not known
 */
public record Destination(Form form, Set<String> volumes, Optional<ExistingCluster> cluster) {

    /** The KubeBlocks Cluster that new replicas join. */
    public record ExistingCluster(ObjectKey key, String uid) {}

    public Destination(Form form, Set<String> volumes) {
        this(form, volumes, Optional.empty());
    }

    public enum Form {
        CLAIMS("fill the claims"),
        CLAIMS_THEN_PODS("fill the claims"),
        PODS("be loaded into a running Pod"),
        NEW_REPLICAS("seed a new replica"),
        ROLLBACK("replace the StatefulSet's volumes"),
        NEW_CLUSTER("bring the Cluster back");

        private final String ability;

        Form(String ability) {
            this.ability = ability;
        }

        /** Completes the words "data that can". */
        public String ability() {
            return ability;
        }
    }

    public boolean needsFiles() {
        return form != Form.PODS && form != Form.NEW_CLUSTER;
    }
}
