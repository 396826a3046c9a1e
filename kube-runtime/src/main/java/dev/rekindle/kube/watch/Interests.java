package dev.rekindle.kube.watch;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.bus.Waiter;
import dev.rekindle.kube.Kind;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Records which pass has read what. A pass notes each topic before reading it, so any later change wakes the pass, and
 * no wait can lack its wake-up. Safe from any thread.
 */
public final class Interests {
    private final Map<Topic, Set<Waiter>> waiters = new HashMap<>();
    private final Map<Waiter, Set<Topic>> topics = new HashMap<>();

    public synchronized void add(Waiter waiter, Topic topic) {
        waiters.computeIfAbsent(topic, unused -> new HashSet<>()).add(waiter);
        topics.computeIfAbsent(waiter, unused -> new HashSet<>()).add(topic);
    }

    public synchronized void forget(Waiter waiter) {
        for (Topic topic : requireNonNullElse(topics.remove(waiter), Set.<Topic>of())) {
            waiters.computeIfPresent(topic, (unused, set) -> set.remove(waiter) && set.isEmpty() ? null : set);
        }
    }

    public synchronized List<Topic> of(Waiter waiter) {
        return List.copyOf(topics.getOrDefault(waiter, Set.of()));
    }

    public synchronized Set<Waiter> inAny(Kind<?> kind) {
        return in(waiters.keySet().stream()
                .filter(topic -> topic.kind().equals(kind))
                .toList());
    }

    public synchronized Set<Waiter> in(Collection<Topic> changed) {
        return changed.stream()
                .flatMap(topic -> waiters.getOrDefault(topic, Set.of()).stream())
                .collect(toSet());
    }
}
