package dev.rekindle.kube;

import dev.rekindle.api.Json;
import dev.rekindle.kube.connection.internal.ApiEndpoint;
import dev.rekindle.kube.connection.internal.ConfigCredentials;
import dev.rekindle.kube.connection.internal.Credential;
import dev.rekindle.kube.connection.internal.Credentials;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.client.Config;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpResponseExpectation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * HTTP to the API server, on the operator's own Vert.x. It repeats a call only if the API server rejected a credential
 * that could then be renewed. Whether to try again after any other failure is the work queue's decision.
 */
public final class Transport implements Channel, AutoCloseable {
    private final ApiEndpoint endpoint;
    private final Credentials credentials;
    private final Duration timeout;

    /** Reads certificates from disk, so call it off the event loop. */
    public Transport(Vertx vertx, Config config, Duration timeout) {
        this.endpoint = new ApiEndpoint(vertx, config);
        this.credentials = ConfigCredentials.of(vertx, config);
        this.timeout = timeout;
    }

    @Override
    public Uni<String> send(String method, String path, @Nullable Object body) {
        return authenticated(credential -> {
            Future<HttpClientRequest> opened = endpoint.open(method, path, credential, timeout);
            Future<String> text =
                    opened.compose(request -> submit(request, body, response -> read(response, method, path)));
            // The request's own timeout ends when the headers arrive, and a body can stall too.
            return Async.from(() -> inTime(text.toCompletionStage().toCompletableFuture()))
                    .onFailure(TimeoutException.class)
                    .invoke(() -> opened.onSuccess(HttpClientRequest::reset));
        });
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return authenticated(credential -> {
            Future<HttpClientRequest> opened = endpoint.open("GET", path, credential, timeout);
            Future<Void> ended =
                    opened.compose(request -> submit(request, null, response -> readLines(response, path, onLine)));
            return Async.from(ended::toCompletionStage)
                    .onCancellation()
                    .invoke(() -> opened.onSuccess(HttpClientRequest::reset));
        });
    }

    private <T> Uni<T> authenticated(Function<Credential, Uni<T>> call) {
        return awaitCredential(credentials::current)
                .chain(used -> call.apply(used)
                        .onFailure(ApiException.withCode(401))
                        .recoverWithUni(rejection -> repeatRenewed(call, used, rejection)))
                .onFailure()
                .transform(Transport::withoutCredential);
    }

    /** Repeating even a write is safe, since the API server does nothing for a call that it cannot authenticate. */
    private <T> Uni<T> repeatRenewed(Function<Credential, Uni<T>> call, Credential rejected, Throwable rejection) {
        return awaitCredential(() -> credentials.replace(rejected))
                .chain(fresh -> fresh.sameAs(rejected) ? Uni.createFrom().<T>failure(rejection) : call.apply(fresh));
    }

    /** A credential that is at hand costs no turn of the event loop. */
    private Uni<Credential> awaitCredential(Supplier<CompletableFuture<Credential>> ask) {
        return Uni.createFrom().deferred(() -> {
            CompletableFuture<Credential> credential = ask.get();
            return credential.isDone()
                    ? Uni.createFrom().completionStage(credential)
                    : Async.from(() -> inTime(credential))
                            .onFailure(TimeoutException.class)
                            .transform(late -> new TimeoutException(
                                    "the kubeconfig's credential was not renewed in time; check its exec plugin"));
        });
    }

    private <T> CompletableFuture<T> inTime(CompletableFuture<T> work) {
        return work.orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    private static <T> Future<T> submit(
            HttpClientRequest request, @Nullable Object body, Function<HttpClientResponse, Future<T>> reader) {
        // The reader is in place before the request leaves, so that it misses no part of the answer.
        Future<T> answer = request.response().compose(reader);
        if (body == null) {
            request.end();
        } else {
            request.putHeader(HttpHeaders.CONTENT_TYPE, contentType(request, body))
                    .end(Json.write(body));
        }
        return answer;
    }

    private static String contentType(HttpClientRequest request, Object body) {
        String patch = body instanceof List ? "application/json-patch+json" : "application/merge-patch+json";
        return request.getMethod().name().equals("PATCH") ? patch : "application/json";
    }

    private static Future<String> read(HttpClientResponse response, String method, String path) {
        return response.body().map(body -> {
            if (!HttpResponseExpectation.SC_SUCCESS.test(response)) {
                throw ApiException.answering(method, path, response.statusCode(), body.toString())
                        .retryAfter(response.getHeader("Retry-After"));
            }
            return body.toString();
        });
    }

    private static Future<Void> readLines(HttpClientResponse response, String path, Consumer<String> onLine) {
        if (!HttpResponseExpectation.SC_SUCCESS.test(response)) {
            return read(response, "WATCH", path).mapEmpty();
        }
        Lines lines = new Lines(onLine);
        Promise<Void> ended = Promise.promise();
        response.exceptionHandler(ended::tryFail).endHandler(ended::tryComplete).handler(chunk -> {
            try {
                if (!ended.future().isComplete()) {
                    lines.accept(ByteBuffer.wrap(chunk.getBytes()));
                }
            } catch (RuntimeException unreadable) {
                ended.tryFail(unreadable);
                response.request().reset();
            }
        });
        return ended.future();
    }

    /** When Vert.x cannot send a header, its error quotes the header, which would put the token into the log. */
    private static Throwable withoutCredential(Throwable failure) {
        return !(failure instanceof ApiException) && Text.describe(failure).contains("Bearer ")
                ? new IOException("the token holds a line break, or another character that HTTP cannot carry")
                : failure;
    }

    @Override
    public void close() {
        endpoint.close();
    }
}
