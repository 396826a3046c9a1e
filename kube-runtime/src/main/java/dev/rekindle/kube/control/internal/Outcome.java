package dev.rekindle.kube.control.internal;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * What a reconciler asks its {@link Lifecycle} to do at the end of a pass, in the order of the components.
 *
 * @param status the status to write, if it differs from the stored one
 * @param removesFinalizer whether the clean-up is over, so that the object may go
 * @param afterwards says when the next pass is due, and can first do work that must follow the status write
 */
public record Outcome<S>(Optional<S> status, boolean removesFinalizer, Supplier<Uni<Next>> afterwards) {
    /** Writes nothing, and waits for a change of anything that the pass has read. */
    public static <S> Outcome<S> unchanged() {
        return new Outcome<>(Optional.empty(), false, () -> just(Next.ON_CHANGE));
    }

    /** Writes the status, and waits for a change of anything that the pass has read. */
    public static <S> Outcome<S> save(S status) {
        return new Outcome<>(Optional.of(status), false, () -> just(Next.ON_CHANGE));
    }

    /** Removes the finalizer without writing a status. */
    public static <S> Outcome<S> removeFinalizer() {
        return Outcome.<S>unchanged().andRemoveFinalizer();
    }

    public Outcome<S> andRemoveFinalizer() {
        return new Outcome<>(status, true, afterwards);
    }

    public Outcome<S> requeue(Next next) {
        return andThen(() -> just(next));
    }

    public Outcome<S> requeueAfter(Duration delay) {
        return requeue(new Next.After(delay));
    }

    /** Asks for another pass at the deadline, if there is one. */
    public Outcome<S> requeueAt(Pass pass, Optional<Instant> deadline) {
        return andThen(() -> just(Next.atLatest(deadline, pass.now())));
    }

    /** Does the work once the status is written. */
    public Outcome<S> andThen(Supplier<Uni<Next>> work) {
        return new Outcome<>(status, removesFinalizer, work);
    }
}
