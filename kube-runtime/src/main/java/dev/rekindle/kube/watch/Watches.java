package dev.rekindle.kube.watch;

import static java.util.Objects.requireNonNull;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.watch.internal.CrdWatch;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The verticle that runs one watch for each kind, for every other verticle to read. It has started once all have
 * listed.
 */
public final class Watches extends VerticleBase {
    private final KubeApi api;
    private final Set<String> namespaces;
    private final Map<Kind<?>, Cache<?>> caches = new LinkedHashMap<>();
    private final List<Reflector> reflectors = new ArrayList<>();

    /** Watches the given namespaces, or all if there are none. */
    public Watches(KubeApi api, Set<String> namespaces, List<WatchSpec<?>> specs) {
        this.api = api;
        this.namespaces = Set.copyOf(namespaces);
        specs.forEach(spec -> caches.put(spec.kind(), new Cache<>(spec)));
    }

    @SuppressWarnings("unchecked") // Each cache was made from the spec of its key.
    public <T extends HasMetadata> Cache<T> cache(Kind<T> kind) {
        return (Cache<T>) requireNonNull(caches.get(kind), () -> kind.name() + " is not watched");
    }

    public void listen(Cache.Listener listener) {
        caches.values().forEach(cache -> cache.listen(listener));
    }

    /** Adds a listener that is told the kind after each fresh list. */
    public void listenForLists(Consumer<Kind<?>> listener) {
        caches.forEach((kind, cache) -> cache.listenForLists(() -> listener.accept(kind)));
    }

    /** The namespaces that the operator serves. A single empty name stands for all namespaces. */
    public Set<String> scopes() {
        return namespaces.isEmpty() ? Set.of("") : namespaces;
    }

    /** Whether any cache has lost its connection to the API server. A kind that is absent or forbidden does not count. */
    public boolean interrupted() {
        return caches.values().stream().anyMatch(Cache::interrupted);
    }

    /** Whether a change of the topic would be seen. */
    public boolean covers(Topic topic) {
        return caches.containsKey(topic.kind())
                && !cache(topic.kind()).blind()
                && (namespaces.isEmpty()
                        || !topic.kind().namespaced()
                        || Topic.spansNamespaces(topic.tag())
                        || namespaces.contains(topic.namespace()));
    }

    @Override
    public Future<?> start() {
        return startOn(Loop.on(context));
    }

    /** Starts the watches on the loop, without deploying the verticle. */
    public Future<?> startOn(Loop loop) {
        caches.forEach((kind, cache) -> {
            Set<String> scopes = kind.namespaced() ? scopes() : Set.of("");
            CrdWatch crd = new CrdWatch(loop, api, kind);
            scopes.forEach(namespace -> reflectors.add(new Reflector(loop, api, cache, namespace, crd)));
        });
        return Future.all(reflectors.stream().map(Reflector::start).toList());
    }

    @Override
    public Future<?> stop() {
        reflectors.forEach(Reflector::stop);
        return Future.succeededFuture();
    }
}
