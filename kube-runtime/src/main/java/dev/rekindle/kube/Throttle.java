package dev.rekindle.kube;

import io.smallrye.mutiny.Uni;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Holds every call back for as long as the API server has asked. It repeats none. A list or a watch waits too, but starts no pause. Safe from any thread. */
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
        // One kind whose cache cannot start answers every list and watch so, and must not stop the others.
        return inTurn(() -> next.send(method, path, body)
                .onFailure(failure -> !Pages.isPage(path))
                .invoke(this::heed));
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return inTurn(() -> next.stream(path, onLine));
    }

    private <T> Uni<T> inTurn(Supplier<Uni<T>> call) {
        // A copy, since a caller that leaves cancels what it waits for.
        return Uni.createFrom()
                .deferred(() ->
                        pause.isDone() ? call.get() : Async.from(pause::copy).chain(() -> inTurn(call)));
    }

    private synchronized void heed(Throwable failure) {
        if (failure instanceof ApiException answer && pause.isDone()) {
            answer.askedToWait().ifPresent(delay -> {
                CompletableFuture<Void> started = new CompletableFuture<>();
                pause = started;
                timers.schedule(delay, () -> started.complete(null));
            });
        }
    }
}
