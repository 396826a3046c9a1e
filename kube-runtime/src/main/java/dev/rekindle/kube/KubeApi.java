package dev.rekindle.kube;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Preconditions;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Typed calls to the API server. Every read here goes past the caches. */
public final class KubeApi {
    private static final Predicate<Throwable> NOT_FOUND = ApiException.withCode(404);

    private static final JsonMapper DECODER = Json.MAPPER
            .rebuild()
            .addMixIn(ObjectMeta.class, WithoutManagedFields.class)
            .build();

    /** Drops managedFields, which are often the larger half of an object and which no controller reads. */
    @JsonIgnoreProperties("managedFields")
    private interface WithoutManagedFields {}

    /**
     * Turns an answer into an object. No caller changes a decoded object, so a test that replays the same answers may
     * cache the objects.
     */
    public interface Decoder {
        Decoder EACH_TIME = DECODER::readValue;

        <T> T read(String answer, Class<T> type);

        /** Decodes one object of a list or a watch, and lets the function trim it. */
        default <T> T read(JsonNode item, Class<T> type, Consumer<? super T> trim) {
            T object = DECODER.treeToValue(item, type);
            trim.accept(object);
            return object;
        }
    }

    /**
     * One object of a list. Callers that share the list also share the decoded object, since decoding is most of the
     * cost.
     */
    private final class Item {
        private final JsonNode json;
        private @Nullable HasMetadata decoded;
        private @Nullable List<String> claimNames;

        Item(JsonNode json) {
            this.json = json;
        }

        <T extends HasMetadata> T as(Kind<T> kind) {
            if (!kind.type().isInstance(decoded)) {
                decoded = decodeItem(kind, json, whole -> {});
            }
            return kind.type().cast(requireNonNull(decoded));
        }

        /** The claims that this Pod mounts. They are read once, since hundreds of callers may ask in a flood. */
        List<String> claimNames() {
            if (claimNames == null) {
                claimNames = Pods.claimNames(json);
            }
            return claimNames;
        }
    }

    private final Channel transport;
    private final Decoder decoder;
    private final SharedReads<String> objects;
    private final SharedReads<Item> lists;
    private final Pages pages;

    public KubeApi(Channel transport) {
        this(transport, Decoder.EACH_TIME);
    }

    public KubeApi(Channel transport, Decoder decoder) {
        this.transport = transport;
        this.decoder = decoder;
        this.objects = new SharedReads<>(
                (path, onAnswer) -> transport.send("GET", path, null).invoke(onAnswer));
        this.pages = new Pages(transport);
        // Whole lists are shared, not pages. Callers that began at different times ask for different pages after the
        // first.
        this.lists = new SharedReads<>((path, onItem) -> pages.all(path, json -> onItem.accept(new Item(json))));
    }

    /** Reads one object. The result is empty if the object does not exist, or its kind is not installed. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<Optional<T>> get(Kind<T> kind, ObjectKey key) {
        if (!Names.isValid(key.name()) || (kind.namespaced() && !Names.isValid(key.namespace()))) {
            return just(Optional.empty());
        }
        return Uni.createFrom()
                .item(AtomicReference<String>::new)
                .chain(answer ->
                        objects.of(kind.path(key), answer::set).replaceWith(() -> requireNonNull(answer.get())))
                .map(answer -> Optional.of(decode(kind, answer)))
                .onFailure(NOT_FOUND)
                .recoverWithItem(Optional.empty());
    }

    /**
     * Lists objects. The list is empty if the kind is not installed. An object that cannot be decoded is left out, so
     * that it stops no other object.
     */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<List<T>> list(Kind<T> kind, Query query) {
        return list(listPath(kind, query), kind, item -> true, item -> false);
    }

    /**
     * Lists only the objects that pass the test. It fails, and names the object, if a wanted object cannot be decoded.
     */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<List<T>> list(Kind<T> kind, Query query, Predicate<JsonNode> wanted) {
        return list(listPath(kind, query), kind, item -> wanted.test(item.json), item -> true);
    }

