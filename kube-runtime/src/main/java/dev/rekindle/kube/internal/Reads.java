package dev.rekindle.kube.internal;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.kube.Async;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/** Ways to combine reads that have no verdict of their own. */
public final class Reads {
    private Reads() {}

    /** Does both reads at the same time, and combines their results. */
    @CheckReturnValue
    public static <A, B, R> Uni<R> both(Uni<A> first, Uni<B> second, BiFunction<A, B, R> combine) {
        return Uni.combine().all().unis(first, second).with(combine);
    }

    @CheckReturnValue
    public static <T> Uni<Optional<T>> nothing() {
        return just(Optional.empty());
    }

    /** For {@code chain}: does the next read only if the read before has found something. */
    public static <T, R> Function<Optional<T>, Uni<? extends Optional<R>>> ifFound(Function<T, Uni<Optional<R>>> next) {
        return found -> found.map(next).orElseGet(Reads::nothing);
    }

    /** For {@code chain}: does the next read only if the read before has found nothing. */
    public static <T> Function<Optional<T>, Uni<? extends Optional<T>>> ifNotFound(Supplier<Uni<Optional<T>>> next) {
        return found -> found.isPresent() ? just(found) : next.get();
    }

    /** Does the read for every item, and gives all that was found, in the items' order. */
    @CheckReturnValue
    public static <T, R> Uni<List<R>> allFound(Collection<T> items, Function<T, Uni<Optional<R>>> read) {
        return Async.each(items, read)
                .map(results -> results.stream().flatMap(Optional::stream).toList());
    }

    /** Does the read for every item, and gives the first result in the items' order. */
    @CheckReturnValue
    public static <T, R> Uni<Optional<R>> firstFound(Collection<T> items, Function<T, Uni<Optional<R>>> read) {
        return allFound(items, read).map(results -> results.stream().findFirst());
    }
}
