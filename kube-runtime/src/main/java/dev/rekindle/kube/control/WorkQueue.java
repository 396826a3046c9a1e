package dev.rekindle.kube.control;

import dev.rekindle.kube.Backoff;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Runs one pass for a key at a time. A key added during its pass gets exactly one more; a failed pass is tried again
 * without end; no key is ever dropped. Not thread-safe: everything happens on the scheduler's one thread.
 */
public final class WorkQueue<K> {
    /** The queue's thread and clock. */
    @FunctionalInterface
    public interface Scheduler {
        /** Runs the task later, never within this call, and returns a way to call it off. */
        Runnable schedule(Duration delay, Runnable task);
    }

    static final Backoff RETRY = new Backoff(Duration.ofMillis(20), Duration.ofSeconds(15));

    private final Function<K, Uni<Next>> pass;
    private final Scheduler scheduler;
    private final int width;

    private final Set<K> ready = new LinkedHashSet<>();
    private final Set<K> running = new HashSet<>();
    private final Set<K> addedWhileRunning = new HashSet<>();
    private final Map<K, Integer> failures = new HashMap<>();
    private final Map<K, Runnable> timers = new HashMap<>();
    private boolean drainScheduled;
    private boolean closed;

    /** At most {@code width} keys have a pass under way. */
    public WorkQueue(Function<K, Uni<Next>> pass, Scheduler scheduler, int width) {
        this.pass = pass;
        this.scheduler = scheduler;
        this.width = width;
    }

    public void add(K key) {
        (running.contains(key) ? addedWhileRunning : ready).add(key);
        drainSoon();
    }

    /** How many keys are due and not yet under way. From another thread it may be a little stale. */
    public int depth() {
        return ready.size();
    }

    /** Starts no further pass. */
    public void close() {
        closed = true;
        timers.values().forEach(Runnable::run);
    }

    // Never at once: a pass that ends without waiting would otherwise nest, or keep the thread from other work.
    private void drainSoon() {
        if (!drainScheduled && !closed && !ready.isEmpty()) {
            drainScheduled = true;
            scheduler.schedule(Duration.ZERO, this::drain);
        }
    }

    private void drain() {
        drainScheduled = false;
        if (!closed) {
            ready.stream().limit(width - running.size()).toList().forEach(this::start);
        }
    }

    private void start(K key) {
        ready.remove(key);
        running.add(key);
        Optional.ofNullable(timers.remove(key)).ifPresent(Runnable::run);
        Uni.createFrom()
                .deferred(() -> pass.apply(key))
                .subscribe()
                .with(
                        next -> {
                            failures.remove(key);
                            finish(key, next);
                        },
                        failure -> finish(key, new Next.After(RETRY.after(failures.merge(key, 1, Integer::sum) - 1))));
    }

    private void finish(K key, Next next) {
        running.remove(key);
        if (addedWhileRunning.remove(key)) {
            ready.add(key);
        } else if (next instanceof Next.After after && !closed) {
            timers.put(key, scheduler.schedule(after.delay(), () -> add(key)));
        }
        drainSoon();
    }
}
