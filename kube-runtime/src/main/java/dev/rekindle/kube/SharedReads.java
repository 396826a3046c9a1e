package dev.rekindle.kube;

import static java.util.Objects.requireNonNull;

import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Lets those who want the same thing read it once. Nobody joins a read that is under way, which could miss a change
 * made before they asked: they share the next one. Safe from any thread.
 */
final class SharedReads<T> {
    /** For each path that is being read, the answer that later askers wait for, if there are any. */
    private final Map<String, Optional<CompletableFuture<T>>> next = new HashMap<>();

    private final Function<String, Uni<T>> read;

    SharedReads(Function<String, Uni<T>> read) {
        this.read = read;
    }

    /** The answer is shared, so nobody may change it. */
    @CheckReturnValue
    Uni<T> of(String path) {
        // A copy, since a caller that leaves cancels what it waits for.
        return Async.from(() -> ask(path).copy());
    }

    private CompletableFuture<T> ask(String path) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        synchronized (next) {
            Optional<CompletableFuture<T>> awaited = next.putIfAbsent(path, Optional.empty());
            if (awaited != null) {
                next.put(path, awaited.or(() -> Optional.of(answer)));
                return awaited.orElse(answer);
            }
        }
        start(path, answer);
        return answer;
    }

    private void start(String path, CompletableFuture<T> answer) {
        Uni.createFrom()
                .deferred(() -> read.apply(path))
                .onTermination()
                .invoke(() -> takeNext(path).ifPresent(later -> start(path, later)))
                .subscribe()
                .with(answer::complete, answer::completeExceptionally);
    }

    private Optional<CompletableFuture<T>> takeNext(String path) {
        synchronized (next) {
            Optional<CompletableFuture<T>> awaited = requireNonNull(next.remove(path));
            awaited.ifPresent(later -> next.put(path, Optional.empty()));
            return awaited;
        }
    }
}
