package dev.rekindle.web.view;

import static java.util.Comparator.comparing;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The recovery of a CloudNativePG Cluster through the plugin. It has the shape of a Kubernetes object so that it
 * can be listed beside Restores.
 */
public final class Recovery extends GenericKubernetesResource {
    public static final String KIND = "Recovery";

    /**
     * A recovery in the JSON API. It has the fields that scripts expect of every item in the list of restores. {@code
     * actions} is always empty, because Rekindle runs no Job for a recovery.
     */
    public record View(
            String kind,
            String namespace,
            String name,
            String phase,
            String reason,
            String message,
            String sourceNamespace,
            String backupName,
            String selectedTarget,
            String archive,
            String stanza,
            String target,
            String created,
            List<RestoreView.ActionView> actions) {}

    private final PostgresCluster cluster;
    private final String archive;
    private final String stanza;
    private final State state;

    private record State(RestorePhase phase, String reason, String message) {}

    public Recovery(
            ObjectMeta metadata,
            PostgresCluster cluster,
            PostgresCluster.Use use,
            Optional<Archive> source,
            List<Event> warnings) {
        setKind(KIND);
        setMetadata(metadata);
        this.cluster = cluster;
        this.archive = use.archive();
        this.stanza = cluster.stanza(
                use, source.map(found -> found.configuration().stanza()).orElse(null));
        this.state = stateOf(cluster, archive, source.isPresent(), lastPluginWarning(warnings));
    }

    private static State stateOf(
            PostgresCluster cluster, String archive, boolean archiveExists, Optional<Event> warning) {
        String clusterPhase = cluster.text("/status/phase");
        String clusterSays = "CloudNativePG says: %s. %s"
                .formatted(clusterPhase, cluster.text("/status/phaseReason"))
                .strip();
        String pluginSays = warning.map(event -> "\nThe plugin's last warning, at %s: %s"
                        .formatted(event.getLastTimestamp(), event.getMessage()))
                .orElse("");
        if (hasRecovered(cluster)) {
            return new State(
                    RestorePhase.Completed,
                    "Completed",
                    "CloudNativePG has finished the bootstrap. Its primary is now " + cluster.currentPrimary() + ".");
        }
        // CloudNativePG's phases are sentences.
        if (clusterPhase.contains("unrecoverable")) {
            return new State(RestorePhase.Failed, "Unrecoverable", clusterSays + pluginSays);
        }
        if (!archiveExists) {
            return new State(
                    RestorePhase.Pending,
                    "ArchiveNotFound",
                    "Archive %s does not exist. Create it, or correct pgbackrestObjectName.".formatted(archive));
        }
        if (clusterPhase.isEmpty()) {
            return new State(
                    RestorePhase.Pending, "New", "CloudNativePG has not looked at the Cluster yet." + pluginSays);
        }
        return new State(
                RestorePhase.Running, warning.map(Event::getReason).orElse("Recovering"), clusterSays + pluginSays);
    }

    /** A replica cluster gets its primary before it has replayed anything, so it must also have a ready instance. */
    private static boolean hasRecovered(PostgresCluster cluster) {
        return !cluster.bootstrapping()
                && (!cluster.isReplica()
                        || cluster.tree().at("/status/readyInstances").asInt(0) > 0);
    }

    private static Optional<Event> lastPluginWarning(List<Event> warnings) {
        return warnings.stream()
                .filter(event -> event.getSource() != null
                        && "rekindle".equals(event.getSource().getComponent()))
                .filter(event -> event.getLastTimestamp() != null)
                .max(comparing(Event::getLastTimestamp));
    }

    RestorePhase phase() {
        return state.phase();
    }

    public View view(Instant now) {
        Summary row = summary(now);
        return new View(
                KIND,
                row.namespace(),
                row.name(),
                row.phase(),
                row.reason(),
                row.message(),
                row.namespace(),
                cluster.target().backupId(),
                stanza,
                archive,
                stanza,
                row.target(),
                row.created(),
                List.of());
    }

    Summary summary(Instant now) {
        boolean ended = phase() == RestorePhase.Completed || phase() == RestorePhase.Failed;
        return new Summary(
                KIND,
                cluster.key().namespace(),
                cluster.name(),
                phase().name(),
                state.reason(),
                state.message(),
                cluster.key().namespace(),
                archive + "/" + stanza,
                cluster.target().describe(),
                "-",
                ended ? "-" : GoDuration.between(Meta.created(this), now),
                getMetadata().getCreationTimestamp(),
                ended);
    }
}
