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

/** The recovery of a CloudNativePG Cluster through the plugin, in the shape of an object, so that lists can hold it. */
public final class Recovery extends GenericKubernetesResource {
    public static final String KIND = "Recovery";

    /** Its JSON. It has the fields that every item among the restores has; no Job of ours runs, so there are no actions. */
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
    private final RestorePhase phase;
    private final String reason;
    private final String message;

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
        String host = "CloudNativePG says: %s. %s"
                .formatted(cluster.text("/status/phase"), cluster.text("/status/phaseReason"))
                .strip();
        Optional<Event> warning = warnings.stream()
                .filter(event -> event.getSource() != null
                        && "rekindle".equals(event.getSource().getComponent())
                        && event.getLastTimestamp() != null)
                .max(comparing(Event::getLastTimestamp));
        String last = warning.map(event -> "\nThe plugin's last warning, at %s: %s"
                        .formatted(event.getLastTimestamp(), event.getMessage()))
                .orElse("");
        // A replica cluster gets its primary before it has replayed anything.
        if (!cluster.bootstrapping()
                && (!cluster.isReplica()
                        || cluster.tree().at("/status/readyInstances").asInt(0) > 0)) {
            phase = RestorePhase.Completed;
            reason = "Completed";
            message = "CloudNativePG has finished the bootstrap. Its primary is now " + cluster.currentPrimary() + ".";
        } else if (cluster.text("/status/phase").contains("unrecoverable")) {
            phase = RestorePhase.Failed;
            reason = "Unrecoverable";
            message = host + last;
        } else if (source.isEmpty()) {
            phase = RestorePhase.Pending;
            reason = "ArchiveNotFound";
            message = "Archive %s does not exist. Create it, or correct pgbackrestObjectName.".formatted(archive);
        } else if (cluster.text("/status/phase").isEmpty()) {
            phase = RestorePhase.Pending;
            reason = "New";
            message = "CloudNativePG has not looked at the Cluster yet." + last;
        } else {
            phase = RestorePhase.Running;
            reason = warning.map(Event::getReason).orElse("Recovering");
            message = host + last;
        }
    }

    RestorePhase phase() {
        return phase;
    }

    public View view(Instant now) {
        Summary row = summary(now);
        return new View(
                KIND,
                row.namespace(),
                row.name(),
                row.phase(),
                reason,
                message,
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
        boolean ended = phase == RestorePhase.Completed || phase == RestorePhase.Failed;
        return new Summary(
                KIND,
                cluster.key().namespace(),
                cluster.name(),
                phase.name(),
                reason,
                message,
                cluster.key().namespace(),
                archive + "/" + stanza,
                cluster.target().describe(),
                "-",
                ended ? "-" : GoDuration.between(Meta.created(this), now),
                getMetadata().getCreationTimestamp(),
                ended);
    }
}
