package dev.rekindle.web;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Handler;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.CookieSameSite;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.RoutingContext;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.slf4j.LoggerFactory;

/** Authenticates the dashboard's requests, and answers those that may not go on. */
record AuthHandler(AccessReviews reviews, boolean needsToken) {
    static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "[::1]", "::1");
    private static final String COOKIE = "rekindle-token";
    private static final String BEARER = "Bearer ";

    /** Adds the security headers to every response, and rejects a foreign Host header if no token is required. */
    void secure(RoutingContext request) {
        request.response()
                .putHeader(
                        "Content-Security-Policy",
                        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
                .putHeader("X-Content-Type-Options", "nosniff")
                .putHeader("Referrer-Policy", "same-origin")
                .putHeader("Cache-Control", "no-store");
        HostAndPort host = request.request().authority();
        // This stops DNS rebinding: a web page can point its own name at 127.0.0.1, and could then read the answers.
        if (!needsToken && (host == null || !LOOPBACK.contains(host.host()))) {
            Responses.error(
                    request,
                    403,
                    "This dashboard answers only as localhost. To serve other names, start it with --http-address or --http-auth.");
        } else if (!hasReadableQuery(request.request())) {
            Responses.badAddress(request);
        } else {
            request.next();
        }
    }

    private static boolean hasReadableQuery(HttpServerRequest request) {
        try {
            request.params();
            return true;
        } catch (IllegalArgumentException malformed) {
            return false;
        }
    }

    /** Finds out who sent the request. The result is empty for a caller who must sign in. */
    Uni<Optional<AccessReviews.Viewer>> viewer(RoutingContext request) {
        return needsToken ? reviews.authenticate(tokenOf(request.request())) : just(Optional.of(AccessReviews.ANYONE));
    }

    private static String tokenOf(HttpServerRequest request) {
        String header = request.getHeader("Authorization");
        if (header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            return header.substring(BEARER.length()).strip();
        }
        return Optional.ofNullable(request.getCookie(COOKIE))
                .map(Cookie::getValue)
                .orElse("");
    }

    /**
     * Wraps a handler so that it runs only for a known caller. If the API server cannot say who the caller is, nothing
     * is shown.
     */
    Handler<RoutingContext> authenticated(BiFunction<RoutingContext, AccessReviews.Viewer, Uni<?>> handler) {
        return request -> viewer(request)
                .chain(viewer -> viewer.isPresent()
                        ? handler.apply(request, viewer.orElseThrow()).replaceWithVoid()
                        : done().invoke(() -> challenge(request, "")))
                .subscribe()
                .with(answered -> {}, failure -> unavailable(request, failure));
    }

    /**
     * Handles the sign-in form. A browser cannot add a header by itself, so the token is kept in a cookie that scripts
     * cannot read.
     */
    void signIn(RoutingContext request) {
        String token = requireNonNullElse(request.request().getFormAttribute("token"), "")
                .strip();
        reviews.authenticate(token.matches("[\\w.~+/=:-]+") ? token : "")
                .subscribe()
                .with(viewer -> finishSignIn(request, token, viewer), failure -> unavailable(request, failure));
    }

    private static void finishSignIn(RoutingContext request, String token, Optional<AccessReviews.Viewer> viewer) {

        if (viewer.isEmpty()) {
            challenge(request, "The cluster does not know that token. It may have expired.");
            return;
        }
        Cookie cookie = Cookie.cookie(COOKIE, token)
                .setPath("/")
                .setHttpOnly(true)
                .setSameSite(CookieSameSite.STRICT)
                .setSecure("https".equals(request.request().getHeader("X-Forwarded-Proto")));
        request.response()
                .addCookie(cookie)
                .setStatusCode(303)
                .putHeader("Location", pageAfterSignIn(request.request().uri()))
                .end();
    }

    /** Shows the sign-in form. A dashboard that asks for no token sends the caller on to the list. */
    void signInForm(RoutingContext request) {
        if (needsToken) {
            Responses.page(request, "signIn.jte", Map.of("notice", ""));
        } else {
            request.redirect("/");
        }
    }

    /**
     * The form is sent to the address at which it was shown, which is the page that the caller wanted. A browser would
     * read an address that starts with two slashes, or with a slash and a backslash, as another site's.
     */
    private static String pageAfterSignIn(String address) {
        return address.matches("/(?![/\\\\]|sign-in)\\p{Graph}*") ? address : "/";
    }

    private static void challenge(RoutingContext request, String notice) {
        request.response().setStatusCode(401).putHeader("WWW-Authenticate", "Bearer");
        if (Responses.wantsJson(request)) {
            Responses.error(request, 401, "Send a Kubernetes token, as Authorization: Bearer <token>.");
        } else {
            Responses.page(request, "signIn.jte", Map.of("notice", notice));
        }
    }

    private static void unavailable(RoutingContext request, Throwable failure) {
        LoggerFactory.getLogger(AuthHandler.class).warn("The dashboard cannot answer: {}", Text.describe(failure));
        String remedy = ApiException.withCode(403).test(failure)
                ? " Check that the operator may create TokenReviews and SubjectAccessReviews."
                : "";
        Responses.error(request, 503, "The dashboard cannot answer. The operator's log says why." + remedy);
    }
}
