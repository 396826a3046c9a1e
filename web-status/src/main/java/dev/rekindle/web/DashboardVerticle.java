package dev.rekindle.web;

import static java.util.Comparator.comparing;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.watch.Cache;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import tools.jackson.databind.json.JsonMapper;

/** Serves the page and the JSON API. It has no login, so by default only this machine can reach it. */
public final class DashboardVerticle extends VerticleBase {
    private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "[::1]", "::1");
    /** Unlike a resource, an answer keeps its empty lists, so that a script can rely on every field. */
    private static final JsonMapper ANSWERS = JsonMapper.builder().build();

    private final TemplateEngine templates = TemplateEngine.createPrecompiled(ContentType.Html);
    private final Cache<Restore> restores;
    private final String address;
    private volatile int port;

    /** Port 0 takes any free one. */
    public DashboardVerticle(Cache<Restore> restores, String address, int port) {
        this.restores = restores;
        this.address = address;
        this.port = port;
    }

    public int port() {
        return port;
    }

    @Override
    public Future<?> start() {
        Router router = Router.router(vertx);
        router.route().handler(this::protect);
        router.get("/").handler(request -> page(request, "restores.jte", all()));
        router.get("/restores/:namespace/:name")
                .handler(request -> one(request, restore -> page(request, "restore.jte", restore)));
        router.get("/api/v1/restores").handler(request -> json(request, Map.of("items", all())));
        router.get("/api/v1/restores/:namespace/:name")
                .handler(request -> one(request, restore -> json(request, restore)));
        return vertx.createHttpServer()
                .requestHandler(router)
                .listen(port, address)
                .onSuccess(server -> port = server.actualPort());
    }

    private void protect(RoutingContext request) {
        request.response()
                .putHeader(
                        "Content-Security-Policy",
                        "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
                .putHeader("X-Content-Type-Options", "nosniff")
                .putHeader("Cache-Control", "no-store");
        HostAndPort host = request.request().authority();
        // A web page can point a name of its own at 127.0.0.1, and would then be allowed to read the answers.
        if (LOOPBACK.contains(address) && (host == null || !LOOPBACK.contains(host.host()))) {
            error(
                    request,
                    403,
                    "This dashboard answers only as localhost. To serve other names, start it with --http-address.");
        } else {
            request.next();
        }
    }

    private List<RestoreView> all() {
        return restores.all().stream()
                .map(RestoreView::of)
                .sorted(comparing(RestoreView::created)
                        .reversed()
                        .thenComparing(RestoreView::namespace)
                        .thenComparing(RestoreView::name))
                .toList();
    }

    private void one(RoutingContext request, Consumer<RestoreView> answer) {
        ObjectKey key = new ObjectKey(request.pathParam("namespace"), request.pathParam("name"));
        restores.get(key)
                .map(RestoreView::of)
                .ifPresentOrElse(answer, () -> error(request, 404, "There is no Restore " + key + "."));
    }

    private void page(RoutingContext request, String template, Object model) {
        StringOutput html = new StringOutput();
        templates.render(template, model, html);
        send(request, "text/html; charset=utf-8", html.toString());
    }

    private static void error(RoutingContext request, int code, String message) {
        request.response().setStatusCode(code);
        json(request, Map.of("error", message));
    }

    private static void json(RoutingContext request, Object body) {
        send(request, "application/json", ANSWERS.writeValueAsString(body));
    }

    private static void send(RoutingContext request, String type, String body) {
        request.response().putHeader("Content-Type", type).end(body);
    }
}
