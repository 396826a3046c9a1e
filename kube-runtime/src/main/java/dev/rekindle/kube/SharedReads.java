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
 * Lets those who want the same thing read it once. Nobody joins a read that is under way, which could miss a change
 * made before they asked: they share the next one. Safe from any thread.
 */
final class SharedReads<T> {
    private record Asker<T>(Consumer<T> onPart, CompletableFuture<Void> end) {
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

    /** For each path that is being read, those who have asked since it began. */
    private final Map<String, List<Asker<T>>> waiting = new HashMap<>();

    private final BiFunction<String, Consumer<T>, Uni<?>> read;

    /** A read hands over its answer in parts, such as the items of a list, so that it need not keep them. */
    SharedReads(BiFunction<String, Consumer<T>, Uni<?>> read) {
        this.read = read;
    }

    /** The parts are shared, so nobody may change one. They may arrive on another thread, one at a time. */
    @CheckReturnValue
    Uni<Void> of(String path, Consumer<T> onPart) {
        return Async.from(() -> {
            Asker<T> asker = new Asker<>(onPart, new CompletableFuture<>());
            if (!joinsNext(path, asker)) {
                start(path, List.of(asker));
            }
            return asker.end();
        });
    }

    private synchronized boolean joinsNext(String path, Asker<T> asker) {
        List<Asker<T>> next = waiting.putIfAbsent(path, new ArrayList<>());
        return next != null && next.add(asker);
    }

    private void start(String path, List<Asker<T>> askers) {
        Uni.createFrom()
                .<Object>deferred(() -> read.apply(path, part -> askers.forEach(asker -> asker.hand(part))))
                .onTermination()
                .invoke(() -> {
                    List<Asker<T>> next = takeNext(path);
                    if (!next.isEmpty()) {
                        start(path, next);
                    }
                })
                .subscribe()
                .with(
                        whole -> askers.forEach(asker -> asker.end().complete(null)),
                        failure -> askers.forEach(asker -> asker.end().completeExceptionally(failure)));
    }

    private synchronized List<Asker<T>> takeNext(String path) {
        List<Asker<T>> next = requireNonNull(waiting.remove(path));
        if (!next.isEmpty()) {
            waiting.put(path, new ArrayList<>());
        }
        return next;
    }
}
