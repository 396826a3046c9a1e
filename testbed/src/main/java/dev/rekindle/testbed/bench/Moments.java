package dev.rekindle.testbed.bench;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** When something first happened to each Restore, by {@link System#nanoTime}. Safe from any thread. */
final class Moments {
    enum Moment {
        JOB_CREATED,
        JOB_RELEASED,
        COMPLETED,
        CLEANED_UP
    }

    private record Key(String restore, Moment moment) {}

    private final Map<Key, CompletableFuture<Long>> times = new ConcurrentHashMap<>();
    private final CompletableFuture<Long> abandoned = new CompletableFuture<>();

    /** Records a moment, and returns whether this Restore reached it for the first time. */
    boolean mark(String restore, Moment moment) {
        return of(restore, moment).complete(System.nanoTime());
    }

    /** Fails every wait, since no figure would mean anything. */
    void abandon(Throwable cause) {
        abandoned.completeExceptionally(cause);
    }

    /** Waits until all the Restores have reached the moment, and returns the time of the last. */
    long last(List<String> restores, Moment moment) {
        return restores.stream()
                .mapToLong(name -> of(name, moment)
                        .applyToEither(abandoned, time -> time)
                        .orTimeout(Stage.PATIENCE.toSeconds(), TimeUnit.SECONDS)
                        .join())
                .max()
                .orElseThrow();
    }

    private CompletableFuture<Long> of(String restore, Moment moment) {
        return times.computeIfAbsent(new Key(restore, moment), key -> new CompletableFuture<>());
    }
}
