package dev.rekindle.cnpg.controller;

import static java.util.Objects.requireNonNull;

import dev.rekindle.cnpg.rpc.Endpoint;
import dev.rekindle.cnpg.rpc.Identity;
import dev.rekindle.cnpg.rpc.Notices;
import dev.rekindle.cnpg.wire.IdentityWire;
import dev.rekindle.kube.KubeApi;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServer;
import io.vertx.grpc.server.GrpcServer;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The gRPC server of the plugin's controller. It keeps no state, so every replica can serve. */
public final class HooksVerticle extends VerticleBase {
    private final KubeApi api;
    private final Endpoint endpoint;
    private final String sidecarImage;
    private volatile @Nullable HttpServer server;

    public HooksVerticle(KubeApi api, Endpoint endpoint, String sidecarImage) {
        this.api = api;
        this.endpoint = endpoint;
        this.sidecarImage = sidecarImage;
    }

    public int port() {
        return requireNonNull(server).actualPort();
    }

    @Override
    public Future<?> start() {
        GrpcServer grpc = Identity.offering(
                vertx,
                List.of(
                        IdentityWire.ServiceType.TYPE_RECONCILER_HOOKS,
                        IdentityWire.ServiceType.TYPE_LIFECYCLE_SERVICE));
        new LifecycleService(api, sidecarImage).register(grpc);
        new ReconcilerService(api, new Notices(api, Clock.systemUTC())).register(grpc);
        return endpoint.listen(vertx, grpc).onSuccess(listening -> server = listening);
    }

    @Override
    public Future<?> stop() {
        return requireNonNull(server).shutdown(10, TimeUnit.SECONDS);
    }
}
