package dev.rekindle.kube;

import static java.util.Objects.requireNonNull;

import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * Lets callers that want the same path share one read. No caller joins a read that is under way, since that read could
 * miss a change made before the caller asked. Such callers share the next read. Safe from any thread.
 */
final class SharedReads<T> {
    private record Caller<T>(Consumer<T> onPart, CompletableFuture<Void> end) {
        void hand(T part) {
            try {
                if (!end.isDone()) {
                    onPart.accept(part);
                }
            } catch (RuntimeException ownFault) {
                end.completeExceptionally(ownFault);
            }
        }
    }

    /** For each path that is being read, the callers that have asked since that read began. */
    private final Map<String, List<Caller<T>>> waiting = new HashMap<>();

    private final BiFunction<String, Consumer<T>, Uni<?>> read;

    /** A read hands over its answer in parts, such as the items of a list, so that it need not keep them. */
    SharedReads(BiFunction<String, Consumer<T>, Uni<?>> read) {
        this.read = read;
    }

    /**
     * Reads the path. The parts are shared, so no caller may change one. They may arrive on another thread, one at a
     * time.
     */
    @CheckReturnValue
    Uni<Void> of(String path, Consumer<T> onPart) {
        return Async.from(() -> {
            Caller<T> caller = new Caller<>(onPart, new CompletableFuture<>());
            if (!joinsNext(path, caller)) {
                start(path, List.of(caller));
            }
            return caller.end();
        });
    }

    /** How many callers wait for a read that has not begun. */
    synchronized int queued() {
        return waiting.values().stream().mapToInt(List::size).sum();
    }

    private synchronized boolean joinsNext(String path, Caller<T> caller) {
        List<Caller<T>> next = waiting.putIfAbsent(path, new ArrayList<>());
        return next != null && next.add(caller);
    }

    private void start(String path, List<Caller<T>> callers) {
        Uni.createFrom()
                .<Object>deferred(() -> read.apply(path, part -> callers.forEach(caller -> caller.hand(part))))
                .onTermination()
                .invoke(() -> {
                    List<Caller<T>> next = takeNext(path);
                    if (!next.isEmpty()) {
                        start(path, next);
                    }
                })
                .subscribe()
                .with(
                        whole -> callers.forEach(caller -> caller.end().complete(null)),
                        failure -> callers.forEach(caller -> caller.end().completeExceptionally(failure)));
    }

    private synchronized List<Caller<T>> takeNext(String path) {
        List<Caller<T>> next = requireNonNull(waiting.remove(path));
        if (!next.isEmpty()) {
            waiting.put(path, new ArrayList<>());
        }
        return next;
    }
}
