package dev.rekindle.deploy.input;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.UndecodableException;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.internal.claims.ExpectedClaims;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The objects of the input files, with the defaults that the API server would fill in.
 *
 * @param requests the Restores and OpsRequests, converted to Rekindle's own kinds and without a status, as if
 *     they were new. If there are none, the drills, and the objects of the context that ask for data through their claims
 * @param context all other objects
 */
public record Manifests(List<HasMetadata> requests, List<GenericKubernetesResource> context) {
    private static final int MAX_BYTES = 16 << 20;

    private record Identity(String apiVersion, String kind, ObjectKey key) {}

    /**
     * Reads and checks the objects. A path is a file, a folder, or {@code -} for standard input. An object without a
     * namespace gets the given namespace.
     */
    public static Manifests read(List<String> paths, InputStream stdin, String namespace) {
        Manifests manifests = new Manifests(new ArrayList<>(), new ArrayList<>());
        Map<Identity, JsonNode> seen = new HashMap<>();
        int bytesLeft = MAX_BYTES;
        for (String path : paths.stream().flatMap(Manifests::files).distinct().toList()) {
            String file = path.equals("-") ? "standard input" : path;
            byte[] bytes = readBytes(path, stdin, bytesLeft + 1);
            bytesLeft -= bytes.length;
            if (bytesLeft < 0) {
                throw new InputException(
                        "%s takes the input past its limit of %d MiB. Give only the objects that the plan needs."
                                .formatted(file, MAX_BYTES >> 20));
            }
            DocumentParser.parse(file, bytes).stream()
                    .flatMap(Manifests::items)
                    .forEach(object -> manifests.add(file, withDefaults(file, object, namespace), seen));
        }
        if (manifests.requests().isEmpty()) {
            manifests.context().stream()
                    .filter(object ->
                            Kind.DRILL.describes(object) || ExpectedClaims.asksForData(Json.MAPPER.valueToTree(object)))
                    .forEach(manifests.requests()::add);
        }
        if (manifests.requests().isEmpty()) {
            throw new InputException(
                    "There is no Restore and no OpsRequest in %s, and no RestoreDrill, Cluster with spec.restore or claim that names a BackupSource. Give a file with one."
                            .formatted(Text.list(paths)));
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

    static byte[] readBytes(String path, InputStream stdin, int limit) {
        try (InputStream in = path.equals("-") ? stdin : Files.newInputStream(Path.of(path))) {
            return in.readNBytes(limit);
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

    private static ObjectNode withDefaults(String file, JsonNode document, String namespace) {
        Optional<String> missing = ManifestChecks.missingIdentityField(document);
        if (missing.isPresent()) {
            throw new InputException(
                    "%s holds something that is no Kubernetes object: it has no %s. Check its spelling and indentation."
                            .formatted(file, missing.orElseThrow()));
        }
        ObjectNode object = (ObjectNode) document;
        ServerDefaults.apply(object, namespace);
        return object;
    }

    private void add(String file, ObjectNode object, Map<Identity, JsonNode> seen) {
        Identity identity = new Identity(
                object.path("apiVersion").asString(), object.path("kind").asString(), KubeApi.keyOf(object));
        String subject = "%s: %s %s".formatted(file, identity.kind(), identity.key());
        JsonNode earlier = seen.putIfAbsent(identity, object.deepCopy());
        if (earlier != null) {
            if (!earlier.equals(object)) {
                throw new InputException(subject + " is given twice, and the two differ. Keep one.");
            }
            return;
        }
        if (ManifestChecks.isRequest(identity.apiVersion(), identity.kind())) {
            addRequest(subject, object);
        } else {
            addContext(subject, object);
        }
    }

    private void addRequest(String subject, ObjectNode object) {
        object.put("apiVersion", Kind.RESTORE.apiVersion()).remove("status");
        object.withObjectProperty("metadata").put("uid", new UUID(0, 0).toString());
        requireNoFaults(subject, ManifestChecks.faultsOfRequest(object));
        boolean isRestore = object.path("kind").asString().equals(Kind.RESTORE.name());
        requests.add(isRestore ? decode(subject, object, Restore.class) : decode(subject, object, OpsRequest.class));
    }

    private void addContext(String subject, ObjectNode object) {
        requireNoFaults(subject, ManifestChecks.faultsOfContext(object));
        GenericKubernetesResource generic = decode(subject, object, GenericKubernetesResource.class);
        // An object that a plan may read is decoded now, while an error can still name its file.
        Kind.planInputs().stream()
                .filter(kind -> kind.describes(generic))
                .forEach(kind -> decode(subject, object, kind.type()));
        context.add(generic);
    }

    private static void requireNoFaults(String subject, List<String> faults) {
        if (!faults.isEmpty()) {
            throw new InputException(subject + ":"
                    + faults.stream().limit(10).map(fault -> "\n  " + fault).collect(joining()));
        }
    }

    private static <T> T decode(String subject, ObjectNode object, Class<T> type) {
        try {
            return Json.convert(object, type);
        } catch (JacksonException e) {
            throw new InputException(
                    "%s: the value of %s has an unexpected form.".formatted(subject, UndecodableException.field(e)));
        }
    }
}
