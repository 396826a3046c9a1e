package dev.rekindle.kube.watch;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.bus.Waiter;
import dev.rekindle.kube.Kind;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;

/**
 * Records which pass has read what. A pass notes each topic before reading it, so any later change wakes the pass, and
 * no wait can lack its wake-up. Safe from any thread.
 */
public final class Interests {
    private final Map<Topic, Set<Waiter>> waiters = new HashMap<>();
    private final Map<Waiter, Set<Topic>> topics = new HashMap<>();
    private final Map<Waiter, Duration> timers = new HashMap<>();

    public synchronized void add(Waiter waiter, Topic topic) {
        waiters.computeIfAbsent(topic, unused -> new HashSet<>()).add(waiter);
        topics.computeIfAbsent(waiter, unused -> new HashSet<>()).add(topic);
    }

    /** Records that the pass waits for a moment, which no change announces. The shortest delay counts. */
    public synchronized void addTimer(Waiter waiter, Duration delay) {
        timers.merge(waiter, delay, BinaryOperator.minBy(Duration::compareTo));
    }

    public synchronized Optional<Duration> timerOf(Waiter waiter) {
        return Optional.ofNullable(timers.get(waiter));
    }

    public synchronized void forget(Waiter waiter) {
        timers.remove(waiter);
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
