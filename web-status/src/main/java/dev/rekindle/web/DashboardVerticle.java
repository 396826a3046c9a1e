package dev.rekindle.web;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.watch.Cache;
import dev.rekindle.web.internal.Staleness;
import dev.rekindle.web.view.Inventory;
import dev.rekindle.web.view.Recovery;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServerOptions;
import java.util.Optional;
import java.util.stream.Stream;

/** Serves the dashboard, and keeps its list current from the caches. It changes nothing in the cluster. */
public final class DashboardVerticle extends VerticleBase {
    private static final long FLUSH_MILLIS = 250;
    private static final long HEARTBEAT_MILLIS = 10_000;

    private final EventStreams streams = new EventStreams();
    private final Inventory inventory = new Inventory();
    private final Kube kube;
    private final CnpgRecoveries recoveries;
    private final DashboardRoutes routes;
    private final Staleness staleness;
    private final String address;
    private boolean wasStale;
    private volatile int port;

    /**
     * Port 0 takes any free port. On an address other than loopback a token is required, even without {@code
     * alwaysAsk}.
     */
    public DashboardVerticle(Kube kube, String address, int port, boolean alwaysAsk) {
        boolean needsToken = alwaysAsk || !AuthHandler.LOOPBACK.contains(address);
        AuthHandler auth = new AuthHandler(new AccessReviews(kube.api(), kube.clock()), needsToken);
        this.kube = kube;
        this.recoveries = new CnpgRecoveries(kube.watches());
        this.staleness = new Staleness(kube.watches()::interrupted, kube.clock());
        staleness.register(kube.meters());
        this.routes = new DashboardRoutes(kube, auth, inventory, recoveries, streams, staleness);
        this.address = address;
        this.port = port;
    }

    public int port() {
        return port;
    }

    @Override
    public Future<?> start() {
        Stream.of(Kind.RESTORE, Kind.OPS_REQUEST).forEach(this::watch);
        recoveries.listen(key -> context.runOnContext(ignored -> onChange(Recovery.KIND, key, recoveries.find(key))));
        vertx.setPeriodic(FLUSH_MILLIS, timer -> flush());
        vertx.setPeriodic(HEARTBEAT_MILLIS, timer -> streams.heartbeat());
        // The idle timeout also ends a connection whose client has stopped reading.
        return vertx.createHttpServer(new HttpServerOptions().setIdleTimeout(60).setHttp2ClearTextEnabled(false))
                .requestHandler(routes.router(vertx))
                .listen(port, address)
                .onSuccess(server -> port = server.actualPort());
    }

    /** A beat makes every open page fetch itself again, and so learn that its data has become stale or current. */
    private void flush() {
        streams.flush();
        boolean stale = staleness.since().isPresent();
        if (stale != wasStale) {
            wasStale = stale;
            streams.heartbeat();
        }
    }

    private <T extends HasMetadata> void watch(Kind<T> kind) {
        Cache<T> cache = kube.watches().cache(kind);
        cache.listen((key, topics) -> context.runOnContext(ignored -> onChange(kind.name(), key, cache.get(key))));
        cache.all().forEach(inventory::add);
    }

    private void onChange(String kind, ObjectKey key, Optional<? extends HasMetadata> object) {
        object.ifPresent(inventory::add);
        if (object.isPresent() || inventory.remove(kind, key)) {
            streams.enqueue(new EventStreams.Change(kind, key.namespace(), key.name()));
        }
    }
}
