package dev.rekindle.web;

import static dev.rekindle.kube.Async.just;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerOptions;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class EventStreamsTest {
    @Test
    void nothingMoreIsBufferedForAClientThatDoesNotRead() throws Exception {
        Vertx vertx = Vertx.vertx();
        EventStreams streams = new EventStreams();
        CompletableFuture<Long> written = new CompletableFuture<>();
        int port = vertx.createHttpServer(new HttpServerOptions().setSendBufferSize(4096))
                .requestHandler(request -> {
                    streams.open(request, () -> just(Optional.of(AccessReviews.ANYONE)));
                    // 50 MB, if nothing stopped it.
                    for (int event = 0; event < 50_000; event++) {
                        streams.enqueue(new EventStreams.Change("Restore", "prod", "x".repeat(1000)));
                        streams.flush();
                    }
                    written.complete(request.response().bytesWritten());
                })
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();

        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), port)) {
            client.getOutputStream().write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
            assertThat(written.get()).isBetween(1000L, 1_000_000L);
        } finally {
            vertx.close().await();
        }
    }
}
