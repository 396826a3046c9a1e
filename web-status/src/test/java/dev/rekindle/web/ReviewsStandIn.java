package dev.rekindle.web;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Json;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Channel;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A stand-in for the API server's reviews. It knows one token, whose user may list Restores in some namespaces. */
final class ReviewsStandIn implements Channel {
    static final String TOKEN = "valid";

    /** An empty name stands for all namespaces. */
    final Set<String> allowed = new ConcurrentSkipListSet<>();

    final AtomicInteger calls = new AtomicInteger();
    volatile boolean down;

    @Override
    public Uni<String> send(String method, String path, @Nullable Object body) {
        calls.incrementAndGet();
        if (down) {
            return Uni.createFrom().failure(ApiException.answering(method, path, 503, "down"));
        }
        JsonNode spec = Json.MAPPER.valueToTree(body).path("spec");
        return just(
                Json.write(Map.of("status", path.endsWith("tokenreviews") ? tokenReview(spec) : accessReview(spec))));
    }

    private static Map<String, ?> tokenReview(JsonNode spec) {
        Map<String, ?> user = Map.of("username", "ann", "groups", List.of("dba"));
        return Map.of("authenticated", spec.path("token").asString().equals(TOKEN), "user", user);
    }

    /** The right belongs to the user's group, so a review must pass the groups on. */
    private Map<String, ?> accessReview(JsonNode spec) {
        boolean inGroup = spec.at("/groups/0").asString("").equals("dba");
        return Map.of(
                "allowed",
                inGroup
                        && allowed.contains(
                                spec.at("/resourceAttributes/namespace").asString()));
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return Uni.createFrom().nothing();
    }
}
