package dev.rekindle.kube.connection.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Async;
import io.fabric8.kubernetes.client.Config;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientWebSocket;
import io.vertx.core.http.WebSocketClient;
import io.vertx.core.http.WebSocketConnectOptions;
import java.io.IOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Runs commands in Pods, as kubectl exec does, over version 4 of Kubernetes' WebSocket protocol. */
public final class PodExec implements AutoCloseable {

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(30);

    /** The first byte of each message names its stream. */
    private static final int STDOUT = 1;

    private static final int STDERR = 2;
    private static final int STATUS = 3;

    /** How a command ended, and what it printed. */
    public record Result(boolean succeeded, String out, String err) {}

    private final ApiEndpoint endpoint;
    private final Credentials credentials;
    private final WebSocketClient client;

    /** Reads certificates from disk, so call it off the event loop. */
    public PodExec(Vertx vertx, Config config) {
        this.endpoint = new ApiEndpoint(vertx, config);
        this.credentials = ConfigCredentials.of(vertx, config);
        this.client = endpoint.socketClient();
    }

    /** Fails if the command prints more than so many bytes, or if the connection ends before the command. */
    @CheckReturnValue
    public Uni<Result> run(ObjectKey pod, String container, List<String> command, int maxBytes) {
        String path = "api/v1/namespaces/%s/pods/%s/exec?stdout=true&stderr=true&container=%s%s"
                .formatted(
                        pod.namespace(),
                        pod.name(),
                        container,
                        command.stream()
                                .map(word -> "&command=" + URLEncoder.encode(word, UTF_8))
                                .collect(joining()));
        return Async.from(credentials::current)
                .chain(credential ->
                        Async.from(() -> connect(path, credential, maxBytes).toCompletionStage()));
    }

    private Future<Result> connect(String path, Credential credential, int maxBytes) {
        WebSocketConnectOptions options = endpoint.addressed(
                new WebSocketConnectOptions()
                        .addSubProtocol("v4.channel.k8s.io")
                        .setAllowOriginHeader(false),
                "GET",
                path,
                credential,
                CONNECT_TIMEOUT);
        Promise<Result> result = Promise.promise();
        List<Buffer> streams = Stream.generate(Buffer::buffer).limit(STATUS + 1).toList();
        ClientWebSocket socket = client.webSocket();
        socket.binaryMessageHandler(message -> {
            if (message.length() > 1
                    && streams.get(message.getByte(0))
                                    .appendBuffer(message, 1, message.length() - 1)
                                    .length()
                            > maxBytes) {
                result.tryFail(new IOException(
                        "a command in a Pod printed more than the limit of %d MiB".formatted(maxBytes >> 20)));
                socket.close();
            }
        });
        socket.closeHandler(closed -> finish(result, streams));
        return socket.connect(options).compose(connected -> result.future());
    }

    private static void finish(Promise<Result> result, List<Buffer> streams) {
        String status = streams.get(STATUS).toString();
        if (status.isEmpty()) {
            result.tryFail(new IOException("the connection to a Pod ended before its command did"));
        } else {
            result.tryComplete(new Result(
                    status.contains("\"status\":\"Success\""),
                    streams.get(STDOUT).toString(),
                    streams.get(STDERR).toString()));
        }
    }

    @Override
    public void close() {
        client.close();
        endpoint.close();
    }
}
