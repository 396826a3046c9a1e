package dev.rekindle.kube;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Answers reads from the given objects first, and then from the cluster if there is one. No write gets past it. */
public final class DryRun implements Channel {
    private final Map<String, GenericKubernetesResource> byPath = new TreeMap<>();
    private final Optional<Channel> cluster;

    /** Objects of kinds that no plan depends on are left out. */
    public DryRun(List<GenericKubernetesResource> objects, Optional<Channel> cluster) {
        this.cluster = cluster;
        for (GenericKubernetesResource object : objects) {
            Kind.planInputs().stream()
                    .filter(kind -> kind.describes(object))
                    .forEach(kind -> byPath.put(pathOf(kind, object), object));
        }
    }

    private static String pathOf(Kind<?> kind, GenericKubernetesResource object) {
        return kind.path(
                kind.namespaced()
                        ? ObjectKey.of(object)
                        : ObjectKey.clusterScoped(object.getMetadata().getName()));
    }

    @Override
    public Uni<String> send(String method, String path, @Nullable Object body) {
        Uni<String> absent =
                Uni.createFrom().failure(() -> new ApiException(404, method + " /" + path, "not part of a dry run"));
        if (!method.equals("GET")) {
            return absent;
        }
        Uni<String> live =
                cluster.map(channel -> channel.send(method, path, null)).orElse(absent);
        if (!path.contains("?")) {
            return byPath.containsKey(path) ? just(Json.write(byPath.get(path))) : live;
        }
        String collection = path.substring(0, path.indexOf('?')) + "/";
        return live.onFailure(ApiException.withCode(404))
                .recoverWithItem("{\"metadata\": {\"resourceVersion\": \"\"}}")
                .map(page -> overlaid(collection, Json.read(page, ObjectNode.class)));
    }

    private String overlaid(String collection, ObjectNode page) {
        ArrayNode items = page.withArrayProperty("items")
                .removeIf(item ->
                        byPath.containsKey(collection + KubeApi.keyOf(item).name()));
        if (page.at("/metadata/continue").asString("").isEmpty()) {
            byPath.entrySet().stream()
                    .filter(entry -> entry.getKey().startsWith(collection))
                    .forEach(entry -> items.addPOJO(entry.getValue()));
        }
        return Json.write(page);
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return Uni.createFrom().failure(new UnsupportedOperationException("a dry run watches nothing"));
    }
}
