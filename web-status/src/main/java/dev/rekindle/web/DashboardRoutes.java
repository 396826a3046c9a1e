package dev.rekindle.web;

import static dev.rekindle.kube.Async.done;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.web.internal.Staleness;
import dev.rekindle.web.view.Entry;
import dev.rekindle.web.view.Filter;
import dev.rekindle.web.view.Inventory;
import dev.rekindle.web.view.Listing;
import dev.rekindle.web.view.Recovery;
import dev.rekindle.web.view.RequestView;
import dev.rekindle.web.view.RestoreView;
import dev.rekindle.web.view.Span;
import dev.rekindle.web.view.internal.StanzaView;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The dashboard's pages and its JSON API. */
final class DashboardRoutes {
    private static final int MAX_FORM_BYTES = 16 * 1024;

    private final Map<String, Handler<RoutingContext>> assets = Map.of(
            "/dashboard.css",
            Responses.asset("dashboard.css", "text/css; charset=utf-8"),
            "/live.js",
            Responses.asset("live.js", "text/javascript; charset=utf-8"),
            "/timeline.js",
            Responses.asset("timeline.js", "text/javascript; charset=utf-8"),
            "/icon.svg",
            Responses.asset("icon.svg", "image/svg+xml"));
    private final Kube kube;
    private final AuthHandler auth;
    private final Inventory inventory;
    private final CnpgRecoveries recoveries;
    private final CnpgStanzas stanzas;
    private final EventStreams streams;
    private final Staleness staleness;
    private final BackupRoutes backups;

    /** Reads the static files, so call it off the event loop. */
    DashboardRoutes(
            Kube kube,
            AuthHandler auth,
            Inventory inventory,
            CnpgRecoveries recoveries,
            EventStreams streams,
            Staleness staleness) {
        this.staleness = staleness;
        this.backups = new BackupRoutes(kube, auth);
        this.kube = kube;
        this.auth = auth;
        this.inventory = inventory;
        this.recoveries = recoveries;
        this.stanzas = new CnpgStanzas(kube.watches());
        this.streams = streams;
    }

    Router router(Vertx vertx) {
        Router router = Router.router(vertx);
        router.route().handler(this::markIfStale).handler(auth::secure);
        assets.forEach((path, asset) -> router.get(path).handler(asset));
        if (auth.needsToken()) {
            router.postWithRegex("/(?!api/).*")
                    .handler(BodyHandler.create(false).setBodyLimit(MAX_FORM_BYTES))
                    .handler(auth::signIn);
        }

        router.get("/sign-in").handler(auth::signInForm);
        backups.addTo(router);
        router.get("/").handler(list(this::listPage));
        router.get("/restores/:namespace/:name")
                .handler(singleFor(Kind.RESTORE.name(), kube.watches().cache(Kind.RESTORE)::get, this::restorePage));
        router.get("/requests/:namespace/:name").handler(single(Kind.OPS_REQUEST, this::requestPage));
        router.get("/recoveries/:namespace/:name").handler(singleRecovery(this::recoveryPage));

        router.get("/stanzas").handler(stanzas(this::stanzasPage));

        router.get("/api/v1/stanzas").handler(stanzas((request, found) -> Responses.items(request, found.iterator())));
        router.get("/api/v1/restores").handler(list(this::restoreItems));
        router.get("/api/v1/requests").handler(list(this::requestItems));
        router.get("/api/v1/restores/:namespace/:name").handler(single(Kind.RESTORE, this::json));
        router.get("/api/v1/requests/:namespace/:name").handler(single(Kind.OPS_REQUEST, this::json));
        router.get("/api/v1/recoveries/:namespace/:name").handler(singleRecovery(this::json));
        router.get("/api/v1/events").handler(auth.authenticated((request, viewer) -> openEventStream(request)));

        router.errorHandler(400, Responses::badAddress);
        router.errorHandler(404, request -> Responses.error(request, 404, "There is no such page."));
        return router;
    }

    private void listPage(RoutingContext request, Set<String> visible) {
        Listing listing = Listing.of(
                inventory, visible, filterOf(request), pageOf(request).orElse(1), now());
        Responses.page(request, "list.jte", Map.of("listing", listing));
    }

    private void markIfStale(RoutingContext request) {
        staleness.since().ifPresent(since -> request.response().putHeader(Responses.STALE_SINCE, since.toString()));
        request.next();
    }

    private Uni<?> restorePage(RoutingContext request, AccessReviews.Viewer viewer, Restore restore) {
        return backups.nearestNames(restore, viewer)
                .invoke(nearest -> Responses.page(
                        request,
                        "restore.jte",
                        Map.of(
                                "restore",
                                RestoreView.of(restore, now(), removedClaims(restore), nearest),
                                "timeline",
                                Span.timeline(restore, now()))));
    }

    private Set<String> removedClaims(Restore restore) {
        return Stream.ofNullable(restore.status().plan())
                .filter(plan -> restore.status().ended() && restore.status().phase() != RestorePhase.Completed)
                .flatMap(plan -> plan.claims().stream())
                .map(RestorePlan.PlannedClaim::name)
                .filter(name -> !stillHas(restore, name))
                .collect(toSet());
    }

