package dev.rekindle.kube.control;

import dev.rekindle.kube.Backoff;
import dev.rekindle.kube.Loop;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.Predicate;

/**
 * Runs one pass for a key at a time. A key added during its pass gets exactly one more; a failed pass is tried again
 * without end; no key is ever dropped. Not thread-safe: everything happens on the loop's one thread.
 */
public final class WorkQueue<K> {
    static final Backoff RETRY = new Backoff(Duration.ofMillis(20), Duration.ofSeconds(15));

    static final int LOW_PRIORITY_SHARE = 20;

    private final Function<K, Uni<Next>> pass;
    private final Loop loop;
    private final IntSupplier width;

    private final Predicate<K> canWait;
    private final FairQueue<K> ready;
    private final FairQueue<K> lowPriority;
    private final Set<K> running = new HashSet<>();
    private final Set<K> addedWhileRunning = new HashSet<>();
    private final Map<K, Integer> failures = new HashMap<>();
    private final Map<K, Runnable> timers = new HashMap<>();
    private long started;
    private boolean drainScheduled;
    private boolean closed;

    /**
     * Creates a queue in which at most {@code width} keys have a pass under way, and the keys of different groups take
     * turns.
     *
     * @param canWait matches the keys of low priority, which get only one pass in {@value #LOW_PRIORITY_SHARE} while
     *     other keys are due
     */
    public WorkQueue(
            Function<K, Uni<Next>> pass, Function<K, String> group, Predicate<K> canWait, Loop loop, int width) {
        this(pass, group, canWait, loop, () -> width);
    }

    /** The same, with a width that is asked for whenever a key is added or a pass ends. */
    WorkQueue(
            Function<K, Uni<Next>> pass,
            Function<K, String> group,
            Predicate<K> canWait,
            Loop loop,
            IntSupplier width) {
        this.canWait = canWait;
        this.ready = new FairQueue<>(group);
        this.lowPriority = new FairQueue<>(group);
        this.pass = pass;
        this.loop = loop;
        this.width = width;
    }

    public void add(K key) {
        if (running.contains(key)) {
            addedWhileRunning.add(key);
        } else {
            enqueue(key);
        }
        drainSoon();
    }

    private void enqueue(K key) {
        if (!canWait.test(key)) {
            lowPriority.remove(key);
            ready.add(key);
        } else {
            ready.remove(key);
            lowPriority.add(key);
        }
    }

    /** How many keys are due and not yet under way. From another thread it may be a little stale. */
    public int depth() {
        return ready.size() + lowPriority.size();
    }

    /** Starts no further pass. */
    public void close() {
        closed = true;
        timers.values().forEach(Runnable::run);
    }

    // Passes never start within this call. A pass that ends without waiting would otherwise nest, or keep the thread
    // from other work.
    private void drainSoon() {
        if (!drainScheduled && !closed && depth() > 0 && running.size() < width.getAsInt()) {
            drainScheduled = true;
            loop.soon(this::drain);
        }
    }

    private void drain() {
        drainScheduled = false;
        for (int free = width.getAsInt() - running.size(); free > 0 && !closed && depth() > 0; free--) {
            boolean takeLowPriority =
                    ready.size() == 0 || (lowPriority.size() > 0 && ++started % LOW_PRIORITY_SHARE == 0);
            start((takeLowPriority ? lowPriority : ready).take());
        }
    }

    private void start(K key) {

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
            enqueue(key);
        } else if (next instanceof Next.After after && !closed) {
            timers.put(key, loop.schedule(after.delay(), () -> add(key)));
        }
        drainSoon();
    }
}
