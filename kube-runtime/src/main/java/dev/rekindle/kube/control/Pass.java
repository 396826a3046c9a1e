package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** One look at one object. Whatever is read through it wakes that object's controller when it changes. */
public record Pass(Kube kube, Waiter waiter, String namespace) {

    /** The same pass, for an object without a namespace whose children have one. */
    public Pass in(String otherNamespace) {
        return new Pass(kube, waiter, otherNamespace);
    }

    /** For writes, and for reads that should wake nobody. */
    public KubeApi api() {
        return kube.api();
    }

    /** In whole seconds, as Kubernetes keeps time. */
    public Instant now() {
        return kube.clock().instant().truncatedTo(ChronoUnit.SECONDS);
    }

    @CheckReturnValue
    public <T extends HasMetadata> Uni<Optional<T>> fresh(Kind<T> kind, ObjectKey key) {
        note(Topic.object(kind, key));
        return api().get(kind, key);
    }

    /** An object in the waiter's own namespace. */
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

    /** Those of every namespace that is served. */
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
        return api().list(Kind.POD, Query.in(namespace()), pod -> !Collections.disjoint(Pods.claimNames(pod), claims));
    }

    /** Trimmed, and possibly stale. */
    public <T extends HasMetadata> Optional<T> cached(Kind<T> kind, ObjectKey key) {
        note(Topic.object(kind, key));
        return kube.watches().cache(kind).get(key);
    }

    public <T extends HasMetadata> Optional<T> cached(Kind<T> kind, String name) {
        return cached(kind, keyOf(kind, name));
    }

    /** Trimmed, and possibly stale. The tags are those of {@link Watched}. */
    public <T extends HasMetadata> List<T> tagged(Kind<T> kind, String tag) {
        note(new Topic(kind, namespace(), tag));
        return kube.watches().cache(kind).tagged(namespace(), tag);
    }

    /** The cached object if it is as expected, else a fresh one: bad news is never taken from a cache. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<Optional<T>> confirmed(Kind<T> kind, ObjectKey key, Predicate<T> expected) {
        Optional<T> cached = cached(kind, key).filter(expected);
        return cached.isPresent() ? just(cached) : fresh(kind, key);
    }

    /** Asks to be woken by a change, without reading. */
    public void note(Topic topic) {
        kube.interests().add(waiter, topic);
    }

    private ObjectKey keyOf(Kind<?> kind, String name) {
        return kind.namespaced() ? new ObjectKey(namespace, name) : ObjectKey.clusterScoped(name);
    }
}