    /** Lists the Pods that mount any of the claims. It fails, and names the Pod, if one of them cannot be decoded. */
    @CheckReturnValue
    public Uni<List<Pod>> listPodsMounting(String namespace, Collection<String> claims) {
        Set<String> wanted = Set.copyOf(claims);
        return list(
                listPath(Kind.POD, Query.in(namespace)),
                Kind.POD,
                pod -> !Collections.disjoint(pod.claimNames(), wanted),
                pod -> true);
    }

    private <T extends HasMetadata> Uni<List<T>> list(
            String path, Kind<T> kind, Predicate<Item> wanted, Predicate<JsonNode> matters) {
        return Uni.createFrom().deferred(() -> {
            List<T> items = new ArrayList<>();
            return lists.of(path, item -> {
                        try {
                            if (wanted.test(item)) {
                                items.add(item.as(kind));
                            }
                        } catch (UndecodableException unreadable) {
                            if (matters.test(item.json)) {
                                throw unreadable;
                            }
                            logSkipped(unreadable);
                        }
                    })
                    .replaceWith(items)
                    .onFailure(NOT_FOUND)
                    .recoverWithItem(List.of());
        });
    }

    /**
     * Lists objects for a decision that rests on what the list does not hold. It fails, and names the object, if an
     * object that cannot be decoded could matter to that decision. Any other such object is left out.
     */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<List<T>> listBeyondDoubt(
            Kind<T> kind, Query query, Predicate<JsonNode> matters) {
        return list(listPath(kind, query), kind, item -> true, matters);
    }

    /**
     * Like {@link #list(Kind, Query)}, but from the API server's own cache. That may be a moment behind and may come as one large page,
     * and is several times as fast.
     */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<List<T>> listCached(Kind<T> kind, Query query) {
        return list(listPath(kind, query) + "&resourceVersion=0", kind, item -> true, item -> false);
    }

    /** Hands over every object, a page at a time, and gives the resource version of the list. */
    @CheckReturnValue
    public Uni<String> scan(Kind<?> kind, Query query, Consumer<JsonNode> onItem) {
        return pages.all(listPath(kind, query), onItem);
    }

    /** How many callers wait for a list that begins once the same list for others has ended. */
    public int callersAwaitingTheNextList() {
        return lists.queued();
    }

    private static String listPath(Kind<?> kind, Query query) {
        return kind.path(query.namespace()) + "?" + query.encoded();
    }

    /** Hands over each watch event after the version, until the server ends the watch. */
    @CheckReturnValue
    public Uni<Void> watch(Kind<?> kind, Query query, String version, Duration atMost, Consumer<JsonNode> onEvent) {
        String path = listPath(kind, query) + "&watch=true&allowWatchBookmarks=true&resourceVersion=" + version
                + "&timeoutSeconds=" + atMost.toSeconds();
        return transport.stream(path, line -> onEvent.accept(decoder.read(line, JsonNode.class)));
    }

    @CheckReturnValue
    public <T extends HasMetadata> Uni<T> create(Kind<T> kind, T object) {
        return call(kind, "POST", kind.path(ObjectKey.of(object).namespace()), object);
    }

