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
import io.micrometer.core.instrument.Timer;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives every object of a kind a pass at start, when it changes, and when anything that it read changes. */
public final class Controller {
    private static final Logger LOG = LoggerFactory.getLogger(Controller.class);
    private static final int CONCURRENT_PASSES = 32;
    private static final int MOST_PASSES = 256;
    /**
     * How often a pass is repeated if it read something that no watch covers, such as a Secret or an object in a
     * namespace that is not served.
     */
    private static final Duration RECHECK = Duration.ofSeconds(10);

    private final Kube kube;
    private final String name;
    private final Kind<?> kind;
    private final Function<Pass, Uni<Next>> reconciler;
    private final WorkQueue<ObjectKey> queue;
    private final PassLog passLog;
    private final Timer succeeded;
    private final Timer conflicted;
    private final Timer failed;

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
        this.queue = new WorkQueue<>(this::pass, ObjectKey::namespace, canWait, loop, this::width);
        Gauge.builder("rekindle.queue.depth", queue, WorkQueue::depth)
                .description("Objects that wait for a pass")
                .tag("controller", name)
                .register(kube.meters());
        this.passLog = kube.events().passLog();
        this.succeeded = passTimer("ok");
        this.conflicted = passTimer("conflict");
        this.failed = passTimer("error");
    }

    /** A pass that waits for a shared list makes room for another. The longer a list takes, the more passes then share the next. */
    private int width() {
        return Math.min(MOST_PASSES, CONCURRENT_PASSES + kube.api().callersAwaitingTheNextList());
    }

    private Timer passTimer(String result) {
        return Timer.builder("rekindle.reconcile.duration")
                .description("How long passes take, by their result")
                .tags("controller", name, "result", result)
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
        passLog.begin(waiter);
        long began = System.nanoTime();
        return Uni.createFrom()
                .deferred(() -> reconciler.apply(kube.passFor(waiter)))
                .map(next -> earliest(waiter, next))
                .onTermination()
                .invoke((next, failure, cancelled) -> endPass(waiter, began, failure));
    }

    private void endPass(Waiter waiter, long began, @Nullable Throwable failure) {
        (failure == null ? succeeded : isConflict(failure) ? conflicted : failed)
                .record(Duration.ofNanos(System.nanoTime() - began));
        if (failure != null) {
            log(waiter, failure);
        }
        passLog.end(waiter);
    }

    private static boolean isConflict(Throwable failure) {
        return ApiException.withCode(409).test(failure);
    }

    private Next earliest(Waiter waiter, Next next) {
        boolean watched = kube.interests().of(waiter).stream().allMatch(kube.watches()::covers);
        return Stream.of(
                        next instanceof Next.After after ? Optional.of(after.delay()) : Optional.<Duration>empty(),
                        kube.interests().timerOf(waiter),
                        watched ? Optional.<Duration>empty() : Optional.of(RECHECK))
                .flatMap(Optional::stream)
                .min(Duration::compareTo)
                .<Next>map(Next.After::new)
                .orElse(Next.ON_CHANGE);
    }

    private void log(Waiter waiter, Throwable failure) {
        ObjectKey key = waiter.key();
        if (isConflict(failure)) {
            passLog.tag(LOG.atDebug(), waiter)
                    .log("{} {}: an object changed during the pass; trying again", kind.name(), key);
        } else if (failure instanceof NullPointerException
                || failure instanceof IllegalArgumentException
                || failure instanceof NoSuchElementException) {
            passLog.tag(LOG.atError(), waiter)
                    .setCause(failure)
                    .log("{} {}: a fault in Rekindle itself; trying again", kind.name(), key);
        } else {
            passLog.tag(LOG.atWarn(), waiter)
                    .log("{} {}: trying again after: {}", kind.name(), key, Text.describe(failure));
        }
    }
}
