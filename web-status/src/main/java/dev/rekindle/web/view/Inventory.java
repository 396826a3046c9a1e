package dev.rekindle.web.view;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.restore.Restore;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Restores, OpsRequests and recoveries, kept sorted as they change so that no page has to sort them. Use it on one
 * thread.
 */
public final class Inventory {
    private final Map<String, Entry> byIdentity = new HashMap<>();
    private final SortedSet<Entry> ordered = new TreeSet<>(Entry.NEWEST_FIRST);
    private final Map<String, Integer> perNamespace = new HashMap<>();

    public void add(HasMetadata object) {
        remove(object.getKind(), ObjectKey.of(object));
        Entry entry = Entry.of(object);
        byIdentity.put(entry.kind() + " " + ObjectKey.of(object), entry);
        ordered.add(entry);
        perNamespace.merge(entry.namespace(), 1, Integer::sum);
    }

    /** Removes an object, and returns whether the object was present. */
    public boolean remove(String kind, ObjectKey key) {
        Entry old = byIdentity.remove(kind + " " + key);
        if (old != null) {
            ordered.remove(old);
            perNamespace.computeIfPresent(old.namespace(), (namespace, count) -> count == 1 ? null : count - 1);
        }
        return old != null;
    }

    public Set<String> namespaces() {
        return Set.copyOf(perNamespace.keySet());
    }

    public List<HasMetadata> newestFirst() {
        return matching(entry -> true);
    }

    /** The matching objects, newest first. */
    public List<HasMetadata> matching(Predicate<Entry> wanted) {
        return ordered.stream().filter(wanted).map(Entry::object).toList();
    }

    public List<Restore> restores() {
        return newestFirst().stream()
                .filter(Restore.class::isInstance)
                .map(Restore.class::cast)
                .toList();
    }
}
