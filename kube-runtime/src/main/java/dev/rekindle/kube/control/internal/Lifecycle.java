package dev.rekindle.kube.control.internal;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.UndecodableException;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.CustomResource;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Runs the passes of a {@link Reconciler}. Every kind goes the same way: read the object afresh, add the finalizer, let
 * the reconciler decide, write the status, send the Events, and remove the finalizer when the clean-up is over. {@link
 * Controller} gives each pass its reconcile ID and its metrics. Use an instance from one verticle's thread only.
 */
public final class Lifecycle<T extends CustomResource<?, S>, S> {
    private static final Next WHEN_UNLOCKED = new Next.After(Duration.ofMillis(50));

    private final Reconciler<T, S> reconciler;
    private final Kind<T> kind;
    private final FailureReports failures = new FailureReports();
    private final Set<ObjectKey> locks = new HashSet<>();

    /** The version at which the last pass left each object that it has written to. */
    private final Map<ObjectKey, String> written = new HashMap<>();

    public Lifecycle(Reconciler<T, S> reconciler) {
        this.reconciler = reconciler;
        this.kind = reconciler.kind();
    }

    @CheckReturnValue
    public Uni<Next> run(Pass pass) {
        Optional<T> cached = usableFromCache(pass);
        return reconciler
                .withoutReading(pass)
                .orElseGet(
                        () -> (cached.isPresent() ? just(cached) : read(pass)).chain(found -> reconcile(pass, found)));
    }

    /** A cache that has not shown this controller's own last write is sure to be stale. */
    private Optional<T> usableFromCache(Pass pass) {
        ObjectKey key = pass.waiter().key();
        Optional<T> cached = new Caches(pass).peekOwn(kind).map(Trimmed::keptFields);
        String lastWritten = written.get(key);
        if (lastWritten != null && cached.isPresent() && isOlder(cached.get(), lastWritten)) {
            return Optional.empty();
        }
        written.remove(key);
        return cached.filter(object -> new Caches(pass).isWhole(kind) && reconciler.mayUseCached(pass, object));
    }

    /** Kubernetes writes versions as decimal numbers. A wrong answer here would cost only a read, or a write that fails. */
    private static boolean isOlder(HasMetadata object, String version) {
        return comparing(String::length)
                        .thenComparing(naturalOrder())
                        .compare(object.getMetadata().getResourceVersion(), version)
                < 0;
    }

    private void noteWrite(T before, T after) {
        if (!before.getMetadata()
                .getResourceVersion()
                .equals(after.getMetadata().getResourceVersion())) {
            written.put(ObjectKey.of(after), after.getMetadata().getResourceVersion());
        }
    }

    /** The result is empty if the object is gone, or cannot be decoded. */
    private Uni<Optional<T>> read(Pass pass) {
        return pass.api()
                .get(kind, pass.waiter().key())
                .onFailure(UndecodableException.class)
                .recoverWithUni(
                        failure -> reconciler.whenUndecodable(pass, failure).replaceWith(Optional.<T>empty()))
                .onFailure()
                .call(failure -> show(pass, Optional.empty(), failure));
    }

    private Uni<Next> reconcile(Pass pass, Optional<T> found) {
        if (found.isEmpty()) {
            written.remove(pass.waiter().key());
            return just(Next.ON_CHANGE);
        }
        return Uni.createFrom()
                .<Next>deferred(() -> runStage(pass, found.get()))
                .onFailure()
                .call(failure -> show(pass, found, failure));
    }

    private Uni<Next> runStage(Pass pass, T object) {
        return switch (reconciler.stageOf(object)) {
            case ACTIVE -> underLock(object, () -> withFinalizer(pass, object).chain(held -> advance(pass, held)));
            case CLEANING_UP -> reconciler.cleanUp(pass, object).chain(outcome -> apply(pass, object, outcome));
            case SETTLED -> reconciler.whenSettled(pass, object);
        };
    }

    private Uni<Next> underLock(T object, Supplier<Uni<Next>> work) {
        Optional<ObjectKey> lock = reconciler.lockOf(object);
        if (lock.isEmpty()) {
            return work.get();
        }
        return locks.add(lock.get())
                ? Uni.createFrom().<Next>deferred(work::get).onTermination().invoke(() -> locks.remove(lock.get()))
                : just(WHEN_UNLOCKED);
    }

    private Uni<T> withFinalizer(Pass pass, T object) {
        return reconciler.usesFinalizer()
                ? Records.addFinalizer(pass, kind, object).invoke(held -> noteWrite(object, held))
                : just(object);
    }

    private Uni<Next> advance(Pass pass, T object) {
        return reconciler.advance(pass, object).chain(outcome -> apply(pass, object, outcome));
    }

    private Uni<Next> apply(Pass pass, T object, Outcome<S> outcome) {
        return saveStatus(pass, object, outcome.status())
                .call(saved -> outcome.removesFinalizer()
                        ? Records.removeFinalizer(pass, kind, saved).invoke(freed -> noteWrite(saved, freed))
                        : done())
                .chain(saved -> reconciler.continues(object, saved)
                        ? advance(pass, saved)
                        : outcome.afterwards().get());
    }

    private Uni<T> saveStatus(Pass pass, T object, Optional<S> status) {
        if (status.isEmpty()) {
            return just(object);
        }
        return Records.saveStatus(pass, kind, object, status.get())
                .invoke(saved -> noteWrite(object, saved))
                .invoke(saved -> reconciler.announce(pass, object, saved));
    }

    private Uni<Void> show(Pass pass, Optional<T> object, Throwable failure) {
        return failures.show(pass, failure, () -> reconciler.showFailure(pass, object, failure));
    }
}
