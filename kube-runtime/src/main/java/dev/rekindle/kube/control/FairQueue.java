package dev.rekindle.kube.control;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Waiting keys, in one queue for each group. The groups take turns, so a long queue holds up no other group. */
final class FairQueue<K> {
    private final Function<K, String> group;
    private final Map<String, Set<K>> queues = new LinkedHashMap<>();
    private int size;

    FairQueue(Function<K, String> group) {
        this.group = group;
    }

    /** Adds the key. A key that is already waiting keeps its place. */
    void add(K key) {
        if (queues.computeIfAbsent(group.apply(key), name -> new LinkedHashSet<>())
                .add(key)) {
            size++;
        }
    }

    int size() {
        return size;
    }

    void remove(K key) {
        Set<K> queue = queues.get(group.apply(key));
        if (queue != null && queue.remove(key)) {
            size--;
            if (queue.isEmpty()) {
                queues.remove(group.apply(key));
            }
        }
    }

    /** Removes the first key of the group whose turn it is. At least one key must be waiting. */
    K take() {
        String name = queues.keySet().iterator().next();
        Set<K> queue = requireNonNull(queues.remove(name));
        K key = queue.iterator().next();
        queue.remove(key);
        size--;
        if (!queue.isEmpty()) {
            queues.put(name, queue);
        }
        return key;
    }
}
