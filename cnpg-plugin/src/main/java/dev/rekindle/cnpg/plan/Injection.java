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
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds the JSON patch that adds the sidecar to a Pod or a Job. CloudNativePG compares each result with the
 * previous one and replaces the Pods at any difference, so equal inputs must give equal patches. The object is read
 * as a raw tree, so that fields unknown to the plugin are kept.
 */
public final class Injection {
    public static final String SIDECAR = "plugin-pgbackrest";
    public static final String SOCKETS = "/plugins";
    private static final String VOLUME = "plugins";
    private static final String BOOTSTRAP = "bootstrap-instance";

    /** The kind of object that CloudNativePG is about to create. */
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

    /**
     * The Cluster's references to the Archives that configure this object's sidecar, in order of precedence. If there
     * are none, the object gets no sidecar.
     */
    public static List<PostgresCluster.Use> usesFor(Subject subject, PostgresCluster cluster, JsonNode object) {
        return switch (subject) {
            case POD -> usesForPod(cluster);
            case JOB -> usesForJob(cluster, object);
        };
    }

    /** A Cluster that uses the plugin only to recover needs no sidecar once the recovery has finished. */
    private static List<PostgresCluster.Use> usesForPod(PostgresCluster cluster) {
        List<PostgresCluster.Use> uses = cluster.uses();
        boolean needsSidecar = cluster.bootstrapping() || uses.stream().anyMatch(use -> use.role() != Role.RECOVERY);
        return needsSidecar ? uses : List.of();
    }

    private static List<PostgresCluster.Use> usesForJob(PostgresCluster cluster, JsonNode job) {
        String jobRole = roleOf(job).orElse("");
        // A running Cluster has such a Job too, for a new standby, but that Job replays nothing.
        boolean replaysOntoSnapshot = jobRole.equals("snapshot-recovery") && cluster.bootstrapping();
        if (cluster.use(Role.RECOVERY).isEmpty() || !(jobRole.equals(Subject.JOB.container) || replaysOntoSnapshot)) {
            return List.of();
        }
        return cluster.uses().stream()
                .filter(use -> use.role() != Role.REPLICA_SOURCE)
                .toList();
    }

    /**
     * Returns the patch as RFC 6902 operations. {@code archives} holds the Archives of {@link #usesFor}, and must not
     * be empty.
     */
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

    /** CloudNativePG names a Job's main container after the Job's role. A Pod has no such role. */
    private static Optional<String> roleOf(JsonNode job) {
        return job.at("/spec/template/metadata/labels").path("cnpg.io/jobRole").asStringOpt();
    }

    private void inject(PostgresCluster cluster, SortedMap<Role, Archive> archives, String image) {
        String main = mainContainerPath();
        if (indexOf(subject.spec + "/volumes", "name", VOLUME).isEmpty()) {
            append(subject.spec + "/volumes", Map.of("name", VOLUME, "emptyDir", Map.of()));
        }
        mountSockets(main);

        String initContainers = subject.spec + "/initContainers";
        if (indexOf(initContainers, "name", SIDECAR).isPresent()) {
            return;
        }
        ObjectNode sidecar = sidecar(cluster, object.at(main), archives, image);
        // The sidecar goes before the bootstrap container: an init container can reach only the sidecars that
        // started before it.
        OptionalInt bootstrap = indexOf(initContainers, "name", BOOTSTRAP);
        if (bootstrap.isPresent()) {
            String position = initContainers + "/" + bootstrap.getAsInt();
            mountSockets(position);
            add(position, sidecar);
        } else {
            append(initContainers, sidecar);
        }
    }

    private String mainContainerPath() {
        String containers = subject.spec + "/containers";
        String main = roleOf(object).orElse(subject.container);
        OptionalInt index = indexOf(containers, "name", main);
        if (index.isEmpty()) {
            throw new PluginException(
                    PluginException.Code.INVALID_ARGUMENT,
                    "The object has no container named %s, so the sidecar cannot be added. Check that this version of CloudNativePG is supported."
                            .formatted(main));
        }
        return containers + "/" + index.getAsInt();
    }

    private ObjectNode sidecar(
            PostgresCluster cluster, JsonNode main, SortedMap<Role, Archive> archives, String image) {
        Role configuredBy =
                switch (subject) {
                    case POD -> archives.firstKey();
                    case JOB -> Role.RECOVERY;
                };
        Archive.Sidecar settings = requireNonNull(archives.get(configuredBy)).sidecar();
        ObjectNode sidecar = Json.MAPPER
                .createObjectNode()
                .put("name", SIDECAR)
                .put("image", image)
                .put("restartPolicy", "Always");
        sidecar.putArray("args").add(subject.argument);
        sidecar.set("env", environment(cluster, main, archives));
        Stream<Object> mounts = Stream.concat(main.path("volumeMounts").valueStream(), Stream.of(socketsMount()));
        sidecar.set("volumeMounts", firstOfEach("mountPath", mounts));
        sidecar.set("startupProbe", Json.MAPPER.valueToTree(startupProbe()));
        sidecar.set(
                "securityContext",
                Json.MAPPER.valueToTree(requireNonNullElse(settings.securityContext(), restrictedSecurityContext())));
        if (settings.resources() != null) {
            sidecar.set("resources", Json.MAPPER.valueToTree(settings.resources()));
        }
        String pullPolicy = cluster.text("/spec/imagePullPolicy");
        return pullPolicy.isEmpty() ? sidecar : sidecar.put("imagePullPolicy", pullPolicy);
    }

    /** Where a name occurs twice, the main container's variable wins over the plugin's, and that over an Archive's. */
    private static ArrayNode environment(PostgresCluster cluster, JsonNode main, SortedMap<Role, Archive> archives) {
        Stream<Object> fromPlugin = Stream.of(
                Map.of("name", "NAMESPACE", "value", cluster.key().namespace()),
                Map.of("name", "CLUSTER_NAME", "value", cluster.name()),
                Map.of("name", "SPOOL_DIRECTORY", "value", "/controller/wal-restore-spool"));
        Stream<?> fromArchives = archives.values().stream().flatMap(archive -> archive.sidecar().env().stream());
        return firstOfEach(
                "name", Stream.concat(main.path("env").valueStream(), Stream.concat(fromPlugin, fromArchives)));
    }

    /**
     * The probe asks the kernel for a listening socket, because the socket's file may be left over from before a
     * restart.
     */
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

    private static Map<String, Object> restrictedSecurityContext() {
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