    private boolean stillHas(Restore restore, String claimName) {
        return kube.watches()
                .cache(Kind.CLAIM)
                .get(ObjectKey.of(restore).sibling(claimName))
                .filter(claim -> Meta.hasLabel(claim, Labels.RESTORE_UID, restore.uid()) && !Meta.terminating(claim))
                .isPresent();
    }

    private void requestPage(RoutingContext request, OpsRequest opsRequest) {
        Responses.page(request, "request.jte", Map.of("request", view(opsRequest)));
    }

    private void recoveryPage(RoutingContext request, Recovery recovery) {
        Responses.page(request, "recovery.jte", Map.of("recovery", view(recovery)));
    }

    private void stanzasPage(RoutingContext request, List<StanzaView> found) {
        Responses.page(request, "stanzas.jte", Map.of("stanzas", found));
    }

    private void json(RoutingContext request, HasMetadata object) {
        Responses.json(request, view(object));
    }

    private void restoreItems(RoutingContext request, Set<String> visible) {
        items(request, visible, Set.of(Kind.RESTORE.name(), Recovery.KIND));
    }

    private void requestItems(RoutingContext request, Set<String> visible) {
        items(request, visible, Set.of(Kind.OPS_REQUEST.name()));
    }

    /** Answers with the requested page of the matching objects, or with all of them if no page was asked for. */
    private void items(RoutingContext request, Set<String> visible, Set<String> kinds) {
        Predicate<Entry> wanted = filterOf(request).within(visible).and(entry -> kinds.contains(entry.kind()));
        Stream<HasMetadata> matching = inventory.matching(wanted).stream();
        Stream<HasMetadata> shown = pageOf(request)
                .map(page -> matching.skip((page - 1L) * Listing.PAGE_SIZE).limit(Listing.PAGE_SIZE))
                .orElse(matching);
        Responses.items(request, shown.map(this::view).iterator());
    }

    private Uni<Void> openEventStream(RoutingContext request) {
        return done().invoke(() -> streams.open(request.request(), () -> auth.viewer(request)));
    }

    private Object view(HasMetadata object) {
        if (object instanceof Recovery recovery) {
            return recovery.view(now());
        }
        if (object instanceof Restore restore) {
            return RestoreView.of(restore, now());
        }
        OpsRequest request = (OpsRequest) object;
        List<Restore> restores = kube.watches()
                .cache(Kind.RESTORE)
                .tagged(request.getMetadata().getNamespace(), Watched.about(request.uid()));
        return RequestView.of(request, restores, now());
    }

    /** A handler for a list. The responder is given the namespaces that the caller may see. */
    private Handler<RoutingContext> list(BiConsumer<RoutingContext, Set<String>> responder) {
        return auth.authenticated((request, viewer) ->
                viewer.visible(inventory.namespaces()).invoke(visible -> responder.accept(request, visible)));
    }

    /** A handler for the stanzas that the caller may see. */
    private Handler<RoutingContext> stanzas(BiConsumer<RoutingContext, List<StanzaView>> responder) {
        return auth.authenticated((request, viewer) -> viewer.visible(stanzas.namespaces())
                .invoke(visible -> responder.accept(request, stanzas.in(visible, now()))));
    }

    private Handler<RoutingContext> singleRecovery(BiConsumer<RoutingContext, Recovery> responder) {
        return singleFor(Recovery.KIND, recoveries::find, atOnce(responder));
    }

    private <T extends HasMetadata> Handler<RoutingContext> single(
            Kind<T> kind, BiConsumer<RoutingContext, T> responder) {
        return singleFor(kind.name(), kube.watches().cache(kind)::get, atOnce(responder));
    }

    /**
     * A handler for the object that the path names. An object that the caller may not see gets the same 404 as an
     * object that does not exist.
     */
    private <T> Handler<RoutingContext> singleFor(
            String kind, Function<ObjectKey, Optional<T>> find, Responder<T> responder) {
        return auth.authenticated((request, viewer) -> {
            ObjectKey key = new ObjectKey(request.pathParam("namespace"), request.pathParam("name"));
            return viewer.visible(Set.of(key.namespace()))
                    .map(visible -> find.apply(key).filter(object -> !visible.isEmpty()))
                    .call(found -> found.isPresent()
                            ? responder.respond(request, viewer, found.get())
                            : done().invoke(() -> notFound(request, kind, key)));
        });
    }

    /** Answers about one object, and may ask what else the viewer may see. */
    private interface Responder<T> {
        Uni<?> respond(RoutingContext request, AccessReviews.Viewer viewer, T object);
    }

    private static <T> Responder<T> atOnce(BiConsumer<RoutingContext, T> responder) {
        return (request, viewer, object) -> done().invoke(() -> responder.accept(request, object));
    }

    static void notFound(RoutingContext request, String kind, ObjectKey key) {
        Responses.error(request, 404, "There is no %s %s, or you may not see it.".formatted(kind, key));
    }

    private static Filter filterOf(RoutingContext request) {
        HttpServerRequest http = request.request();
        return new Filter(
                http.getParam("q", ""),
                http.getParam("namespace", ""),
                http.getParam("state", ""),
                http.getParam("kind", ""));
    }

    static Optional<Integer> pageOf(RoutingContext request) {
        return Optional.of(request.request().getParam("page", ""))
                .filter(text -> text.matches("[1-9]\\d{0,8}"))
                .map(Integer::valueOf);
    }

    private Instant now() {
        return kube.clock().instant();
    }
}
