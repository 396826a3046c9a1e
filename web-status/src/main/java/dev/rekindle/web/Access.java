package dev.rekindle.web;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Json;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Kube;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Who may see which namespace. The API server decides, and its answers are kept for a few seconds. */
final class Access {
    private static final Duration TRUSTED_FOR = Duration.ofSeconds(30);
    private static final int REMEMBERED = 10_000;

    /** One caller's view. */
    interface Viewer {
        /** Those of the namespaces whose Restores the caller may list. */
        Uni<Set<String>> visible(Set<String> namespaces);
    }

    static final Viewer ANYONE = Async::just;

    private record Answer(JsonNode status, Instant expiry) {}

    private final Kube kube;
    private final Map<String, Answer> answers = new HashMap<>();

    Access(Kube kube) {
        this.kube = kube;
    }

    /** Empty unless the API server knows the token. */
    Uni<Optional<Viewer>> identify(String token) {
        if (token.isEmpty()) {
            return just(Optional.empty());
        }
        return ask("authentication.k8s.io/v1", "TokenReview", Map.of("token", token))
                .map(status -> status.path("authenticated").asBoolean(false)
                        ? Optional.of(namespaces -> visibleTo(status.path("user"), namespaces))
                        : Optional.empty());
    }

    private Uni<Set<String>> visibleTo(JsonNode user, Set<String> namespaces) {
        return mayList(user, "")
                .chain(everywhere -> everywhere
                        ? just(namespaces)
                        : Async.found(
                                        namespaces.stream(),
                                        namespace -> mayList(user, namespace)
                                                .map(allowed ->
                                                        Optional.of(allowed).filter(yes -> yes)))
                                .map(Map::keySet));
    }

    private Uni<Boolean> mayList(JsonNode user, String namespace) {
        Map<String, Object> spec = new HashMap<>(Map.of(
                "user",
                user.path("username").asString(""),
                "resourceAttributes",
                Map.of(
                        "group",
                        "rekindle.dev",
                        "resource",
                        Kind.RESTORE.plural(),
                        "verb",
                        "list",
                        "namespace",
                        namespace)));
        Stream.of("uid", "groups", "extra").filter(user::has).forEach(field -> spec.put(field, user.get(field)));
        return ask("authorization.k8s.io/v1", "SubjectAccessReview", spec)
                .map(status -> status.path("allowed").asBoolean(false));
    }

    private Uni<JsonNode> ask(String apiVersion, String kind, Map<String, ?> spec) {
        // By the whole question: a short digest could be made to collide with somebody else's.
        String question = Json.write(spec);
        Answer known = answers.get(question);
        if (known != null && kube.clock().instant().isBefore(known.expiry())) {
            return just(known.status());
        }
        return kube.api().review(apiVersion, kind, spec).invoke(status -> {
            if (answers.size() >= REMEMBERED) {
                answers.clear();
            }
            // Not a stranger's token, or anyone could fill the memory.
            if (status.has("allowed") || status.path("authenticated").asBoolean(false)) {
                answers.put(question, new Answer(status, kube.clock().instant().plus(TRUSTED_FOR)));
            }
        });
    }
}
