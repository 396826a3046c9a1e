package dev.rekindle.cnpg.rpc;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Event;
import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes Events on a Cluster, because CloudNativePG shows little of why it waits. A repeated message is written
 * only once in ten minutes.
 */
public record Notices(KubeApi api, Clock clock) {
    private static final Logger LOG = LoggerFactory.getLogger(Notices.class);

    public void warning(PostgresCluster cluster, String reason, String message) {
        send(cluster, "Warning", reason, message);
    }

    public void normal(PostgresCluster cluster, String reason, String message) {
        send(cluster, "Normal", reason, message);
    }

    private void send(PostgresCluster cluster, String type, String reason, String message) {
        Instant now = clock.instant().truncatedTo(ChronoUnit.SECONDS);
        Event event = new Events.Notice(Meta.reference(cluster.identity()), type, reason, message, now).toEvent();
        // A repeat within the same ten minutes gets the same name, so the API server rejects it.
        event.getMetadata()
                .setName(Names.fit(cluster.name()) + "."
                        + Names.digest(cluster.uid() + message + now.getEpochSecond() / 600));
        api.create(Kind.EVENT, event)
                .subscribe()
                .with(
                        created -> LOG.info("{} {}: {}: {}", "Cluster", cluster.key(), reason, Text.oneLine(message)),
                        failure -> LOG.debug(
                                "{} {}: Event not written: {}", "Cluster", cluster.key(), Text.describe(failure)));
    }
}
