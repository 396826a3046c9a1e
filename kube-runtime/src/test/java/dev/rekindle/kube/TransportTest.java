package dev.rekindle.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransportTest {
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final Vertx vertx = Vertx.vertx();

    @AfterEach
    void stop() {
        vertx.close().await();
    }

    @ParameterizedTest
    @ValueSource(strings = {"s3cret\n", "s3cret\nmore", "s3cret\u007f"})
    void aTokenThatNoHeaderCanCarryIsNotQuoted(String token) {
        Config config = new ConfigBuilder(Config.empty())
                .withMasterUrl("http://127.0.0.1:1")
                .withOauthToken(token)
                .build();
        try (Transport transport = new Transport(vertx, config, Duration.ofSeconds(30))) {
            for (Uni<?> call : List.of(transport.send("GET", "api", null), transport.stream("api", line -> {}))) {
                assertThatThrownBy(() -> call.await().indefinitely())
                        .satisfies(failure -> assertThat(Text.describe(failure)).contains("line break"))
                        .satisfies(failure -> assertThat(
                                        Stream.iterate((Throwable) failure, Objects::nonNull, Throwable::getCause))
                                .noneMatch(cause -> cause.toString().contains("s3cret")));
            }
        }
    }

    @Test
    void cancellingAStreamClosesItsConnection() {
        CompletableFuture<Void> closed = new CompletableFuture<>();
        CompletableFuture<String> line = new CompletableFuture<>();
        Transport transport = connectTo(request -> request.response()
                .closeHandler(closed::complete)
                .setChunked(true)
                .write("first\n"));

        Cancellable watch = transport.stream("api", line::complete).subscribe().with(ended -> {});
        assertThat(line).succeedsWithin(PATIENCE).isEqualTo("first");
        watch.cancel();
        assertThat(closed).succeedsWithin(PATIENCE);
    }

    @Test
    void aStreamFailsIfItsConnectionIsCut() {
        Transport transport = connectTo(request -> request.response()
                .setChunked(true)
                .write("first\n")
                .onComplete(written -> request.connection().close()));

        assertThatThrownBy(() -> transport.stream("api", line -> {}).await().atMost(PATIENCE))
                .hasMessageContaining("closed");
    }

    @Test
    void aStreamFailsIfALineCannotBeHandled() {
        Transport transport =
                connectTo(request -> request.response().setChunked(true).write("first\n"));

        assertThatThrownBy(
                        () -> transport.stream("api", Integer::parseInt).await().atMost(PATIENCE))
                .isInstanceOf(NumberFormatException.class);
    }

    @Test
    void aWriteThatFailsIsSentOnce() {
        AtomicInteger received = new AtomicInteger();
        Transport transport = connectTo(request -> {
            received.incrementAndGet();
            request.response().setStatusCode(503).end();
        });

        assertThatThrownBy(() -> transport.send("POST", "api", Map.of()).await().atMost(PATIENCE))
                .matches(ApiException.withCode(503));
        assertThat(received).hasValue(1);
    }

    private Transport connectTo(Handler<HttpServerRequest> server) {
        int port = vertx.createHttpServer()
                .requestHandler(server)
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
        return new Transport(
                vertx,
                new ConfigBuilder(Config.empty())
                        .withMasterUrl("http://127.0.0.1:" + port)
                        .build(),
                PATIENCE);
    }
}
