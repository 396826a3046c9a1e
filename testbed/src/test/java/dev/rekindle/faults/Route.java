package dev.rekindle.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLDecoder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/** What the path of an API call names. A part that it leaves out is empty. */
record Route(
        String apiVersion,
        String namespace,
        String plural,
        String name,
        String subresource,
        Map<String, String> options) {
    private static final Map<String, Route> KNOWN = new ConcurrentHashMap<>();

    static Route of(String path) {
        return KNOWN.computeIfAbsent(path, Route::parse);
    }

    private static Route parse(String path) {
        String[] halves = path.split("\\?");
        Deque<String> parts = new ArrayDeque<>(List.of(halves[0].split("/")));
        String apiVersion = parts.pop().equals("api") ? parts.pop() : parts.pop() + "/" + parts.pop();
        String namespace = parts.remove("namespaces") ? parts.pop() : "";
        Map<String, String> options = new HashMap<>();
        if (halves.length > 1) {
            for (String option : halves[1].split("&")) {
                String[] pair = option.split("=", 2);
                options.put(pair[0], URLDecoder.decode(pair[1], UTF_8));
            }
        }
        return new Route(
                apiVersion,
                namespace,
                parts.pop(),
                requireNonNullElse(parts.poll(), ""),
                requireNonNullElse(parts.poll(), ""),
                options);
    }

    boolean selects(Stored object) {
        return object != null
                && (namespace.isEmpty() || namespace.equals(object.text("metadata", "namespace")))
                && holds("labelSelector", object::label)
                && holds("fieldSelector", field -> object.text(field.split("\\.")));
    }

    private boolean holds(String selector, UnaryOperator<String> valueOf) {
        for (String term : options.getOrDefault(selector, "").split(",")) {
            String[] pair = term.split("=");
            if (!term.isEmpty()
                    && (pair.length == 1
                            ? valueOf.apply(term).isEmpty()
                            : !valueOf.apply(pair[0]).equals(pair[1]))) {
                return false;
            }
        }
        return true;
    }
}
