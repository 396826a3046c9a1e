package dev.rekindle.web;

import static dev.rekindle.kube.Async.done;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.watch.Cache;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.web.view.Filter;
import dev.rekindle.web.view.Inventory;
import dev.rekindle.web.view.Listing;
import dev.rekindle.web.view.Recovery;
import dev.rekindle.web.view.RequestView;
import dev.rekindle.web.view.RestoreView;
import dev.rekindle.web.view.Span;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Serves the pages, the JSON API and the event stream. It changes nothing in the cluster. */
public final class DashboardVerticle extends VerticleBase {
    private final Map<String, Handler<RoutingContext>> assets = Map.of(
            "/dashboard.css",
            Replies.asset("dashboard.css", "text/css; charset=utf-8"),
            "/live.js",
            Replies.asset("live.js", "text/javascript; charset=utf-8"),
            "/icon.svg",
            Replies.asset("icon.svg", "image/svg+xml"));
    private final EventStreams streams = new EventStreams();
    private final Inventory inventory = new Inventory();
    private final Kube kube;
    private final Gate gate;
    private final Recoveries recoveries;
    private final String address;
    private volatile int port;

    /** Port 0 takes any free one. Off loopback it asks for a token, whatever {@code alwaysAsk} says. */
    public DashboardVerticle(Kube kube, String address, int port, boolean alwaysAsk) {
        this.kube = kube;
        this.gate = new Gate(new Access(kube), alwaysAsk || !Gate.LOOPBACK.contains(address));
        this.recoveries = new Recoveries(kube.watches());
        this.address = address;
        this.port = port;
    }

    public int port() {
        return port;
    }

    @Override
    public Future<?> start() {
        Stream.of(Kind.RESTORE, Kind.OPS_REQUEST).forEach(this::follow);
        recoveries.follow(key -> context.runOnContext(ignored -> changed(Recovery.KIND, key, recoveries.find(key))));
        vertx.setPeriodic(250, timer -> streams.flush());
        vertx.setPeriodic(10_000, timer -> streams.beat());
        // The idle timeout also ends a connection whose client has stopped reading.
        return vertx.createHttpServer(new HttpServerOptions().setIdleTimeout(60).setHttp2ClearTextEnabled(false))
                .requestHandler(routes())
                .listen(port, address)
                .onSuccess(server -> port = server.actualPort());
    }

    private <T extends HasMetadata> void follow(Kind<T> kind) {
        Cache<T> cache = kube.watches().cache(kind);
        cache.listen((key, topics) -> context.runOnContext(ignored -> changed(kind.name(), key, cache.get(key))));
        cache.all().forEach(inventory::add);
    }

    private void changed(String kind, ObjectKey key, Optional<? extends HasMetadata> object) {
        object.ifPresent(inventory::add);
        if (object.isPresent() || inventory.remove(kind, key)) {
            streams.note(new EventStreams.Change(kind, key.namespace(), key.name()));
        }
    }

