package dev.rekindle.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.web.view.Answers;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.Map;

/** Ends an HTTP request with a page, JSON or a static file. */
final class Responses {
    private static final TemplateEngine TEMPLATES = TemplateEngine.createPrecompiled(ContentType.Html);

    /** The header that says since when an answer's data may be out of date. It is absent while the data is current. */
    static final String STALE_SINCE = "Rekindle-Stale-Since";

    /** The place that the layout keeps for the notice of stale data, so that no page has to pass that notice on. */
    private static final String NOT_STALE = "<p id=\"stale\" hidden></p>";

    private Responses() {}

    static boolean wantsJson(RoutingContext request) {
        return requireNonNullElse(request.request().path(), "").startsWith("/api/");
    }

    static void page(RoutingContext request, String template, Map<String, Object> model) {
        String html = render(template, model);
        String since = request.response().headers().get(STALE_SINCE);
        send(
                request,
                "text/html; charset=utf-8",
                since == null ? html : html.replace(NOT_STALE, render("stale.jte", Map.of("since", since))));
    }

    private static String render(String template, Map<String, Object> model) {
        StringOutput html = new StringOutput();
        TEMPLATES.render(template, model, html);
        return html.toString();
    }

    static void json(RoutingContext request, Object body) {
        send(request, "application/json", Answers.MAPPER.writeValueAsString(body));
    }

    /** Streams a JSON list of any length. Items are produced only as fast as the client reads them. */
    static void items(RoutingContext request, Iterator<?> items) {
        request.response()
                .setChunked(true)
                .putHeader("Content-Type", "application/json")
                .write("{\"items\":[");
        writeItems(request.response(), items);
    }

    private static void writeItems(HttpServerResponse response, Iterator<?> items) {
        while (items.hasNext() && !response.closed()) {
            if (response.writeQueueFull()) {
                response.drainHandler(drained -> writeItems(response.drainHandler(null), items));
                return;
            }
            response.write(Answers.MAPPER.writeValueAsString(items.next()) + (items.hasNext() ? "," : ""));
        }
        response.end("]}");
    }

    static void badAddress(RoutingContext request) {
        error(
                request,
                400,
                "The address cannot be read. A percent sign must be followed by two hexadecimal digits, so write %25 for the sign itself.");
    }

    /** An error page keeps itself current, so that a missing object appears once it exists. */
    static void error(RoutingContext request, int code, String message) {
        request.response().setStatusCode(code);
        if (wantsJson(request)) {
            json(request, Map.of("error", message));
        } else {
            page(request, "error.jte", Map.of("message", message));
        }
    }

    /** Returns a handler that serves a static file. The file is read at once, so call this off the event loop. */
    static Handler<RoutingContext> asset(String name, String type) {
        try (InputStream in = requireNonNull(Responses.class.getResourceAsStream(name), name)) {
            String text = new String(in.readAllBytes(), UTF_8);
            return request -> send(request, type, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void send(RoutingContext request, String type, String body) {
        request.response().putHeader("Content-Type", type).end(body);
    }
}
