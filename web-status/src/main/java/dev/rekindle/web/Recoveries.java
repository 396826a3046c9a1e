package dev.rekindle.web;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.watch.Cache;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.web.view.Recovery;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Optional;
import java.util.function.Consumer;

/** CloudNativePG's recoveries through the plugin, pieced together from the caches. Nobody stores them. */
record Recoveries(Watches watches) {

    /** Tells of each Cluster now, and again whenever its recovery may have changed. */
    void follow(Consumer<ObjectKey> onChange) {
        Cache<GenericKubernetesResource> clusters = watches.cache(Kind.POSTGRES_CLUSTER);
        clusters.listen((key, topics) -> onChange.accept(key));
        watches.cache(Kind.ARCHIVE)
                .listen((archive, topics) -> clusters.keys().stream()
                        .filter(key -> key.namespace().equals(archive.namespace()))
                        .forEach(onChange));
        Cache<Event> warnings = watches.cache(Kind.EVENT);
        warnings.listen((key, topics) -> warnings.get(key)
                .map(Event::getInvolvedObject)
                .filter(subject ->
                        PostgresCluster.API_VERSION.equals(subject.getApiVersion()) && subject.getName() != null)
                .ifPresent(subject -> onChange.accept(key.sibling(subject.getName()))));
        clusters.keys().forEach(onChange);
    }

    Optional<Recovery> find(ObjectKey key) {
        return watches.cache(Kind.POSTGRES_CLUSTER).get(key).flatMap(object -> {
            PostgresCluster cluster = PostgresCluster.of(object);
            return cluster.use(PostgresCluster.Role.RECOVERY)
                    .map(use -> new Recovery(
                            object.getMetadata(),
                            cluster,
                            use,
                            watches.cache(Kind.ARCHIVE).get(key.sibling(use.archive())),
                            watches.cache(Kind.EVENT).tagged(key.namespace(), Watched.about(cluster.uid()))));
        });
    }
}
