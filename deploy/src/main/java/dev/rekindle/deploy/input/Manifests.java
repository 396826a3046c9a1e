package dev.rekindle.deploy.input;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.UndecodableException;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The objects of some files, completed as the API server would complete them.
 *
 * @param requests the Restores and OpsRequests, as our own kinds and as if they were new
 * @param context all other objects
 */
public record Manifests(List<HasMetadata> requests, List<GenericKubernetesResource> context) {
    private static final int MAX_BYTES = 16 << 20;
    private static final Map<String, String> KUBEBLOCKS_VERSIONS = Map.of(
            "Restore", "dataprotection.kubeblocks.io/v1alpha1", "OpsRequest", "operations.kubeblocks.io/v1alpha1");

    /** A path is a file, a folder, or {@code -}. An object without a namespace gets the given one. */
    public static Manifests read(List<String> paths, InputStream stdin, String namespace) {
        Manifests manifests = new Manifests(new ArrayList<>(), new ArrayList<>());
        Map<String, JsonNode> seen = new HashMap<>();
        int room = MAX_BYTES;
        for (String path : paths.stream().flatMap(Manifests::files).distinct().toList()) {
            String file = path.equals("-") ? "standard input" : path;
            byte[] bytes = bytes(path, stdin, room + 1);
            room -= bytes.length;
            if (room < 0) {
                throw new InputException(
                        "%s takes the input past its limit of %d MiB. Give only the objects that the plan needs."
                                .formatted(file, MAX_BYTES >> 20));
            }
            Documents.of(file, bytes).stream()
                    .flatMap(Manifests::items)
                    .forEach(object -> manifests.add(file, completed(file, object, namespace), seen));
        }
        if (manifests.requests().isEmpty()) {
            throw new InputException(
                    "There is no Restore and no OpsRequest in %s. Give a file with one.".formatted(Text.list(paths)));
        }
        return manifests;
    }

    private static Stream<String> files(String path) {
        if (path.equals("-") || !Files.isDirectory(Path.of(path))) {
            return Stream.of(path);
        }
        try (Stream<Path> entries = Files.list(Path.of(path))) {
            return entries
                    .filter(Files::isRegularFile)
                    .filter(file -> file.getFileName().toString().matches("(?i)[^.].*\\.(ya?ml|json)"))
                    .map(Path::toString)
                    .sorted()
                    .toList()
                    .stream();
        } catch (IOException e) {
            throw new InputException("The folder " + path + " cannot be listed. Check its permissions.");
        }
    }

    private static byte[] bytes(String path, InputStream stdin, int most) {
        try (InputStream in = path.equals("-") ? stdin : Files.newInputStream(Path.of(path))) {
            return in.readNBytes(most);
        } catch (IOException e) {
            throw new InputException(path
                    + (e instanceof NoSuchFileException
                            ? " does not exist. Check the path."
                            : " cannot be read. Check its permissions."));
        }
    }

    private static Stream<JsonNode> items(JsonNode document) {
        JsonNode items = document.path("kind").asString("").endsWith("List") ? document.path("items") : document;
        return items.isArray()
                ? items.valueStream().flatMap(Manifests::items)
                : Stream.of(items).filter(object -> !object.isNull() && !object.isMissingNode());
    }

    private static ObjectNode completed(String file, JsonNode document, String namespace) {
        Optional<String> lacking = Stream.of("/apiVersion", "/kind")
                .filter(field -> !document.at(field).isString())
                .findFirst()
                .or(() -> Optional.of("/metadata/name")
                        .filter(name -> !document.at(name).isString()
                                && !document.at("/metadata/generateName").isString()));
        if (lacking.isPresent()) {
            throw new InputException(
                    "%s holds something that is no Kubernetes object: it has no %s. Check its spelling and indentation."
                            .formatted(file, lacking.get().substring(1).replace('/', '.')));
        }
        ObjectNode object = (ObjectNode) document;
        ObjectNode metadata = object.withObjectProperty("metadata").removeNulls();
        metadata.put(
                "name",
                metadata.path("name").asString(metadata.path("generateName").asString("") + "xxxxx"));
        if (metadata.path("namespace").asString("").isEmpty()) {
            metadata.put("namespace", namespace);
        }
        // Any stable value will do where the API server has not given one.
        metadata.put(
                "uid",
                metadata.path("uid")
                        .asString(UUID.nameUUIDFromBytes(
                                        (object.path("kind") + "/" + KubeApi.keyOf(object)).getBytes(UTF_8))
                                .toString()));
        String kind = object.path("kind").asString();
        if (kind.equals(Kind.POD.name())) {
            object.putIfAbsent("status", object.objectNode());
        } else if (kind.equals(Kind.SECRET.name())) {
            ObjectNode data = object.path("data") instanceof ObjectNode given ? given : object.putObject("data");
            object.path("stringData")
                    .forEachEntry((key, value) -> data.put(
                            key,
                            Base64.getEncoder()
                                    .encodeToString(value.asString("").getBytes(UTF_8))));
        } else if (kind.equals(Kind.STATEFUL_SET.name()) && object.path("spec") instanceof ObjectNode spec) {
            spec.putIfAbsent("replicas", spec.numberNode(1));
        }
        return object;
    }

