package dev.rekindle.cnpg.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.PostgresCluster.Role;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The patch that gives a Pod or a Job its sidecar. The host compares each result with the last and rolls the Pods at any
 * difference, so equal inputs must give equal patches. It works on the raw tree, to keep fields that we do not know.
 */
public final class Injection {
    public static final String SIDECAR = "plugin-pgbackrest";
    public static final String SOCKETS = "/plugins";
    private static final String VOLUME = "plugins";
    private static final String BOOTSTRAP = "bootstrap-instance";

    /** What the host is about to create, and where its parts lie. */
    public enum Subject {
        POD("/spec", "postgres", "instance"),
        JOB("/spec/template/spec", "full-recovery", "restore");

        private final String spec;
        private final String container;
        private final String argument;

        Subject(String spec, String container, String argument) {
            this.spec = spec;
            this.container = container;
            this.argument = argument;
        }
    }

    private final Subject subject;
    private final JsonNode object;
    private final ArrayNode patch = Json.MAPPER.createArrayNode();

    private Injection(Subject subject, JsonNode object) {
        this.subject = subject;
        this.object = object;
    }

    /** The uses whose Archives shape the sidecar, in order. None means no sidecar. */
    public static List<PostgresCluster.Use> usesFor(Subject subject, PostgresCluster cluster, JsonNode object) {
        List<PostgresCluster.Use> uses = cluster.uses();
        if (subject == Subject.POD) {
            return cluster.bootstrapping() || uses.stream().anyMatch(use -> use.role() != Role.RECOVERY)
                    ? uses
                    : List.of();
        }
        boolean recovers = cluster.use(Role.RECOVERY).isPresent()
                && object.at("/spec/template/metadata/labels")
                        .path("cnpg.io/jobRole")
                        .asString("")
                        .equals(subject.container);
        return uses.stream()
                .filter(use -> recovers && use.role() != Role.REPLICA_SOURCE)
                .toList();
    }

    /** RFC 6902 operations. The map holds the Archives of {@link #usesFor}, and is not empty. */
    public static ArrayNode patch(
            Subject subject,
            PostgresCluster cluster,
            JsonNode object,
            SortedMap<Role, Archive> archives,
            String image) {
        Injection injection = new Injection(subject, object);
        injection.inject(cluster, archives, image);
        return injection.patch;
    }

    private void inject(PostgresCluster cluster, SortedMap<Role, Archive> archives, String image) {
        String containers = subject.spec + "/containers";
        String main = containers + "/"
                + indexOf(containers, "name", subject.container)
                        .orElseThrow(() -> new PluginException(
                                PluginException.Code.INVALID_ARGUMENT,
                                "The object has no container named %s, so the sidecar has nothing to stand beside. Check that this version of CloudNativePG is supported."
                                        .formatted(subject.container)));
        if (indexOf(subject.spec + "/volumes", "name", VOLUME).isEmpty()) {
            append(subject.spec + "/volumes", Map.of("name", VOLUME, "emptyDir", Map.of()));
        }
        mountSockets(main);

        String initContainers = subject.spec + "/initContainers";
        if (indexOf(initContainers, "name", SIDECAR).isPresent()) {
            return;
        }
        ObjectNode sidecar = sidecar(cluster, object.at(main), archives, image);
        // An init container reaches only the sidecars that started before it.
        indexOf(initContainers, "name", BOOTSTRAP)
                .ifPresentOrElse(
                        index -> {
                            mountSockets(initContainers + "/" + index);
                            add(initContainers + "/" + index, sidecar);
                        },
                        () -> append(initContainers, sidecar));
    }

    private ObjectNode sidecar(
            PostgresCluster cluster, JsonNode main, SortedMap<Role, Archive> archives, String image) {
        Archive.Sidecar settings = requireNonNull(
                        archives.get(subject == Subject.JOB ? Role.RECOVERY : archives.firstKey()))
                .sidecar();
        Stream<Object> ours = Stream.of(
                Map.of("name", "NAMESPACE", "value", cluster.key().namespace()),
                Map.of("name", "CLUSTER_NAME", "value", cluster.name()),
                Map.of("name", "SPOOL_DIRECTORY", "value", "/controller/wal-restore-spool"));

        ObjectNode sidecar = Json.MAPPER
                .createObjectNode()
                .put("name", SIDECAR)
                .put("image", image)
                .put("restartPolicy", "Always");
        sidecar.putArray("args").add(subject.argument);
        sidecar.set(
                "env",
                firstOfEach(
                        "name",
                        Stream.of(
                                        main.path("env").valueStream(),
                                        ours,
                                        archives.values().stream().flatMap(archive -> archive.sidecar().env().stream()))
                                .flatMap(part -> part)));
        sidecar.set(
                "volumeMounts",
                firstOfEach(
                        "mountPath",
                        Stream.concat(main.path("volumeMounts").valueStream(), Stream.of(socketsMount()))));
        sidecar.set("startupProbe", Json.MAPPER.valueToTree(startupProbe()));
        sidecar.set(
                "securityContext",
                Json.MAPPER.valueToTree(requireNonNullElse(settings.securityContext(), restricted())));
        if (settings.resources() != null) {
            sidecar.set("resources", Json.MAPPER.valueToTree(settings.resources()));
        }
        String pullPolicy = cluster.text("/spec/imagePullPolicy");
        return pullPolicy.isEmpty() ? sidecar : sidecar.put("imagePullPolicy", pullPolicy);
    }

    /** Asks the kernel for a listening socket, since the file alone may be left from before a restart. */
    private static Map<String, Object> startupProbe() {
        String listening = " 00010000 .* %s/%s$".formatted(SOCKETS, PostgresCluster.PLUGIN);
        return Map.of(
                "exec",
                Map.of("command", List.of("grep", "-q", listening, "/proc/net/unix")),
                "periodSeconds",
                1,
                "timeoutSeconds",
                10,
                "failureThreshold",
                120);
    }

    private static Map<String, Object> restricted() {
        return Map.of(
                "runAsNonRoot",
                true,
                "allowPrivilegeEscalation",
                false,
                "readOnlyRootFilesystem",
                true,
                "capabilities",
                Map.of("drop", List.of("ALL")),
                "seccompProfile",
                Map.of("type", "RuntimeDefault"));
    }

    private static ArrayNode firstOfEach(String field, Stream<?> items) {
        Map<String, JsonNode> first = new LinkedHashMap<>();
        items.<JsonNode>map(Json.MAPPER::valueToTree)
                .forEach(item -> first.putIfAbsent(item.path(field).asString(""), item));
        return Json.MAPPER.createArrayNode().addAll(first.values());
    }

    private static Map<String, String> socketsMount() {
        return Map.of("name", VOLUME, "mountPath", SOCKETS);
    }

    private void mountSockets(String container) {
        if (indexOf(container + "/volumeMounts", "mountPath", SOCKETS).isEmpty()) {
            append(container + "/volumeMounts", socketsMount());
        }
    }

    private OptionalInt indexOf(String array, String field, String value) {
        JsonNode items = object.at(array);
        return IntStream.range(0, items.size())
                .filter(index -> items.path(index).path(field).asString("").equals(value))
                .findFirst();
    }

    private void append(String array, Object item) {
        boolean exists = object.at(array).isArray();
        add(exists ? array + "/-" : array, exists ? item : List.of(item));
    }

    private void add(String path, Object value) {
        patch.addObject().put("op", "add").put("path", path).set("value", Json.MAPPER.valueToTree(value));
    }
}
