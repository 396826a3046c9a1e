package dev.rekindle.kube;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.vertx5.Vertx5HttpClientFactory;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.WebSocketClientOptions;
import io.vertx.ext.web.client.WebClientOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** HTTP to the API server, with fabric8's authentication, on the operator's own Vert.x. */
public final class Transport implements Channel, AutoCloseable {
    private static final int IDLE_SECONDS = 20;

    private final HttpClient client;
    private final String server;
    private final Duration timeout;

    /** Reads certificates from disk, so call it off the event loop. */
    public Transport(Vertx vertx, Config config, Duration timeout) {
        // fabric8 would repeat even a POST in silence. Whether to try again is the work queue's decision.
        Config noRetries = new ConfigBuilder(config)
                .withRequestRetryBackoffLimit(0)
                .withUserAgent("rekindle")
                .build();
        this.client = new Vertx5HttpClientFactory(vertx) {
            /**
             * The API server compresses only long lists. Inflating such a list takes less time than decrypting it
             * uncompressed would.
             */
            @Override
            protected void additionalConfig(WebClientOptions http, WebSocketClientOptions sockets, PoolOptions pool) {
                http.setDecompressionSupported(true);
                // A network fault that silences one connection silences the idle ones too, and each of them would cost
                // a whole timeout.
                http.setKeepAliveTimeout(IDLE_SECONDS);
            }
        }.newBuilder(noRetries).build();
        this.server = config.getMasterUrl().replaceAll("/*$", "") + "/";
        this.timeout = timeout;
    }

    @Override
    public Uni<String> send(String method, String path, @Nullable Object body) {
        return Async.from(() -> {
                    HttpRequest.Builder request = request(path);
                    if (body != null) {
                        String patch =
                                body instanceof List ? "application/json-patch+json" : "application/merge-patch+json";
                        request.method(method, method.equals("PATCH") ? patch : "application/json", Json.write(body));
                    }
                    // The request's own timeout ends when the headers arrive, and a body can stall too.
                    return client.sendAsync(request.build(), String.class)
                            .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
                })
                .onFailure()
                .transform(Transport::withoutCredential)
                .map(response -> {
                    String text = requireNonNullElse(response.body(), "");
                    if (!response.isSuccessful()) {
                        throw ApiException.answering(method, path, response.code(), text)
                                .retryAfter(response.header("Retry-After"));
                    }
                    return text;
                });
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return Uni.createFrom().deferred(() -> {
            Lines lines = new Lines(onLine);
            return Async.from(() ->
                            client.consumeBytes(request(path).forStreaming().build(), (chunks, body) -> {
                                chunks.forEach(lines::accept);
                                body.consume();
                            }))
                    .onFailure()
                    .transform(Transport::withoutCredential)
                    .chain(response -> {
                        AsyncBody body = response.body();
                        if (!response.isSuccessful()) {
                            body.cancel();
                            throw ApiException.answering("WATCH", path, response.code(), response.message());
                        }
                        body.consume();
                        return Async.from(body::done).onTermination().invoke(body::cancel);
                    });
        });
    }

    /** When Vert.x cannot send a header, its error quotes the header, which would put the token into the log. */
    private static Throwable withoutCredential(Throwable failure) {
        return Text.describe(failure).contains("Bearer ")
                ? new IOException("the token holds a line break, or another character that HTTP cannot carry")
                : failure;
    }

    private HttpRequest.Builder request(String path) {
        return client.newHttpRequestBuilder().uri(server + path).timeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        client.close();
    }
}
