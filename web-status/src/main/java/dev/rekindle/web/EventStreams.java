package dev.rekindle.web;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.web.view.Answers;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Tells browsers which objects have changed, as server-sent events. Use it on one event loop. */
final class EventStreams {
    private static final int MAX_CLIENTS = 256;
    private static final int BUFFER_BYTES = 64 * 1024;
    private static final int MAX_ITEMS_PER_EVENT = 100;

    /** An object that was created, changed or deleted. */
    record Change(String kind, String namespace, String name) {}

    private final Map<HttpServerRequest, Supplier<Uni<Optional<AccessReviews.Viewer>>>> clients = new HashMap<>();
    private final Set<Change> changes = new LinkedHashSet<>();

    /**
     * Starts a client's stream. The viewer is looked up again for each event, because a token or a permission can be
     * withdrawn.
     */
    void open(HttpServerRequest request, Supplier<Uni<Optional<AccessReviews.Viewer>>> viewer) {
        if (clients.size() >= MAX_CLIENTS) {
            request.response().setStatusCode(503).end();
            return;
        }
        clients.put(request, viewer);
        request.response()
                .setChunked(true)
                .putHeader("Content-Type", "text/event-stream")
                .closeHandler(closed -> clients.remove(request))
                .setWriteQueueMaxSize(BUFFER_BYTES);
        write(request, "retry: 2000\n\n");
    }

    void enqueue(Change change) {
        if (!clients.isEmpty()) {
            changes.add(change);
        }
    }

    /** Sends the queued changes, as one event for each client that may see any of them. */
    void flush() {
        List<Change> batch = List.copyOf(changes);
        changes.clear();
        if (batch.isEmpty()) {
            return;
        }
        Set<String> namespaces = batch.stream().map(Change::namespace).collect(toSet());
        Map.copyOf(clients)
                .forEach((request, viewer) -> viewer.get()
                        .chain(known -> known.orElseThrow().visible(namespaces))
                        .subscribe()
                        .with(visible -> writeChanges(request, batch, visible), failure -> drop(request)));
    }

    private void writeChanges(HttpServerRequest request, List<Change> batch, Set<String> visibleNamespaces) {
        List<Change> visible = batch.stream()
                .filter(change -> visibleNamespaces.contains(change.namespace()))
                .toList();
        if (!visible.isEmpty()) {
            List<Change> items = visible.stream().limit(MAX_ITEMS_PER_EVENT).toList();
            String data = Answers.MAPPER.writeValueAsString(Map.of("items", items, "total", visible.size()));
            write(request, "event: change\ndata: " + data + "\n\n");
        }
    }

    /** Sends an empty event, so that a browser can tell a quiet stream from a dead stream. */
    void heartbeat() {
        List.copyOf(clients.keySet()).forEach(request -> write(request, "event: beat\ndata: {}\n\n"));
    }

    private void write(HttpServerRequest request, String event) {
        if (request.response().closed() || request.response().writeQueueFull()) {
            drop(request);
        } else {
            request.response().write(event);
        }
    }

    private void drop(HttpServerRequest request) {
        clients.remove(request);
        request.connection().close();
    }
}
