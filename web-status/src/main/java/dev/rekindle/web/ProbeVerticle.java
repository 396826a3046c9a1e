package dev.rekindle.web;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.ext.web.Router;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Serves the health probes and the metrics. They have a port of their own, so that the dashboard need not be
 * exposed.
 */
public final class ProbeVerticle extends VerticleBase {
    private final BooleanSupplier ready;
    private final Supplier<String> metrics;
    private final String address;
    private volatile int port;

    /** Port 0 takes any free port. */
    public ProbeVerticle(BooleanSupplier ready, Supplier<String> metrics, String address, int port) {
        this.metrics = metrics;
        this.ready = ready;
        this.address = address;
        this.port = port;
    }

    public int port() {
        return port;
    }

    @Override
    public Future<?> start() {
        Router router = Router.router(vertx);
        router.get("/healthz").handler(request -> request.end("ok\n"));
        // Judging thousands of Backups for their metrics would hold up the event loop.
        router.get("/metrics")
                .blockingHandler(request -> request.response()
                        .putHeader("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
                        .end(metrics.get()));
        router.get("/readyz").handler(request -> {
            boolean started = ready.getAsBoolean();
            request.response()
                    .setStatusCode(started ? 200 : 503)
                    .end(started ? "ok\n" : "the watches have not listed yet\n");
        });
        return vertx.createHttpServer()
                .requestHandler(router)
                .listen(port, address)
                .onSuccess(server -> port = server.actualPort());
    }
}
