package dev.rekindle.web;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Json;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import io.smallrye.mutiny.Uni;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Asks the API server who a caller is, and which namespaces the caller may see. Answers are cached for a few
 * seconds. Use it on one event loop.
 */
final class AccessReviews {
    private static final Duration CACHED_FOR = Duration.ofSeconds(30);
    private static final int MAX_CACHED = 10_000;

    /** A caller whose identity is known. */
    interface Viewer {
        /** Keeps the namespaces in which the caller may list that kind. */
        Uni<Set<String>> mayList(Kind<?> kind, Set<String> namespaces);

        /** Keeps the namespaces in which the caller may list Restores. */
        default Uni<Set<String>> visible(Set<String> namespaces) {
            return mayList(Kind.RESTORE, namespaces);
        }
    }

    /** The viewer of a dashboard that asks for no token. */
    static final Viewer ANYONE = (kind, namespaces) -> just(namespaces);

    private record CachedReview(JsonNode status, Instant expiry) {}

    private final KubeApi api;
    private final Clock clock;
    private final Map<String, CachedReview> cache = new HashMap<>();

    AccessReviews(KubeApi api, Clock clock) {
        this.api = api;
        this.clock = clock;
    }

    /** Finds the token's viewer, or nothing if the API server does not know the token. */
    Uni<Optional<Viewer>> authenticate(String token) {
        if (token.isEmpty()) {
            return just(Optional.empty());
        }
        return review("authentication.k8s.io/v1", "TokenReview", Map.of("token", token))
                .map(this::viewerOf);
    }

    private Optional<Viewer> viewerOf(JsonNode status) {
        if (!status.path("authenticated").asBoolean(false)) {
            return Optional.empty();
        }
        return Optional.of((kind, namespaces) -> visibleTo(status.path("user"), kind, namespaces));
    }

    private Uni<Set<String>> visibleTo(JsonNode user, Kind<?> kind, Set<String> namespaces) {
        return isAllowed(user, kind, "")
                .chain(everywhere -> everywhere ? just(namespaces) : reviewEach(user, kind, namespaces));
    }

    private Uni<Set<String>> reviewEach(JsonNode user, Kind<?> kind, Set<String> namespaces) {
        Function<String, Uni<Optional<String>>> ifAllowed = namespace ->
                isAllowed(user, kind, namespace).map(allowed -> allowed ? Optional.of(namespace) : Optional.empty());
        return Async.found(namespaces.stream(), ifAllowed).map(Map::keySet);
    }

    /** An empty namespace stands for all namespaces. */
    private Uni<Boolean> isAllowed(JsonNode user, Kind<?> kind, String namespace) {
        Map<String, String> action = Map.of(
                "group",
                kind.apiVersion().replaceFirst("/.*", ""),
                "resource",
                kind.plural(),
                "verb",
                "list",
                "namespace",
                namespace);
        Map<String, Object> spec =
                new HashMap<>(Map.of("user", user.path("username").asString(""), "resourceAttributes", action));
        Stream.of("uid", "groups", "extra").filter(user::has).forEach(field -> spec.put(field, user.get(field)));
        return review("authorization.k8s.io/v1", "SubjectAccessReview", spec)
                .map(status -> status.path("allowed").asBoolean(false));
    }

    private Uni<JsonNode> review(String apiVersion, String kind, Map<String, ?> spec) {
        // The key is the whole spec, because a short digest could be made to collide with another user's.
        String key = Json.write(spec);
        CachedReview cached = cache.get(key);
        if (cached != null && clock.instant().isBefore(cached.expiry())) {
            return just(cached.status());
        }
        return api.review(apiVersion, kind, spec).invoke(status -> remember(key, status));
    }

    private void remember(String key, JsonNode status) {
        if (cache.size() >= MAX_CACHED) {
            cache.clear();
        }
        // An unknown token is not cached, or anyone could fill the memory.
        if (status.has("allowed") || status.path("authenticated").asBoolean(false)) {
            cache.put(key, new CachedReview(status, clock.instant().plus(CACHED_FOR)));
        }
    }
}
