package dev.rekindle.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.Kind;
import io.fabric8.zjsonpatch.JsonPatch;
import io.smallrye.mutiny.Uni;
import java.time.Clock;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A stand-in for the API server, as far as the operator uses it. It has no schemas, admission or paging. ApiContractIT
 * holds it and the real one to the same tests.
 */
public final class MemoryApi implements Channel {
    private final Map<String, Shelf> shelves = new TreeMap<>();
    private final List<Consumer<Shelf.Change>> listeners = new CopyOnWriteArrayList<>();
    private final Clock clock;

    public MemoryApi(Clock clock) {
        this.clock = clock;
    }

    Shelf shelf(Kind<?> kind) {
        return shelf(kind.apiVersion(), kind.plural());
    }

    Shelf shelf(String apiVersion, String plural) {
        return shelves.computeIfAbsent(apiVersion + "/" + plural, key -> new Shelf(this, apiVersion, plural));
    }

    String now() {
        return clock.instant().truncatedTo(ChronoUnit.SECONDS).toString();
    }

    void listen(Consumer<Shelf.Change> listener) {
        listeners.add(listener);
    }

    void announce(Shelf.Change change) {
        listeners.forEach(listener -> listener.accept(change));
    }

    @Override
    public Uni<String> send(String method, String path, Object body) {
        return Uni.createFrom().item(() -> answer(method, path, body));
    }

    /** Fails with {@link ApiException}. */
    String answer(String method, String path, Object body) {
        Route route = Route.of(path);
        Shelf shelf = shelf(route.apiVersion(), route.plural());
        IntFunction<ApiException> error = code -> ApiException.answering(method, path, code, "{}");
        if (method.equals("POST")) {
            ObjectNode object = admitted(Json.MAPPER.valueToTree(body));
            if (shelf.find(
                            route.namespace(),
                            object.path("metadata").path("name").asString(""))
                    .isPresent()) {
                throw error.apply(409);
            }
            return route.options().containsKey("dryRun")
                    ? Json.write(object)
                    : shelf.create(object).toString();
        }
        if (route.name().isEmpty()) {
            return shelf.all().stream()
                    .filter(route::selects)
                    .map(Stored::toString)
                    .collect(joining(
                            ",", "{\"metadata\":{\"resourceVersion\":\"" + shelf.version() + "\"},\"items\":[", "]}"));
        }
        Stored found = shelf.find(route.namespace(), route.name()).orElseThrow(() -> error.apply(404));
        if (method.equals("GET")) {
            return route.subresource().equals("log") ? "the log" : found.toString();
        }
        JsonNode sent = Json.MAPPER.valueToTree(body);
        JsonNode wanted = method.equals("PATCH") ? patched(found, sent) : sent;
        JsonNode expected = wanted.path(method.equals("DELETE") ? "preconditions" : "metadata");
        if (Stream.of("uid", "resourceVersion")
                .anyMatch(field -> expected.has(field) && !expected.path(field).equals(found.at("metadata", field)))) {
            throw error.apply(409);
        }
        if (method.equals("DELETE") && !route.options().containsKey("dryRun")) {
            shelf.delete(found);
            return "{}";
        }
        if (route.options().containsKey("dryRun")) {
            return Json.write(wanted);
        }
        return (method.equals("PUT")
                        ? shelf.setStatus(found, sent.path("status"))
                        : shelf.replace(found, (ObjectNode) wanted))
                .toString();
    }

    private static ObjectNode admitted(ObjectNode object) {
        object.remove("status");
        object.path("stringData")
                .forEachEntry((key, text) -> object.withObjectProperty("data")
                        .put(
                                key,
                                Base64.getEncoder()
                                        .encodeToString(text.asString().getBytes(UTF_8))));
        return object.without("stringData");
    }

    private static JsonNode patched(Stored object, JsonNode patch) {
        return patch.isArray() ? JsonPatch.apply(patch, object.json) : merged(object.json.deepCopy(), patch);
    }

    private static ObjectNode merged(ObjectNode target, JsonNode patch) {
        patch.forEachEntry((field, value) -> {
            if (value.isNull()) {
                target.remove(field);
            } else {
                target.set(field, value.isObject() ? merged(target.withObjectProperty(field), value) : value);
            }
        });
        return target;
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return Uni.createFrom().emitter(open -> open.onTermination(watch(path, onLine)));
    }

    /** Gives a way to end the watch. */
    Runnable watch(String path, Consumer<String> onLine) {
        Route route = Route.of(path);
        Shelf shelf = shelf(route.apiVersion(), route.plural());
        long since = Long.parseLong(route.options().get("resourceVersion"));
        Consumer<Shelf.Change> listener = change -> {
            if (change.shelf() == shelf && change.version() > since) {
                boolean was = route.selects(change.before());
                if (route.selects(change.after())) {
                    onLine.accept(
                            event(was ? "MODIFIED" : "ADDED", change.after().toString()));
                } else if (was) {
                    ObjectNode last = change.before().json.deepCopy();
                    last.withObjectProperty("metadata").put("resourceVersion", Long.toString(change.version()));
                    onLine.accept(event("DELETED", Json.write(last)));
                }
            }
        };
        shelf.history.forEach(listener);
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    static String event(String type, String object) {
        return "{\"type\":\"" + type + "\",\"object\":" + object + "}";
    }
}
