package dev.rekindle.web;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.web.view.Recovery;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Derives CloudNativePG's recoveries through the plugin from the cached Clusters, Archives and Events. No
 * Kubernetes object stores a recovery.
 */
record CnpgRecoveries(Watches watches) {
    /** Calls the listener with each Cluster's key now, and again whenever that Cluster's recovery may have changed. */
    void listen(Consumer<ObjectKey> listener) {
        watches.cache(Kind.POSTGRES_CLUSTER).listen((cluster, topics) -> listener.accept(cluster));
        watches.cache(Kind.ARCHIVE)
                .listen((archive, topics) -> clustersIn(archive.namespace()).forEach(listener));
        watches.cache(Kind.EVENT)
                .listen((event, topics) -> clusterOfEvent(event).ifPresent(listener));
        watches.cache(Kind.POSTGRES_CLUSTER).keys().forEach(listener);
    }

    private Stream<ObjectKey> clustersIn(String namespace) {
        return watches.cache(Kind.POSTGRES_CLUSTER).keys().stream()
                .filter(key -> key.namespace().equals(namespace));
    }

    private Optional<ObjectKey> clusterOfEvent(ObjectKey event) {
        return watches.cache(Kind.EVENT)
                .get(event)
                .map(Event::getInvolvedObject)
                .filter(subject ->
                        PostgresCluster.API_VERSION.equals(subject.getApiVersion()) && subject.getName() != null)
                .map(subject -> event.sibling(subject.getName()));
    }

    /** The recovery of the Cluster with this key, if the Cluster exists and recovers through the plugin. */
    Optional<Recovery> find(ObjectKey key) {
        return watches.cache(Kind.POSTGRES_CLUSTER).get(key).flatMap(this::recoveryOf);
    }

    private Optional<Recovery> recoveryOf(GenericKubernetesResource object) {
        PostgresCluster cluster = PostgresCluster.of(object);
        return cluster.use(PostgresCluster.Role.RECOVERY).map(use -> {
            Optional<Archive> source =
                    watches.cache(Kind.ARCHIVE).get(cluster.key().sibling(use.archive()));
            List<Event> warnings =
                    watches.cache(Kind.EVENT).tagged(cluster.key().namespace(), Watched.about(cluster.uid()));
            return new Recovery(object.getMetadata(), cluster, use, source, warnings);
        });
    }
}
