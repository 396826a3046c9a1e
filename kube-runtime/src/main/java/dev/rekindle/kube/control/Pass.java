package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * One run of a reconciler for one object. A read is a subscription: when anything that was read through the pass
 * changes, the object gets another pass.
 */
public record Pass(Kube kube, Waiter waiter, String namespace) {

    /** The same pass, for an object without a namespace whose children have one. */
    public Pass in(String otherNamespace) {
        return new Pass(kube, waiter, otherNamespace);
    }

    /** The API client, for writes and for reads that should wake no pass. */
    public KubeApi api() {
        return kube.api();
    }

    /** The time in whole seconds, as Kubernetes keeps it. */
    public Instant now() {
        return kube.clock().instant().truncatedTo(ChronoUnit.SECONDS);
    }

    @CheckReturnValue
    public <T extends HasMetadata> Uni<Optional<T>> fresh(Kind<T> kind, ObjectKey key) {
        note(Topic.object(kind, key));
        return api().get(kind, key);
    }

    /** Reads an object of the pass's namespace, or an object that has no namespace. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<Optional<T>> fresh(Kind<T> kind, String name) {
        return fresh(kind, keyOf(kind, name));
    }

    @CheckReturnValue
    public <T extends HasMetadata> Uni<List<T>> freshList(Kind<T> kind, Query query) {
        note(Topic.anyIn(kind, query.namespace()));
        return api().list(kind, query);
    }

    /** See {@link KubeApi#listBeyondDoubt}. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<List<T>> freshListBeyondDoubt(
            Kind<T> kind, Query query, Predicate<JsonNode> matters) {
        note(Topic.anyIn(kind, query.namespace()));
        return api().listBeyondDoubt(kind, query, matters);
    }

    /** Lists the objects of every namespace that the operator serves. Their changes wake no pass. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<List<T>> freshEverywhere(Kind<T> kind) {
        return freshEverywhereBeyondDoubt(kind, unreadable -> false);
    }

    /** See {@link KubeApi#listBeyondDoubt}. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<List<T>> freshEverywhereBeyondDoubt(Kind<T> kind, Predicate<JsonNode> matters) {
        return each(kube.watches().scopes(), scope -> api().listBeyondDoubt(kind, Query.in(scope), matters))
                .map(lists -> lists.stream().flatMap(List::stream).toList());
    }

    /** The Pods of the namespace that mount any of the claims, whether they have ended or not. */
    @CheckReturnValue
    public Uni<List<Pod>> freshPodsMounting(Collection<String> claims) {
        if (claims.isEmpty()) {
            return just(List.of());
        }
        claims.forEach(claim -> note(new Topic(Kind.POD, namespace(), Watched.mounting(claim))));
        return api().listPodsMounting(namespace(), claims);
    }

    /**
     * Reads an object from the cache.
     *
     * @deprecated The object is trimmed and possibly stale, and its type does not say so. Use {@link #fresh}.
     */
    @Deprecated
    @SuppressWarnings("InlineMeSuggester") // The body uses internal types, which callers must not copy.
    public <T extends HasMetadata> Optional<T> cached(Kind<T> kind, ObjectKey key) {
        return new Caches(this).get(kind, key).map(Trimmed::keptFields);
    }

    /**
     * Reads an object of the pass's namespace from the cache.
     *
     * @deprecated The object is trimmed and possibly stale, and its type does not say so. Use {@link #fresh}.
     */
    @Deprecated
    @SuppressWarnings("InlineMeSuggester") // The body uses internal types, which callers must not copy.
    public <T extends HasMetadata> Optional<T> cached(Kind<T> kind, String name) {
        return new Caches(this).get(kind, name).map(Trimmed::keptFields);
    }

    /**
     * Reads the objects with one of the tags of {@link Watched} from the cache.
     *
     * @deprecated The objects are trimmed and possibly stale, and their type does not say so. Use {@link #freshList}.
     */
    @Deprecated
    @SuppressWarnings("InlineMeSuggester") // The body uses internal types, which callers must not copy.
    public <T extends HasMetadata> List<T> tagged(Kind<T> kind, String tag) {
        return Trimmed.keptFieldsOf(new Caches(this).tagged(kind, tag));
    }

    /**
     * Gives the cached object if it is as expected, and otherwise reads it afresh.
     *
     * @deprecated The object may be trimmed, and its type does not say so. Use {@link #fresh}.
     */
    @Deprecated
    @CheckReturnValue
    public <T extends HasMetadata> Uni<Optional<T>> confirmed(Kind<T> kind, ObjectKey key, Predicate<T> expected) {
        return new Caches(this)
                .confirmed(kind, key, cached -> expected.test(cached.keptFields()))
                .map(found -> found.map(Trimmed::keptFields));
    }

    /** Asks to be woken by a change, without reading. */
    public void note(Topic topic) {
        kube.interests().add(waiter, topic);
    }

    /** Asks for another pass within this time, whatever the pass itself ends with. */
    public void wakeWithin(Duration delay) {
        kube.interests().addTimer(waiter, delay);
    }

    private ObjectKey keyOf(Kind<?> kind, String name) {
        return kind.namespaced() ? new ObjectKey(namespace, name) : ObjectKey.clusterScoped(name);
    }
}
