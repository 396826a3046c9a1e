package dev.rekindle.cnpg.rpc;

import static dev.rekindle.kube.Async.just;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.wire.IdentityWire;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.grpc.common.GrpcMessageDecoder;
import io.vertx.grpc.common.GrpcMessageEncoder;
import io.vertx.grpc.common.GrpcStatus;
import io.vertx.grpc.common.ServiceMethod;
import io.vertx.grpc.common.ServiceName;
import io.vertx.grpc.server.GrpcServer;
import io.vertx.grpc.server.GrpcServerRequest;
import io.vertx.grpc.server.GrpcServerResponse;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Registers the methods of one gRPC service, and turns their failures into gRPC statuses. */
public record Rpc(GrpcServer server, String service) {
    private static final Logger LOG = LoggerFactory.getLogger(Rpc.class);

    /**
     * Registers a method with a fixed answer. CloudNativePG calls such methods again for every WAL file, so they do no
     * I/O.
     */
    public Rpc constant(String method, Message answer) {
        return method(method, IdentityWire.Nothing.getDefaultInstance(), nothing -> just(answer));
    }

    /** Registers a method. Its work starts on the event loop, and is cancelled if the caller disconnects. */
    public <T extends Message> Rpc method(String method, T prototype, Function<T, Uni<? extends Message>> work) {
        ServiceMethod<T, Message> described = ServiceMethod.server(
                ServiceName.create(service),
                method,
                GrpcMessageEncoder.encoder(),
                GrpcMessageDecoder.decoder(prototype));
        server.callHandler(
                described, request -> request.handler(message -> answer(request, () -> work.apply(message))));
        return this;
    }

    private static void answer(GrpcServerRequest<?, Message> request, Supplier<Uni<? extends Message>> work) {
        Context loop = Vertx.currentContext();
        GrpcServerResponse<?, Message> response = request.response();
        Cancellable running = Uni.createFrom()
                .<Message>deferred(work)
                .emitOn(task -> loop.runOnContext(ignored -> task.run()))
                .subscribe()
                .with(response::end, failure -> fail(request.fullMethodName(), response, failure));
        response.exceptionHandler(lost -> running.cancel());
        request.errorHandler(reset -> running.cancel());
    }

    private static void fail(String method, GrpcServerResponse<?, Message> response, Throwable failure) {
        PluginException error = asPluginException(failure);
        String message = Text.shorten(Text.printable(String.valueOf(error.getMessage())), 3000);
        switch (error.code()) {
            case NOT_FOUND, OUT_OF_RANGE -> LOG.debug("{}: {}", method, message);
            case INTERNAL -> LOG.error("{}: a fault in Rekindle itself", method, failure);
            case INVALID_ARGUMENT, FAILED_PRECONDITION, ABORTED, UNAVAILABLE ->
                LOG.warn("{}: {}", method, Text.oneLine(message));
        }
        response.status(GrpcStatus.valueOf(error.code().name()))
                .statusMessage(message)
                .end();
    }

    private static PluginException asPluginException(Throwable failure) {
        if (failure instanceof PluginException known) {
            return known;
        }
        boolean isBug = failure instanceof NullPointerException
                || failure instanceof IllegalArgumentException
                || failure instanceof NoSuchElementException;
        return new PluginException(
                isBug ? PluginException.Code.INTERNAL : PluginException.Code.UNAVAILABLE, Text.describe(failure));
    }

    /** Parses a field of a call that holds a JSON object, or fails with INVALID_ARGUMENT. */
    public static JsonNode json(String field, ByteString bytes) {
        try {
            if (Json.MAPPER.readTree(bytes.newInput()) instanceof ObjectNode object) {
                return object;
            }
        } catch (JacksonException e) {
            // The parser's message is not passed on, because it would quote the input.
            LOG.debug("{} is not JSON", field);
        }
        throw new PluginException(PluginException.Code.INVALID_ARGUMENT, field + " must hold one JSON object.");
    }

    /** Parses a call's cluster_definition, or fails with INVALID_ARGUMENT. */
    public static PostgresCluster cluster(ByteString definition) {
        PostgresCluster cluster = new PostgresCluster(json("cluster_definition", definition));
        if (!Names.isValid(cluster.name()) || !Names.isValid(cluster.key().namespace())) {
            throw new PluginException(
                    PluginException.Code.INVALID_ARGUMENT,
                    "cluster_definition needs metadata.name and metadata.namespace.");
        }
        return cluster;
    }
}
