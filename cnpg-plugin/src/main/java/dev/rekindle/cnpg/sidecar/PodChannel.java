package dev.rekindle.cnpg.sidecar;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Channel;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The API server, by the Pod's own account. fabric8's client would add a third to the memory of every database Pod. */
public final class PodChannel implements Channel {
    private static final String ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount/";

    /** The first handshake takes seconds of processor time, and a Pod may be given little. */
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Vertx vertx;
    private @Nullable HttpClient client;

    public PodChannel(Vertx vertx) {
        this.vertx = vertx;
    }

    // Not before the first call, so that the socket serves sooner.
    private synchronized HttpClient client() {
        if (client == null) {
            client = vertx.createHttpClient(new HttpClientOptions()
                    .setSsl(true)
                    .setSslHandshakeTimeout(PATIENCE.toSeconds())
                    .setTrustOptions(new PemTrustOptions().addCertPath(ACCOUNT + "ca.crt"))
                    .setDefaultHost(
                            requireNonNullElse(System.getenv("KUBERNETES_SERVICE_HOST"), "kubernetes.default.svc"))
                    .setDefaultPort(
                            Integer.parseInt(requireNonNullElse(System.getenv("KUBERNETES_SERVICE_PORT"), "443"))));
        }
        return client;
    }

    @Override
    public Uni<String> send(String method, String path, @Nullable Object body) {
        RequestOptions options = new RequestOptions()
                .setMethod(HttpMethod.valueOf(method))
                .setURI("/" + path)
                .setConnectTimeout(PATIENCE.toMillis())
                .setIdleTimeout(PATIENCE.toMillis())
                .putHeader("Content-Type", "application/json");
        // The kubelet replaces the token before it expires, so it is read for each call.
        return Async.from(() -> vertx.fileSystem()
                .readFile(ACCOUNT + "token")
                .compose(token -> client().request(options.putHeader(
                                "Authorization", "Bearer " + token.toString().strip()))
                        .compose(request -> request.send(
                                        body == null ? Buffer.buffer() : Buffer.buffer(Json.write(body)))
                                .compose(response -> response.body().map(answer -> {
                                    if (response.statusCode() / 100 != 2) {
                                        throw ApiException.answering(
                                                method, path, response.statusCode(), answer.toString());
                                    }
                                    return answer.toString();
                                }))))
                .toCompletionStage());
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return Uni.createFrom().failure(new UnsupportedOperationException("a sidecar may only read objects by name"));
    }
}
