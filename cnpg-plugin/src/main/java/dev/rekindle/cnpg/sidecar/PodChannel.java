package dev.rekindle.cnpg.sidecar;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Channel;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Calls the API server with the Pod's service account. fabric8's client is not used, because it would add a third
 * to the sidecar's memory in every database Pod.
 */
public final class PodChannel implements Channel {
    private static final String SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount/";

    /**
     * The timeout is long because the first TLS handshake takes seconds of processor time, and a Pod may be given
     * little.
     */
    static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final Vertx vertx;
    private @Nullable HttpClient client;

    public PodChannel(Vertx vertx) {
        this.vertx = vertx;
    }

    // The client is created at the first call, so that the sidecar's socket is ready sooner.
    private synchronized HttpClient client() {
        if (client == null) {
            client = vertx.createHttpClient(new HttpClientOptions()
                    .setSsl(true)
                    .setSslHandshakeTimeout(TIMEOUT.toSeconds())
                    .setTrustOptions(new PemTrustOptions().addCertPath(SERVICE_ACCOUNT + "ca.crt"))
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
                .setConnectTimeout(TIMEOUT.toMillis())
                .setIdleTimeout(TIMEOUT.toMillis())
                .putHeader(
                        "Content-Type", method.equals("PATCH") ? "application/merge-patch+json" : "application/json");
        // The kubelet replaces the token before it expires, so it is read for each call.
        return Async.from(() -> vertx.fileSystem()
                .readFile(SERVICE_ACCOUNT + "token")
                .map(token -> options.putHeader(
                        "Authorization", "Bearer " + token.toString().strip()))
                .compose(authorized -> client().request(authorized))
                .compose(request -> exchange(request, method, path, body))
                .toCompletionStage());
    }

    /** Asks for the response's body in the same step that receives the response, so that no part of it is missed. */
    private static Future<String> exchange(
            HttpClientRequest request, String method, String path, @Nullable Object body) {
        return request.send(body == null ? Buffer.buffer() : Buffer.buffer(Json.write(body)))
                .compose(response -> response.body()
                        .map(answer -> requireSuccess(method, path, response.statusCode(), answer.toString())));
    }

    private static String requireSuccess(String method, String path, int status, String answer) {
        if (status / 100 != 2) {
            throw ApiException.answering(method, path, status, answer);
        }
        return answer;
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return Uni.createFrom().failure(new UnsupportedOperationException("a sidecar watches nothing"));
    }
}