    private Router routes() {
        Router router = Router.router(vertx);
        router.route().handler(gate::protect);
        assets.forEach((path, asset) -> router.get(path).handler(asset));
        if (gate.needsToken()) {
            router.post("/sign-in")
                    .handler(BodyHandler.create(false).setBodyLimit(16 * 1024))
                    .handler(gate::signIn);
        }
        router.get("/")
                .handler(list((request, visible) -> Replies.page(
                        request,
                        "list.jte",
                        Map.of(
                                "listing",
                                Listing.of(
                                        inventory,
                                        visible,
                                        filter(request),
                                        number(request, "page").orElse(1),
                                        now())))));
        router.get("/restores/:namespace/:name")
                .handler(one(
                        Kind.RESTORE,
                        (request, restore) -> Replies.page(
                                request,
                                "restore.jte",
                                Map.of(
                                        "restore",
                                        RestoreView.of(restore, now()),
                                        "timeline",
                                        Span.timeline(restore, now())))));
        router.get("/requests/:namespace/:name")
                .handler(one(
                        Kind.OPS_REQUEST,
                        (request, ops) -> Replies.page(request, "request.jte", Map.of("request", view(ops)))));
        router.get("/api/v1/restores")
                .handler(list((request, visible) -> items(
                        request,
                        visible,
                        Set.of(Kind.RESTORE.name(), Recovery.KIND),
                        object -> object instanceof Recovery recovery
                                ? recovery.view(now())
                                : RestoreView.of((Restore) object, now()))));
        router.get("/recoveries/:namespace/:name")
                .handler(one(
                        Recovery.KIND,
                        recoveries::find,
                        (request, recovery) ->
                                Replies.page(request, "recovery.jte", Map.of("recovery", recovery.view(now())))));
        router.get("/api/v1/recoveries/:namespace/:name")
                .handler(one(
                        Recovery.KIND,
                        recoveries::find,
                        (request, recovery) -> Replies.json(request, recovery.view(now()))));
        router.get("/api/v1/restores/:namespace/:name")
                .handler(
                        one(Kind.RESTORE, (request, restore) -> Replies.json(request, RestoreView.of(restore, now()))));
        router.get("/api/v1/requests")
                .handler(list((request, visible) ->
                        items(request, visible, Set.of(Kind.OPS_REQUEST.name()), object -> view((OpsRequest) object))));
        router.get("/api/v1/requests/:namespace/:name")
                .handler(one(Kind.OPS_REQUEST, (request, ops) -> Replies.json(request, view(ops))));
        router.get("/api/v1/events")
                .handler(gate.known((request, viewer) ->
                        done().invoke(() -> streams.open(request.request(), () -> gate.viewer(request)))));
        router.errorHandler(404, request -> Replies.error(request, 404, "There is no such page."));
        return router;
    }

    private RequestView view(OpsRequest request) {
        return RequestView.of(
                request,
                kube.watches()
                        .cache(Kind.RESTORE)
                        .tagged(request.getMetadata().getNamespace(), Watched.about(request.uid())),
                now());
    }

    private void items(
            RoutingContext request, Set<String> visible, Set<String> kinds, Function<HasMetadata, Object> view) {
        Stream<HasMetadata> matching =
                inventory.matching(filter(request).within(visible).and(entry -> kinds.contains(entry.kind()))).stream();
        Replies.items(
                request,
                number(request, "page")
                        .map(page ->
                                matching.skip((page - 1L) * Listing.PAGE_SIZE).limit(Listing.PAGE_SIZE))
                        .orElse(matching)
                        .map(view)
                        .iterator());
    }

    private Handler<RoutingContext> list(BiConsumer<RoutingContext, Set<String>> answer) {
        return gate.known((request, viewer) ->
                viewer.visible(inventory.namespaces()).invoke(visible -> answer.accept(request, visible)));
    }

    private <T extends HasMetadata> Handler<RoutingContext> one(Kind<T> kind, BiConsumer<RoutingContext, T> answer) {
        return one(kind.name(), kube.watches().cache(kind)::get, answer);
    }

    /** What the caller may not see is answered like what does not exist. */
    private <T> Handler<RoutingContext> one(
            String kind, Function<ObjectKey, Optional<T>> find, BiConsumer<RoutingContext, T> answer) {
        return gate.known((request, viewer) -> {
            ObjectKey key = new ObjectKey(request.pathParam("namespace"), request.pathParam("name"));
            return viewer.visible(Set.of(key.namespace()))
                    .invoke(visible -> find.apply(key)
                            .filter(found -> !visible.isEmpty())
                            .ifPresentOrElse(
                                    found -> answer.accept(request, found),
                                    () -> Replies.error(
                                            request,
                                            404,
                                            "There is no %s %s, or you may not see it.".formatted(kind, key))));
        });
    }

    private static Filter filter(RoutingContext request) {
        HttpServerRequest http = request.request();
        return new Filter(
                http.getParam("q", ""),
                http.getParam("namespace", ""),
                http.getParam("state", ""),
                http.getParam("kind", ""));
    }

    private static Optional<Integer> number(RoutingContext request, String name) {
        return Optional.of(request.request().getParam(name, ""))
                .filter(text -> text.matches("[1-9]\\d{0,8}"))
                .map(Integer::valueOf);
    }

    private Instant now() {
        return kube.clock().instant();
    }
}
