package dev.rekindle.kube;

import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.decision.Verdict;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** Helpers for the asynchronous work of the controllers. */
public final class Async {
    /** How many requests one pass has under way at a time. */
    private static final int FAN_OUT = 8;

    static {
        // A request can fail after its subscriber has cancelled, as every watch does at shutdown. That needs no
        // warning.
        Infrastructure.setDroppedExceptionHandler(
                failure -> LoggerFactory.getLogger(Async.class).debug("Failed after its caller had left", failure));
    }

    private Async() {}

    @CheckReturnValue
    public static Uni<Void> done() {
        return Uni.createFrom().voidItem();
    }

    @CheckReturnValue
    public static <T> Uni<T> just(T value) {
        return Uni.createFrom().item(value);
    }

    /**
     * Does the work for every item, several at a time. Results keep the items' order. After a failure no more work
     * starts, but what is under way is awaited, so that no write outlives its pass.
     */
    @CheckReturnValue
    public static <T, R> Uni<List<R>> each(Collection<T> items, Function<T, Uni<R>> work) {
        List<T> inputs = List.copyOf(items);
        return Uni.createFrom().deferred(() -> {
            AtomicReference<Throwable> first = new AtomicReference<>();
            List<R> results = new ArrayList<>(Collections.nCopies(inputs.size(), null));
            // Not Uni.join, which recurses for each result that is ready at once, and hangs when the stack runs out.
            return Multi.createFrom()
                    .items(IntStream.range(0, inputs.size()).boxed())
                    .select()
                    .where(index -> first.get() == null)
                    .onItem()
                    .transformToUni(index -> Uni.createFrom()
                            .<R>deferred(() -> work.apply(inputs.get(index)))
                            .invoke(result -> results.set(index, result))
                            .onFailure()
                            .invoke(failure -> first.compareAndSet(null, failure))
                            .onFailure()
                            .recoverWithNull())
                    .merge(FAN_OUT)
                    .onItem()
                    .ignoreAsUni()
                    .chain(() -> first.get() == null
                            ? just(results)
                            : Uni.createFrom().failure(first.get()));
        });
    }

    /** Looks up each distinct name, and keeps those that were found. */
    @CheckReturnValue
    public static <R> Uni<Map<String, R>> found(Stream<String> names, Function<String, Uni<Optional<R>>> lookUp) {
        return each(
                        names.distinct().toList(),
                        name -> lookUp.apply(name).map(result -> result.map(value -> Map.entry(name, value))))
                .map(entries -> entries.stream()
                        .flatMap(Optional::stream)
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    /**
     * For {@code chain}: does the next piece of work only if the verdict so far is to go ahead.
     *
     * @deprecated The controllers no longer use it. Use {@link Verdict#match} inside {@code chain}.
     */
    @Deprecated
    public static <T, R> Function<Verdict<T>, Uni<? extends Verdict<R>>> ifGo(Function<T, Uni<Verdict<R>>> next) {
        return verdict -> verdict.match(
                next, problem -> just(new Verdict.Wait<>(problem)), problem -> just(new Verdict.Refuse<>(problem)));
    }

    /** Starts the work at subscription, and delivers its result on the subscriber's Vert.x context. */
    @CheckReturnValue
    public static <T> Uni<T> from(Supplier<CompletionStage<T>> work) {
        return Uni.createFrom().deferred(() -> {
            Context caller = Vertx.currentContext();
            Uni<T> result = Uni.createFrom().completionStage(work);
            return caller == null ? result : result.emitOn(task -> caller.runOnContext(ignored -> task.run()));
        });
    }
}
