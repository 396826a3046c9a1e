package dev.rekindle.kube.control.internal;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.watch.Cache;
import dev.rekindle.kube.watch.Topic;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The controllers' only way to read the caches. Every object comes back as {@link Trimmed}. A read wakes the pass when
 * the object changes, unless the method's name starts with "peek".
 */
public record Caches(Pass pass) {
    /** Reads an object of the pass's namespace, or an object that has no namespace. */
    public <T extends HasMetadata> Optional<Trimmed<T>> get(Kind<T> kind, String name) {
        return get(kind, kind.namespaced() ? new ObjectKey(pass.namespace(), name) : ObjectKey.clusterScoped(name));
    }

    public <T extends HasMetadata> Optional<Trimmed<T>> get(Kind<T> kind, ObjectKey key) {
        pass.note(Topic.object(kind, key));
        return cache(kind).get(key).map(Trimmed::of);
    }

    /** Reads the objects of the pass's namespace that have one of the tags of {@link Watched}. */
    public <T extends HasMetadata> List<Trimmed<T>> tagged(Kind<T> kind, String tag) {
        pass.note(new Topic(kind, pass.namespace(), tag));
        return peekTagged(kind, tag);
    }

    /** Reads the objects of every namespace that have one of the tags of {@link Watched} that span namespaces. */
    public <T extends HasMetadata> List<Trimmed<T>> everywhere(Kind<T> kind, String tag) {
        return new Caches(pass.in("")).tagged(kind, tag);
    }

    /**
     * Gives the cached object if it is as expected, and otherwise reads it afresh. A cache may be behind, so it is
     * never the only witness of bad news.
     */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<Optional<Trimmed<T>>> confirmed(
            Kind<T> kind, ObjectKey key, Predicate<Trimmed<T>> expected) {
        Optional<Trimmed<T>> cached = get(kind, key).filter(expected);
        return cached.isPresent() ? just(cached) : pass.fresh(kind, key).map(found -> found.map(Trimmed::of));
    }

    /** Gives the object that the pass is about. Its own controller watches it already. */
    public <T extends HasMetadata> Optional<Trimmed<T>> peekOwn(Kind<T> kind) {
        return cache(kind).get(pass.waiter().key()).map(Trimmed::of);
    }

    public <T extends HasMetadata> List<Trimmed<T>> peekTagged(Kind<T> kind, String tag) {
        return cache(kind).tagged(pass.namespace(), tag).stream()
                .map(Trimmed::of)
                .toList();
    }

    /** Gives the objects of every namespace that the operator serves. */
    public <T extends HasMetadata> List<Trimmed<T>> peekAll(Kind<T> kind) {
        return cache(kind).all().stream().map(Trimmed::of).toList();
    }

    /**
     * Whether the cache holds this very version of the object. A watch keeps the order of the writes, so the cache then
     * also holds every earlier write to that kind in the namespace.
     */
    public <T extends HasMetadata> boolean hasCaughtUpWith(Kind<T> kind, T object) {
        return cache(kind)
                .get(ObjectKey.of(object))
                .filter(cached -> cached.getMetadata()
                        .getResourceVersion()
                        .equals(object.getMetadata().getResourceVersion()))
                .isPresent();
    }

    /** Whether the cache is connected, and lacks no object of the pass's namespace that it has heard of. */
    public boolean isWhole(Kind<?> kind) {
        return cache(kind).isWholeIn(pass.namespace());
    }

    /** Whether the operator cannot list the kind, so that an object may exist though the cache lacks it. */
    public boolean blind(Kind<?> kind) {
        return cache(kind).blind();
    }

    private <T extends HasMetadata> Cache<T> cache(Kind<T> kind) {
        return pass.kube().watches().cache(kind);
    }
}
