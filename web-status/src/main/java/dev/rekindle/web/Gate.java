package dev.rekindle.web;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Handler;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.CookieSameSite;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.RoutingContext;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.slf4j.LoggerFactory;

/** Lets a request through to the dashboard, or answers it. */
record Gate(Access access, boolean needsToken) {
    static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "[::1]", "::1");
    private static final String COOKIE = "rekindle-token";

    void protect(RoutingContext request) {
        request.response()
                .putHeader(
                        "Content-Security-Policy",
                        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
                .putHeader("X-Content-Type-Options", "nosniff")
                .putHeader("Referrer-Policy", "same-origin")
                .putHeader("Cache-Control", "no-store");
        HostAndPort host = request.request().authority();
        // A web page can point a name of its own at 127.0.0.1, and would then be allowed to read the answers.
        if (!needsToken && (host == null || !LOOPBACK.contains(host.host()))) {
            Replies.error(
                    request,
                    403,
                    "This dashboard answers only as localhost. To serve other names, start it with --http-address or --http-auth.");
        } else {
            request.next();
        }
    }

    Uni<Optional<Access.Viewer>> viewer(RoutingContext request) {
        return needsToken
                ? access.identify(Optional.ofNullable(request.request().getHeader("Authorization"))
                        .filter(header -> header.regionMatches(true, 0, "Bearer ", 0, 7))
                        .map(header -> header.substring(7).strip())
                        .or(() -> Optional.ofNullable(request.request().getCookie(COOKIE))
                                .map(Cookie::getValue))
                        .orElse(""))
                : just(Optional.of(Access.ANYONE));
    }

    /** A handler that runs only for a known caller, and shows nothing if the API server cannot say who that is. */
    Handler<RoutingContext> known(BiFunction<RoutingContext, Access.Viewer, Uni<?>> handler) {
        return request -> viewer(request)
                .chain(viewer -> viewer.map(
                                known -> handler.apply(request, known).replaceWithVoid())
                        .orElseGet(() -> done().invoke(() -> challenge(request, ""))))
                .subscribe()
                .with(answered -> {}, failure -> undecided(request, failure));
    }

    /** A browser cannot add a header by itself, so it keeps the token in a cookie that scripts cannot read. */
    void signIn(RoutingContext request) {
        String token = requireNonNullElse(request.request().getFormAttribute("token"), "")
                .strip();
        access.identify(token.matches("[\\w.~+/=:-]+") ? token : "")
                .subscribe()
                .with(
                        viewer -> {
                            if (viewer.isEmpty()) {
                                challenge(request, "The cluster does not know that token. It may have expired.");
                                return;
                            }
                            request.response()
                                    .addCookie(Cookie.cookie(COOKIE, token)
                                            .setPath("/")
                                            .setHttpOnly(true)
                                            .setSameSite(CookieSameSite.STRICT)
                                            .setSecure("https"
                                                    .equals(request.request().getHeader("X-Forwarded-Proto"))))
                                    .setStatusCode(303)
                                    .putHeader("Location", "/")
                                    .end();
                        },
                        failure -> undecided(request, failure));
    }

    private static void challenge(RoutingContext request, String notice) {
        request.response().setStatusCode(401).putHeader("WWW-Authenticate", "Bearer");
        if (Replies.wantsJson(request)) {
            Replies.error(request, 401, "Send a Kubernetes token, as Authorization: Bearer <token>.");
        } else {
            Replies.page(request, "signIn.jte", Map.of("notice", notice));
        }
    }

    private static void undecided(RoutingContext request, Throwable failure) {
        LoggerFactory.getLogger(Gate.class).warn("The dashboard cannot answer: {}", Text.describe(failure));
        Replies.error(
                request,
                503,
                "The answer could not be made. The operator's log says why; it needs to create TokenReviews and SubjectAccessReviews.");
    }
}
