package dev.rekindle.kube.control.internal;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import io.fabric8.kubernetes.client.CustomResource;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Optional;

/**
 * What is particular to the controller of one kind. Its {@link Lifecycle} does the rest: it reads the object, keeps the
 * finalizer and writes the status.
 *
 * @param <S> the kind's status
 */
public interface Reconciler<T extends CustomResource<?, S>, S> {
    /** Where an object is in its life. */
    enum Stage {
        /** The object has work to do. It gets the finalizer first, if its kind has one. */
        ACTIVE,
        /** The object has ended or is being deleted, and what it created may still exist. */
        CLEANING_UP,
        /** The object has nothing left to do or to clean up, or belongs to another controller. */
        SETTLED
    }

    Kind<T> kind();

    /** Whether objects of the kind create anything that must be cleaned up before they go. */
    default boolean usesFinalizer() {
        return false;
    }

    /** Gives the whole pass, if that needs no fresh read of the object. */
    default Optional<Uni<Next>> withoutReading(Pass pass) {
        return Optional.empty();
    }

    /**
     * Whether a pass may work on the cached object. That object can be stale and lacks its annotations, so the pass must do
     * nothing but write to the object, which then fails, or what stays right whatever has changed.
     */
    default boolean mayUseCached(Pass pass, T cached) {
        return false;
    }

    default Stage stageOf(T object) {
        return Stage.ACTIVE;
    }

    /** Names a lock that the pass holds from before it decides until its status is written. */
    default Optional<ObjectKey> lockOf(T object) {
        return Optional.empty();
    }

    /** Takes the next step of an active object. */
    @CheckReturnValue
    Uni<Outcome<S>> advance(Pass pass, T object);

    /** Takes the next step of an object's clean-up. */
    @CheckReturnValue
    default Uni<Outcome<S>> cleanUp(Pass pass, T object) {
        return just(Outcome.removeFinalizer());
    }

    /** Does what is left for a settled object, such as deleting it when its time to live has passed. */
    @CheckReturnValue
    default Uni<Next> whenSettled(Pass pass, T object) {
        return just(Next.ON_CHANGE);
    }

    /** Sends an Event for each piece of news between the status before a pass and the status that it saved. */
    default void announce(Pass pass, T before, T saved) {}

    /** Whether the pass should advance again at once. The answer to a write is as fresh as any read. */
    default boolean continues(T before, T saved) {
        return false;
    }

    /**
     * Shows on the object why its pass failed, so that the retries are no silent wait.
     *
     * @param object empty if the pass failed before it had read the object
     */
    @CheckReturnValue
    default Uni<?> showFailure(Pass pass, Optional<T> object, Throwable failure) {
        return done();
    }

    /** Handles an object that cannot be decoded. By default the pass fails, and is tried again. */
    @CheckReturnValue
    default Uni<?> whenUndecodable(Pass pass, Throwable failure) {
        return Uni.createFrom().failure(failure);
    }
}
