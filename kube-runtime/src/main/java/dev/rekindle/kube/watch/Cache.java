package dev.rekindle.kube.watch;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.KubeApi;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The last known state of one kind. It may lag, so it wakes passes and decides nothing that changes data. Safe from any
 * thread.
 */
public final class Cache<T extends HasMetadata> {
    /** Told after each change, on the watch's thread. */
    @FunctionalInterface
    public interface Listener {
        void changed(ObjectKey key, Set<Topic> topics);
    }

    /**
     * A cached object. It is absent if the watch does not keep it, or if it could not be decoded. A change of its key
     * is still announced, so that its controller can report the cause.
     */
    record Entry<T>(String version, Optional<T> object) {}

    private final WatchSpec<T> spec;
    private final Map<ObjectKey, Entry<T>> entries = new ConcurrentHashMap<>();
    private final Map<Topic, Set<ObjectKey>> index = new ConcurrentHashMap<>();
    private final List<Runnable> afterListing = new CopyOnWriteArrayList<>();
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();

    private final Set<ObjectKey> withoutObject = ConcurrentHashMap.newKeySet();
    private final Set<String> listingIn = ConcurrentHashMap.newKeySet();
    private final Set<String> blindIn = ConcurrentHashMap.newKeySet();

    private final Set<String> interruptedIn = ConcurrentHashMap.newKeySet();

    public Cache(WatchSpec<T> spec) {
        this.spec = spec;
    }

    public WatchSpec<T> spec() {
        return spec;
    }

    public void listen(Listener listener) {
        listeners.add(listener);
    }

    /**
     * Adds a listener for each fresh list. No change announces an object that was created and deleted while the watch
     * was down.
     */
    public void listenForLists(Runnable listener) {
        afterListing.add(listener);
    }

    /**
     * Whether the kind cannot be listed in some namespace, so that changes go unseen and an absent object may exist.
     */
    public boolean blind() {
        return !blindIn.isEmpty();
    }

    /**
     * Records whether the kind can be listed. Losing the list wakes the passes that read the kind, so that they stop
     * relying on the watch.
     */
    void setBlind(String namespace, boolean blind) {
        if (!blind) {
            blindIn.remove(namespace);
        } else if (blindIn.add(namespace)) {
            listed();
        }
    }

    /** Whether a watch has failed and has not been taken up again, so that the cache may be missing changes. */
    boolean interrupted() {
        return !interruptedIn.isEmpty();
    }

    void setInterrupted(String namespace, boolean interrupted) {
        if (interrupted) {
            interruptedIn.add(namespace);
        } else {
            interruptedIn.remove(namespace);
        }
    }

    /** A list fills the cache in the order of the names, and not of the writes. */
    void setListing(String namespace, boolean listing) {
        if (listing) {
            listingIn.add(namespace);
        } else {
            listingIn.remove(namespace);
        }
    }

    void listed() {
        afterListing.forEach(Runnable::run);
    }

    public Optional<T> get(ObjectKey key) {
        return Optional.ofNullable(entries.get(key)).flatMap(Entry::object);
    }

    /**
     * Whether the cache may stand in for a list of the namespace: its watch is connected and in order, and it holds every object that it
     * has heard of.
     */
    public boolean isWholeIn(String namespace) {
        return !blind()
                && !interrupted()
                && listingIn.isEmpty()
                && withoutObject.stream().noneMatch(key -> key.namespace().equals(namespace));
    }

    public List<ObjectKey> keys() {
        return List.copyOf(entries.keySet());
    }

    public List<T> all() {
        return entries.values().stream()
                .flatMap(entry -> entry.object().stream())
                .toList();
    }

    public List<T> tagged(String namespace, String tag) {
        return index.getOrDefault(new Topic(spec.kind(), namespace, tag), Set.of()).stream()
                .flatMap(key -> get(key).stream())
                .toList();
    }

    void put(JsonNode json, KubeApi api) {
        ObjectKey key = KubeApi.keyOf(json);
        String version = json.path("metadata").path("resourceVersion").asString("");
        Entry<T> known = entries.get(key);
        if (known == null || !known.version().equals(version)) {
            Optional<T> object =
                    spec.kept().test(json) ? api.decodeOrSkip(spec.kind(), json, spec.trim()) : Optional.empty();
            replace(key, new Entry<>(version, object));
        }
    }

    void remove(ObjectKey key) {
        replace(key, null);
    }

    /**
     * After a fresh list, drops the objects that were deleted while the watch was down. An empty namespace means all
     * namespaces.
     */
    void retain(String namespace, Set<ObjectKey> listed) {
        keys().stream()
                .filter(key -> (namespace.isEmpty() || namespace.equals(key.namespace())) && !listed.contains(key))
                .forEach(this::remove);
    }

    private void replace(ObjectKey key, @Nullable Entry<T> entry) {
        if (entry != null && entry.object().isEmpty()) {
            withoutObject.add(key);
        } else {
            withoutObject.remove(key);
        }
        Set<Topic> before = tags(key, entry == null ? entries.remove(key) : entries.put(key, entry));
        Set<Topic> after = tags(key, entry);
        after.forEach(tag -> index.compute(tag, (unused, keys) -> {
            Set<ObjectKey> tagged = keys == null ? ConcurrentHashMap.newKeySet() : keys;
            tagged.add(key);
            return tagged;
        }));
        before.stream()
                .filter(tag -> !after.contains(tag))
                .forEach(tag -> index.computeIfPresent(
                        tag, (unused, keys) -> keys.remove(key) && keys.isEmpty() ? null : keys));

        Set<Topic> changed = new HashSet<>(before);
        changed.addAll(after);
        changed.add(Topic.object(spec.kind(), key));
        changed.add(Topic.anyIn(spec.kind(), key.namespace()));
        listeners.forEach(listener -> listener.changed(key, changed));
    }

    private Set<Topic> tags(ObjectKey key, @Nullable Entry<T> entry) {
        return Stream.ofNullable(entry)
                .flatMap(present -> present.object().stream())
                .flatMap(object -> spec.tags().apply(object).stream())
                .map(tag -> new Topic(spec.kind(), Topic.spansNamespaces(tag) ? "" : key.namespace(), tag))
                .collect(toSet());
    }
}