    private void add(String file, ObjectNode object, Map<String, JsonNode> seen) {
        String kind = object.path("kind").asString();
        String version = object.path("apiVersion").asString();
        String what = "%s: %s %s".formatted(file, kind, KubeApi.keyOf(object));
        boolean request = KUBEBLOCKS_VERSIONS.containsKey(kind)
                && Set.of(Kind.RESTORE.apiVersion(), KUBEBLOCKS_VERSIONS.get(kind))
                        .contains(version);
        JsonNode earlier = seen.putIfAbsent(version + what.substring(file.length()), object.deepCopy());
        if (earlier != null) {
            if (!earlier.equals(object)) {
                throw new InputException(what + " is given twice, and the two differ. Keep one.");
            }
            return;
        }
        if (request) {
            object.put("apiVersion", Kind.RESTORE.apiVersion()).remove("status");
            object.withObjectProperty("metadata").put("uid", new UUID(0, 0).toString());
        }
        List<String> faults = Stream.concat(
                        request || version.equals(Kind.BACKUP.apiVersion())
                                ? Schemas.faults(object, request).stream()
                                : Stream.of(),
                        otherFaults(object, request))
                .toList();
        if (!faults.isEmpty()) {
            throw new InputException(what + ":"
                    + faults.stream().limit(10).map(fault -> "\n  " + fault).collect(joining()));
        }
        try {
            if (request) {
                requests.add(
                        kind.equals(Kind.RESTORE.name())
                                ? Json.convert(object, Restore.class)
                                : Json.convert(object, OpsRequest.class));
            } else {
                context.add(Json.convert(object, GenericKubernetesResource.class));
                Kind.planInputs().stream()
                        .filter(known -> known.describes(context.get(context.size() - 1)))
                        .forEach(known -> Json.convert(object, known.type()));
            }
        } catch (JacksonException e) {
            throw new InputException(
                    "%s: the value of %s has an unexpected form.".formatted(what, UndecodableException.field(e)));
        }
    }

    private static boolean meantAsRequest(String version, String kind) {
        return Schemas.likely(version.replaceFirst("/.*", ""), List.of("rekindle.dev"), 2)
                        .isPresent()
                || (Schemas.likely(version, KUBEBLOCKS_VERSIONS.values(), 7).isPresent()
                        && Schemas.likely(kind, KUBEBLOCKS_VERSIONS.keySet(), 2).isPresent());
    }

    /** What the schema's own rules say, and mistakes that would make an object count as a stranger's. */
    private static Stream<String> otherFaults(ObjectNode object, boolean request) {
        JsonNode spec = object.path("spec");
        String kind = object.path("kind").asString();
        List<String> faults = new ArrayList<>();
        object.path("metadata")
                .propertyNames()
                .forEach(name -> Schemas.likely(name, List.of("namespace", "labels", "annotations"), 2)
                        .filter(field -> !field.equals(name))
                        .ifPresent(
                                field -> faults.add("metadata." + name + " is no field. Did you mean " + field + "?")));
        Stream.of("name", "namespace")
                .filter(field -> request
                        && !Names.isValid(object.path("metadata").path(field).asString("")))
                .forEach(field -> faults.add("metadata." + field + " must be lower-case letters, digits and dashes"));
        if (!request && meantAsRequest(object.path("apiVersion").asString(), kind)) {
            faults.add("Rekindle has the kinds Restore and OpsRequest, in apiVersion " + Kind.RESTORE.apiVersion());
        }
        if (request && kind.equals(Kind.OPS_REQUEST.name()) && spec.has("clusterName") == spec.has("statefulSetName")) {
            faults.add("spec needs exactly one of clusterName and statefulSetName");
        }
        if (request
                && spec.has("readyConfig")
                && !spec.path("readyConfig").has("jobAction")
                && !spec.path("readyConfig").has("execAction")) {
            faults.add("spec.readyConfig needs jobAction or execAction");
        }
        return faults.stream();
    }
}
