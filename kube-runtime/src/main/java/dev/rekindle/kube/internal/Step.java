package dev.rekindle.kube.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.Async;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Asynchronous work that ends in a {@link Verdict}: it goes ahead with a value, waits, or is refused. A flow is a chain
 * of steps, and the first wait or refusal skips the rest of the chain.
 *
 * <p>Like a {@link Uni}, a step does nothing until its result is subscribed to. A failure, such as an API error, is not
 * a verdict: it fails the pass, and the work queue tries the pass again.
 */
public final class Step<T> {
    private final Uni<Verdict<T>> verdict;

    private Step(Uni<Verdict<T>> verdict) {
        this.verdict = verdict;
    }

    @CheckReturnValue
    public static <T> Step<T> of(Uni<Verdict<T>> verdict) {
        return new Step<>(verdict);
    }

    @CheckReturnValue
    public static <T> Step<T> of(Verdict<T> verdict) {
        return of(just(verdict));
    }

    /** Goes ahead with the result of a read or a write. */
    @CheckReturnValue
    public static <T> Step<T> from(Uni<T> work) {
        return of(work.map(Verdict::go));
    }

    @CheckReturnValue
    public static <T> Step<T> go(T value) {
        return of(Verdict.go(value));
    }

    /** Goes ahead without a value, for a check that has nothing to check. */
    @CheckReturnValue
    public static Step<?> proceed() {
        return go(true);
    }

    /** Goes ahead, without a value, once the work is done. */
    @CheckReturnValue
    public static Step<?> after(Uni<?> work) {
        return from(work.replaceWith(true));
    }

    @CheckReturnValue
    public static <T> Step<T> waitFor(Problem blocker) {
        return of(new Verdict.Wait<>(blocker));
    }

    @CheckReturnValue
    public static <T> Step<T> refuse(Problem cause) {
        return of(new Verdict.Refuse<>(cause));
    }

    /** Refuses if there is an objection, and otherwise goes ahead without a value. */
    @CheckReturnValue
    public static Step<?> unless(Optional<Problem> objection) {
        return of(Verdict.unless(objection, true));
    }

    /** Refuses if the work finds an objection, and otherwise goes ahead without a value. */
    @CheckReturnValue
    public static Step<?> unless(Uni<Optional<Problem>> objection) {
        return of(objection.map(found -> Verdict.unless(found, true)));
    }

    /**
     * Runs a step for every item, several at a time, and keeps the items' order. All the steps run, whatever their
     * verdicts. A refusal outranks a wait, as in {@link Verdict#all}.
     */
    @CheckReturnValue
    public static <T, R> Step<List<R>> each(Collection<T> items, Function<T, Step<R>> step) {
        return of(Async.each(items, item -> step.apply(item).verdict).map(Verdict::all));
    }

    /** Runs the next step on this step's value. */
    @CheckReturnValue
    public <R> Step<R> then(Function<T, Step<R>> next) {
        return branch(next, Step::waitFor, Step::refuse);
    }

    /** Runs a next step that does not need this step's value. */
    @CheckReturnValue
    public <R> Step<R> then(Supplier<Step<R>> next) {
        return then(unused -> next.get());
    }

    /** Does a read or a write that cannot wait or refuse, and goes ahead with its result. */
    @CheckReturnValue
    public <R> Step<R> thenAwait(Function<T, Uni<R>> work) {
        return then(value -> from(work.apply(value)));
    }

    /** Lets a pure function decide. */
    @CheckReturnValue
    public <R> Step<R> decide(Function<T, Verdict<R>> decision) {
        return of(verdict.map(sofar -> sofar.then(decision)));
    }

    /** Runs a step that may wait or refuse, and then goes on with this step's own value. */
    @CheckReturnValue
    public Step<T> check(Function<T, Step<?>> check) {
        return then(value -> check.apply(value).replaceWith(value));
    }

    /** Refuses if a pure function objects to the value. */
    @CheckReturnValue
    public Step<T> refuseIf(Function<T, Optional<Problem>> objection) {
        return of(verdict.map(sofar -> sofar.check(objection)));
    }

    @CheckReturnValue
    public <R> Step<R> map(Function<T, R> change) {
        return of(verdict.map(sofar -> sofar.map(change)));
    }

    @CheckReturnValue
    public <R> Step<R> replaceWith(R value) {
        return map(unused -> value);
    }

    /** Runs a side effect, such as sending an Event, only if this step goes ahead. */
    @CheckReturnValue
    public Step<T> invoke(Consumer<T> effect) {
        return map(value -> {
            effect.accept(value);
            return value;
        });
    }

    /** Replaces a wait with another step. */
    @CheckReturnValue
    public Step<T> onWait(Function<Problem, Step<T>> instead) {
        return branch(Step::go, instead, Step::refuse);
    }

    /** Replaces a refusal with another step. */
    @CheckReturnValue
    public Step<T> onRefusal(Function<Problem, Step<T>> instead) {
        return branch(Step::go, Step::waitFor, instead);
    }

    /** Replaces a wait or a refusal with another step. */
    @CheckReturnValue
    public Step<T> onObstacle(Function<Problem, Step<T>> instead) {
        return branch(Step::go, instead, instead);
    }

    /** Turns the matching failures, such as an API answer that no retry would change, into a verdict. */
    @CheckReturnValue
    public Step<T> onFailure(Predicate<Throwable> matches, Function<Throwable, Verdict<T>> instead) {
        return of(verdict.onFailure(matches).recoverWithItem(instead));
    }

    /** Takes a different next step for each of the three verdicts. */
    @CheckReturnValue
    public <R> Step<R> branch(
            Function<T, Step<R>> onGo, Function<Problem, Step<R>> onWait, Function<Problem, Step<R>> onRefusal) {
        return of(verdict.chain(sofar -> sofar.match(onGo, onWait, onRefusal).verdict));
    }

    /** Ends the flow, with a result for each of the three verdicts. */
    @CheckReturnValue
    public <R> Uni<R> match(Function<T, R> onGo, Function<Problem, R> onWait, Function<Problem, R> onRefusal) {
        return verdict.map(last -> last.match(onGo, onWait, onRefusal));
    }

    /** Ends the flow with its value, or with the function's result for a wait or a refusal. */
    @CheckReturnValue
    public Uni<T> orElse(Function<Problem, T> onObstacle) {
        return match(value -> value, onObstacle, onObstacle);
    }

    /** Like {@link #orElse}, for a result that takes more work. */
    @CheckReturnValue
    public Uni<T> orElseAwait(Function<Problem, Uni<T>> onObstacle) {
        return verdict.chain(last -> last.match(Async::just, onObstacle, onObstacle));
    }

    @CheckReturnValue
    public Uni<Verdict<T>> verdict() {
        return verdict;
    }
}
