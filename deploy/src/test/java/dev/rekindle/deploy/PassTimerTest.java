package dev.rekindle.deploy;

import static dev.rekindle.kube.Async.just;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.kube.DryRun;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.control.Controller;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A real controller runs one pass without an API server, and the test sees which timer that pass leaves. */
class PassTimerTest {
    private final Vertx vertx = Vertx.vertx();

    @AfterEach
    void close() {
        vertx.close().await();
    }

    /** The pass asks to be woken within each of the delays, and ends with the given result. */
    private Optional<Duration> timerAfter(Next result, Duration... delays) {
        Kube kube =
                Kube.assemble(vertx, new KubeApi(new DryRun(List.of(), Optional.empty())), Set.of(), Clock.systemUTC());
        CompletableFuture<Runnable> pass = new CompletableFuture<>();
        List<Duration> timers = new ArrayList<>();
        Loop loop = (delay, task) -> {
            if (!pass.complete(task)) {
                timers.add(delay);
            }
            return () -> {};
        };
        Function<Pass, Uni<Next>> reconciler = started -> {
            Stream.of(delays).forEach(started::wakeWithin);
            return just(result);
        };
        new Controller(loop, kube, "test", Kind.RESTORE, reconciler, key -> false)
                .start()
                .await();
        kube.wake(new Waiter("test", new ObjectKey("prod", "r")));
        pass.join().run();
        return timers.stream().findFirst();
    }

    @Test
    void aPassThatAsksForNoTimerGetsNone() {
        assertThat(timerAfter(Next.ON_CHANGE)).isEmpty();
    }

    @Test
    void theShortestDelayThatAStepAskedForCounts() {
        assertThat(timerAfter(new Next.After(Duration.ofHours(1)), Duration.ofSeconds(1), Duration.ofSeconds(3)))
                .contains(Duration.ofSeconds(1));
    }

    @Test
    void anEarlierDeadlineIsNotPutOff() {
        assertThat(timerAfter(new Next.After(Duration.ofSeconds(1)), Duration.ofSeconds(3)))
                .contains(Duration.ofSeconds(1));
    }
}
