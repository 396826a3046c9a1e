package dev.rekindle.kube.control;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Waiting keys, in one line for each group. The lines take turns, so a long one holds up no other. */
final class Turns<K> {
    private final Function<K, String> group;
    private final Map<String, Set<K>> lines = new LinkedHashMap<>();
    private int size;

    Turns(Function<K, String> group) {
        this.group = group;
    }

    /** One that already waits keeps its place. */
    void add(K key) {
        if (lines.computeIfAbsent(group.apply(key), name -> new LinkedHashSet<>())
                .add(key)) {
            size++;
        }
    }

    int size() {
        return size;
    }

    void remove(K key) {
        Set<K> line = lines.get(group.apply(key));
        if (line != null && line.remove(key)) {
            size--;
            if (line.isEmpty()) {
                lines.remove(group.apply(key));
            }
        }
    }

    /** There must be one. */
    K take() {
        String name = lines.keySet().iterator().next();
        Set<K> line = requireNonNull(lines.remove(name));
        K key = line.iterator().next();
        line.remove(key);
        size--;
        if (!line.isEmpty()) {
            lines.put(name, line);
        }
        return key;
    }
}
