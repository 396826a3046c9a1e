package dev.rekindle.kube;

import io.smallrye.mutiny.Uni;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds every call back for as long as the API server has asked with a 429 answer. It repeats no call. Lists and
 * watches wait too, but their own 429 starts no pause. Safe from any thread.
 */
public final class Throttle implements Channel {
    private final Channel next;
    private final Loop timers;
    private volatile CompletableFuture<Void> pause = CompletableFuture.completedFuture(null);

    public Throttle(Channel next, Loop timers) {
        this.next = next;
        this.timers = timers;
    }

    @Override
    public Uni<String> send(String method, String path, @Nullable Object body) {
        // If the API server's cache of one kind cannot start, every list of that kind gets a 429. That must not stop
        // the other kinds.
        return afterPause(() -> next.send(method, path, body)
                .onFailure(failure -> !Pages.isPage(path))
                .invoke(this::pauseIfAsked));
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return afterPause(() -> next.stream(path, onLine));
    }

    private <T> Uni<T> afterPause(Supplier<Uni<T>> call) {
        // Each caller waits on a copy of the pause, since a caller that is cancelled also cancels what it waits for.
        return Uni.createFrom()
                .deferred(() ->
                        pause.isDone() ? call.get() : Async.from(pause::copy).chain(() -> afterPause(call)));
    }

    private synchronized void pauseIfAsked(Throwable failure) {
        if (failure instanceof ApiException answer && pause.isDone()) {
            answer.askedToWait().ifPresent(delay -> {
                CompletableFuture<Void> started = new CompletableFuture<>();
                pause = started;
                timers.schedule(delay, () -> started.complete(null));
            });
        }
    }
}
