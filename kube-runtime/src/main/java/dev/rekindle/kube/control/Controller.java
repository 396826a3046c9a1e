package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Cache;
import io.micrometer.core.instrument.Gauge;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives every object of a kind a pass at start, when it changes, and when anything that it read changes. */
public final class Controller {
    private static final Logger LOG = LoggerFactory.getLogger(Controller.class);
    private static final int WIDTH = 32;
    /** For what no watch covers: Secrets, which we may get but not list, and namespaces that are not ours. */
    private static final Duration RECHECK = Duration.ofSeconds(10);

    private final Kube kube;
    private final String name;
    private final Kind<?> kind;
    private final Function<Pass, Uni<Next>> reconciler;
    private final WorkQueue<ObjectKey> queue;

    public Controller(
            Loop loop,
            Kube kube,
            String name,
            Kind<?> kind,
            Function<Pass, Uni<Next>> reconciler,
            Predicate<ObjectKey> canWait) {
        this.kube = kube;
        this.name = name;
        this.kind = kind;
        this.reconciler = reconciler;
        this.queue = new WorkQueue<>(this::pass, ObjectKey::namespace, canWait, loop, WIDTH);
        Gauge.builder("rekindle.queue.depth", queue, WorkQueue::depth)
                .description("Objects that wait for a pass")
                .tag("controller", name)
                .register(kube.meters());
    }

    /** Call it from the verticle's start. */
    public Future<Void> start() {
        return kube.bus().listen(Address.wake(name), queue::add).onSuccess(listening -> {
            Cache<?> own = kube.watches().cache(kind);
            own.listen((key, topics) -> kube.wake(new Waiter(name, key)));
            kube.leadership().whenElected(() -> own.keys().forEach(key -> kube.wake(new Waiter(name, key))));
            own.keys().forEach(queue::add);
        });
    }

    public void stop() {
        queue.close();
    }

    private Uni<Next> pass(ObjectKey key) {
        Waiter waiter = new Waiter(name, key);
        kube.interests().forget(waiter);
        if (!kube.leadership().held()) {
            return just(Next.ON_CHANGE);
        }
        return Uni.createFrom()
                .deferred(() -> reconciler.apply(kube.passFor(waiter)))
                .map(next -> withRecheck(waiter, next))
                .onFailure()
                .invoke(failure -> log(key, failure));
    }

    private Next withRecheck(Waiter waiter, Next next) {
        boolean soon = next instanceof Next.After after && after.delay().compareTo(RECHECK) < 0;
        return soon || kube.interests().of(waiter).stream().allMatch(kube.watches()::covers)
                ? next
                : new Next.After(RECHECK);
    }

    private void log(ObjectKey key, Throwable failure) {
        if (ApiException.withCode(409).test(failure)) {
            LOG.debug("{} {}: changed meanwhile", kind.name(), key);
        } else if (failure instanceof NullPointerException
                || failure instanceof IllegalArgumentException
                || failure instanceof NoSuchElementException) {
            LOG.error("{} {}: a fault in Rekindle itself; trying again", kind.name(), key, failure);
        } else {
            LOG.warn("{} {}: trying again after: {}", kind.name(), key, Text.describe(failure));
        }
    }
}