    /** Has the API server judge the object without storing it. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<T> rehearseCreate(Kind<T> kind, T object) {
        return call(kind, "POST", kind.path(ObjectKey.of(object).namespace()) + "?dryRun=All", object);
    }

    /** Applies a merge patch, and fails with 409 unless the object is still exactly as it was read. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<T> patch(Kind<T> kind, T asRead, Map<String, ?> changes) {
        ObjectNode patch = Json.MAPPER.valueToTree(changes);
        patch.withObjectProperty("metadata")
                .put("resourceVersion", asRead.getMetadata().getResourceVersion());
        return call(kind, "PATCH", kind.path(ObjectKey.of(asRead)), patch);
    }

    /**
     * Sets single fields, named by JSON pointers, and fails with 409 unless the object is still exactly as it was read.
     * A dry run has the API server judge the change without making it.
     */
    @CheckReturnValue
    public Uni<GenericKubernetesResource> setFields(
            Kind<?> kind, HasMetadata asRead, Map<String, ?> fields, boolean dryRun) {
        List<Map<String, ?>> edits = new ArrayList<>();
        edits.add(Map.of(
                "op",
                "replace",
                "path",
                "/metadata/resourceVersion",
                "value",
                asRead.getMetadata().getResourceVersion()));
        fields.forEach((pointer, value) -> edits.add(Map.of("op", "add", "path", pointer, "value", value)));
        return call(
                kind.untyped(),
                "PATCH",
                kind.path(ObjectKey.of(asRead)) + (dryRun ? "?dryRun=All&fieldValidation=Strict" : ""),
                edits);
    }

    /** Replaces the status, and fails with 409 unless the object is still exactly as it was read. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<T> replaceStatus(Kind<T> kind, T asRead, Object status) {
        ObjectKey key = ObjectKey.of(asRead);
        Map<String, String> identity = Map.of(
                "name",
                key.name(),
                "namespace",
                key.namespace(),
                "resourceVersion",
                asRead.getMetadata().getResourceVersion());
        return call(
                kind,
                "PUT",
                kind.path(key) + "/status",
                Map.of("apiVersion", kind.apiVersion(), "kind", kind.name(), "metadata", identity, "status", status));
    }

    /** Applies a merge patch to whatever the object holds now. Use it only for fields that have one writer. */
    @CheckReturnValue
    public Uni<Void> merge(Kind<?> kind, ObjectKey key, JsonNode changes) {
        return transport.send("PATCH", kind.path(key), changes).replaceWithVoid();
    }

    /** Like {@link #patch}, for the status of another product's object. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<T> patchStatus(Kind<T> kind, T asRead, Map<String, ?> changes) {
        return call(
                kind,
                "PATCH",
                kind.path(ObjectKey.of(asRead)) + "/status",
                Map.of(
                        "metadata",
                        Map.of("resourceVersion", asRead.getMetadata().getResourceVersion()),
                        "status",
                        changes));
    }

    /** Like {@link #merge}, for the status. It gives the status as it was stored, without what the schema dropped. */
    @CheckReturnValue
    public Uni<JsonNode> mergeStatus(Kind<?> kind, ObjectKey key, JsonNode changes) {
        return transport
                .send(
                        "PATCH",
                        kind.path(key) + "/status",
                        Json.MAPPER.createObjectNode().set("status", changes))
                .map(answer -> Json.MAPPER.readTree(answer).path("status"));
    }

    /** Deletes this very object, never a namesake, and its dependents after it. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<Void> delete(Kind<T> kind, T asRead) {
        return delete(kind, asRead, new Preconditions(null, asRead.getMetadata().getUid()));
    }

    private <T extends HasMetadata> Uni<Void> delete(Kind<T> kind, T asRead, Preconditions preconditions) {
        return transport
                .send(
                        "DELETE",
                        kind.path(ObjectKey.of(asRead)),
                        Map.of("propagationPolicy", "Background", "preconditions", preconditions))
                .replaceWithVoid()
                .onFailure(NOT_FOUND)
                .recoverWithNull();
    }

    /** Deletes the object, and fails with 409 unless it is still exactly as it was read. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<Void> deleteUnchanged(Kind<T> kind, T asRead) {
        return delete(
                kind,
                asRead,
                new Preconditions(
                        asRead.getMetadata().getResourceVersion(),
                        asRead.getMetadata().getUid()));
    }

    /** Has the API server judge the deletion of the object without deleting it. It reads the options from the body. */
    @CheckReturnValue
    public <T extends HasMetadata> Uni<Void> rehearseDelete(Kind<T> kind, T object) {
        return transport
                .send("DELETE", kind.path(ObjectKey.of(object)) + "?dryRun=All", Map.of("dryRun", List.of("All")))
                .replaceWithVoid()
                .onFailure(NOT_FOUND)
                .recoverWithNull();
    }

