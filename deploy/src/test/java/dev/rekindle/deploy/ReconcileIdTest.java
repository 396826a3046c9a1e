package dev.rekindle.deploy;

import static dev.rekindle.kube.Async.just;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.PatternLayout;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.DryRun;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.control.Controller;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.time.Clock;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** A real controller runs two passes, without an API server. The first pass sends an Event and fails. */
class ReconcileIdTest {
    private static final ObjectKey KEY = new ObjectKey("prod", "r");

    private final Vertx vertx = Vertx.vertx();
    private final Logger log = (Logger) LoggerFactory.getLogger("dev.rekindle.kube.control");
    private final ListAppender<ILoggingEvent> lines = new ListAppender<>();
    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();

    @BeforeEach
    void runTwoPasses() {
        lines.start();
        log.addAppender(lines);
        Kube kube =
                Kube.assemble(vertx, new KubeApi(new DryRun(List.of(), Optional.empty())), Set.of(), Clock.systemUTC());
        kube.meters().add(meters);
        Restore restore = Json.readYaml("metadata: {name: r, namespace: prod}", Restore.class);
        AtomicBoolean first = new AtomicBoolean(true);
        Function<Pass, Uni<Next>> reconciler = pass -> {
            Events.normal(pass, restore, "News", "Something happened.");
            return first.getAndSet(false)
                    ? Uni.createFrom().failure(new IOException("no answer"))
                    : just(Next.ON_CHANGE);
        };
        Deque<Runnable> tasks = new ConcurrentLinkedDeque<>();
        Semaphore woken = new Semaphore(0);
        Loop loop = (delay, task) -> {
            tasks.add(task);
            woken.release();
            return () -> {};
        };
        new Controller(loop, kube, "test", Kind.RESTORE, reconciler, key -> false)
                .start()
                .await();
        kube.wake(new Waiter("test", KEY));
        woken.acquireUninterruptibly();
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    @AfterEach
    void close() {
        log.detachAppender(lines);
        vertx.close().await();
    }

    private String asText(ILoggingEvent line) {
        PatternLayout layout = new PatternLayout();
        layout.setContext(log.getLoggerContext());
        layout.setPattern(TextLogs.PATTERN);
        layout.start();
        return layout.doLayout(line).replaceFirst("^\\S+ \\w+ +", "").replace(System.lineSeparator(), "");
    }

    @Test
    void theLinesOfOnePassShareAnIdAndOtherLinesHaveNone() {
        log.info("Outside any pass");
        assertThat(lines.list)
                .map(this::asText)
                .containsExactly(
                        "Restore prod/r: News: Something happened. reconcileID=1",
                        "Restore prod/r: trying again after: no answer reconcileID=1",
                        "Restore prod/r: News: Something happened. reconcileID=2",
                        "Outside any pass");
    }

    @Test
    void inJsonTheIdIsAFieldBesideTheObjects() {
        JsonNode line = Json.MAPPER.readTree(new JsonLogs().doLayout(lines.list.get(2)));
        assertThat(line.path("reconcileID").asLong()).isEqualTo(2);
        assertThat(line.path("name").asString()).isEqualTo("r");
        assertThat(line.path("message").asString()).isEqualTo("Restore prod/r: News: Something happened.");
    }

    @Test
    void eachPassIsTimedUnderItsResult() {
        assertThat(Stream.of("ok", "conflict", "error")
                        .map(result -> meters.timer(
                                        "rekindle.reconcile.duration", "controller", "test", "result", result)
                                .count()))
                .containsExactly(1L, 0L, 1L);
    }
}