    /** The last lines of a container's log, cut off after so many bytes. */
    @CheckReturnValue
    public Uni<String> logTail(ObjectKey pod, String container, int lines, int bytes) {
        return transport.send("GET", logPath(pod, container, lines, bytes), null);
    }

    /** Like {@link #logTail}, for the container's run before its last restart. */
    @CheckReturnValue
    public Uni<String> previousLogTail(ObjectKey pod, String container, int lines, int bytes) {
        return transport.send("GET", logPath(pod, container, lines, bytes) + "&previous=true", null);
    }

    private static String logPath(ObjectKey pod, String container, int lines, int bytes) {
        return "%s/log?container=%s&tailLines=%d&limitBytes=%d".formatted(Kind.POD.path(pod), container, lines, bytes);
    }

    /**
     * Asks a question that the API server answers without storing it, such as a TokenReview, and gives the answer's
     * status.
     */
    @CheckReturnValue
    public Uni<JsonNode> review(String apiVersion, String kind, Map<String, ?> spec) {
        return transport
                .send(
                        "POST",
                        "apis/%s/%ss".formatted(apiVersion, kind.toLowerCase(Locale.ROOT)),
                        Map.of("apiVersion", apiVersion, "kind", kind, "spec", spec))
                .map(answer -> Json.MAPPER.readTree(answer).path("status"));
    }

    /** Whether the API server has this kind installed. */
    @CheckReturnValue
    public Uni<Boolean> serves(Kind<?> kind, String namespace) {
        return transport
                .send("GET", kind.path(namespace) + "?limit=1", null)
                .replaceWith(true)
                .onFailure(NOT_FOUND)
                .recoverWithItem(false);
    }

    private <T extends HasMetadata> Uni<T> call(Kind<T> kind, String method, String path, @Nullable Object body) {
        return transport.send(method, path, body).map(answer -> decode(kind, answer));
    }

    private <T extends HasMetadata> T decode(Kind<T> kind, String answer) {
        try {
            return decoder.read(answer, kind.type());
        } catch (JacksonException e) {
            throw new UndecodableException(
                    kind, keyOf(Json.MAPPER.readTree(answer)).toString(), e);
        }
    }

    /** Decodes an object. If the object does not fit the model, this logs a line and gives nothing. */
    public <T extends HasMetadata> Optional<T> decodeOrSkip(Kind<T> kind, JsonNode object) {
        return decodeOrSkip(kind, object, whole -> {});
    }

    /** Like {@link #decodeOrSkip(Kind, JsonNode)}, and lets the function trim the object. */
    public <T extends HasMetadata> Optional<T> decodeOrSkip(Kind<T> kind, JsonNode object, Consumer<? super T> trim) {
        try {
            return Optional.of(decodeItem(kind, object, trim));
        } catch (UndecodableException unreadable) {
            logSkipped(unreadable);
            return Optional.empty();
        }
    }

    private <T extends HasMetadata> T decodeItem(Kind<T> kind, JsonNode object, Consumer<? super T> trim) {
        try {
            return decoder.read(object, kind.type(), trim);
        } catch (JacksonException e) {
            throw new UndecodableException(kind, keyOf(object).toString(), e);
        }
    }

    private static void logSkipped(UndecodableException unreadable) {
        LoggerFactory.getLogger(KubeApi.class).warn("{}", unreadable.getMessage());
    }

    public static ObjectKey keyOf(JsonNode object) {
        JsonNode metadata = object.path("metadata");
        return new ObjectKey(
                metadata.path("namespace").asString(""), metadata.path("name").asString(""));
    }
}
