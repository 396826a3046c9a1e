package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.Cluster;
import dev.rekindle.kube.Kind;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The new Cluster, made from a Backup's snapshot of the old one. It works on the raw tree, to keep fields that we do not model.
 *
 * @param warnings what was left out that somebody may miss
 */
public record ClusterCopy(ObjectNode tree, List<String> warnings) {
    /** KubeBlocks' restore intent and queue, and the marks by which other tools would claim the new Cluster and prune it. */
    private static final Pattern OF_THE_OLD = Pattern.compile(
            "kubeblocks\\.io/(restore-.*|ops-request|reconcile|skip-restore|backup-source-target)|apps\\.kubeblocks\\.io/restore-.*"
                    + "|kubectl\\.kubernetes\\.io/last-applied-configuration|argocd\\.argoproj\\.io/tracking-id|meta\\.helm\\.sh/.*");

    /** An identity: a namespace and a Cluster's name. */
    private record Move(ObjectKey from, ObjectKey to) {
        String whole(String value) {
            return value.equals(from.name()) ? to.name() : value;
        }

        String prefixed(String value) {
            return value.startsWith(from.name() + "-")
                    ? to.name() + value.substring(from.name().length())
                    : value;
        }

        String namespace(String value) {
            return value.equals(from.namespace()) ? to.namespace() : value;
        }

        /** How the value of a label that names the Cluster changes. Other labels' values stay. */
        UnaryOperator<String> ofLabel(String label) {
            return switch (label) {
                case Labels.INSTANCE -> this::whole;
                case Labels.WORKLOAD_INSTANCE, Labels.POD_NAME -> this::prefixed;
                default -> UnaryOperator.identity();
            };
        }
    }

    public static Verdict<ClusterCopy> of(ObjectKey backup, String snapshot, ObjectKey wanted) {
        if (snapshot.isEmpty()) {
            return refuse(
                    Reason.SnapshotMissing,
                    "Backup %s has no annotation %s, so nothing says what the Cluster was. Add it from the repository's kubeblocks-backup.json, or restore the claims with a Restore and create the Cluster yourself."
                            .formatted(backup, Labels.CLUSTER_SNAPSHOT));
        }
        try {
            JsonNode old = Json.MAPPER.readTree(snapshot);
            if (old.path("spec").isObject()
                    && Set.of("", Kind.CLUSTER.apiVersion())
                            .contains(old.path("apiVersion").asString(""))) {
                ClusterCopy copy = moved(
                        old,
                        new Move(
                                new ObjectKey(
                                        old.at("/metadata/namespace").asString(""),
                                        old.at("/metadata/name").asString("")),
                                wanted));
                if (copy.view().componentSpecs().stream().allMatch(spec -> spec != null && spec.name() != null)) {
                    return go(copy);
                }
            }
        } catch (JacksonException | IllegalArgumentException malformed) {
            // Its message would quote the snapshot, which can hold credentials.
            return unreadable(backup);
        }
        return unreadable(backup);
    }

    private static Verdict<ClusterCopy> unreadable(ObjectKey backup) {
        return refuse(
                Reason.SnapshotMissing,
                "The annotation %s of Backup %s is no %s Cluster in JSON. Correct it, then create the request again."
                        .formatted(Labels.CLUSTER_SNAPSHOT, backup, Kind.CLUSTER.apiVersion()));
    }

    private static ClusterCopy moved(JsonNode old, Move move) {
        List<String> warnings = new ArrayList<>();
        ObjectNode cluster = Json.MAPPER
                .createObjectNode()
                .put("apiVersion", Kind.CLUSTER.apiVersion())
                .put("kind", Kind.CLUSTER.name());
        ObjectNode metadata = cluster.putObject("metadata")
                .put("name", move.to().name())
                .put("namespace", move.to().namespace());
        if (old.at("/metadata/annotations") instanceof ObjectNode annotations) {
            metadata.set("annotations", annotations);
        }
        ObjectNode spec = (ObjectNode) old.path("spec");
        cluster.set("spec", spec.without("restore"));
        if (spec.path("terminationPolicy").asString("").equals("WipeOut")) {
            spec.put("terminationPolicy", "Delete");
            warnings.add(
                    "terminationPolicy is Delete instead of WipeOut, so that deleting the new Cluster cannot delete Backups. Set it back when you trust the data.");
        }
        if (spec.path("services") instanceof ArrayNode services) {
            services.valueStream()
                    .filter(ClusterCopy::isLoadBalancer)
                    .forEach(service -> warnings.add(
                            "The LoadBalancer service %s is left out, since it could take the old one's address and traffic. Add it when you trust the data."
                                    .formatted(service.path("name").asString(""))));
            services.removeIf(ClusterCopy::isLoadBalancer).forEach(service -> forgetAddresses(service, move));
        }
        objects(spec.path("shardings")).forEach(sharding -> sharding.remove("offline"));
        parts(cluster).forEach(part -> {
            part.remove("stop");
            map(part.path("offlineInstances"), move::prefixed);
            objects(part.path("serviceRefs"))
                    .map(reference -> reference.path("clusterServiceSelector"))
                    .filter(ObjectNode.class::isInstance)
                    .forEach(selector -> map((ObjectNode) selector, "cluster", move::whole));
        });
        rewrite(cluster, move);
        return new ClusterCopy(cluster, List.copyOf(warnings));
    }

    private static boolean isLoadBalancer(JsonNode service) {
        return service.at("/spec/type").asString("").equals("LoadBalancer");
    }

    private static void forgetAddresses(JsonNode service, Move move) {
        if (service.path("spec") instanceof ObjectNode spec) {
            if (!spec.path("clusterIP").asString("").equals("None")) {
                spec.remove(List.of("clusterIP", "clusterIPs"));
            }
            objects(spec.path("ports")).forEach(port -> port.remove("nodePort"));
            mapLabels(spec.path("selector"), move);
        }
    }

    /** Selectors and claim templates recur at every level: Cluster, component, shard and instance template. */
    private static void rewrite(JsonNode node, Move move) {
        if (node.path("annotations") instanceof ObjectNode annotations) {
            annotations.propertyNames().removeIf(OF_THE_OLD.asMatchPredicate());
        }
        JsonNode selector = node.path("labelSelector");
        mapLabels(selector.path("matchLabels"), move);
        objects(selector.path("matchExpressions"))
                .forEach(rule ->
                        map(rule.path("values"), move.ofLabel(rule.path("key").asString(""))));
        if (selector.isObject()) {
            map(node.path("namespaces"), move::namespace);
        }
        objects(node.path("volumeClaimTemplates")).forEach(claim -> {
            if (claim.path("spec") instanceof ObjectNode spec) {
                spec.remove(List.of("dataSource", "dataSourceRef", "volumeName"));
            }
        });
        node.forEach(child -> rewrite(child, move));
    }

    private static void mapLabels(JsonNode labels, Move move) {
        if (labels instanceof ObjectNode object) {
            List.copyOf(object.propertyNames()).forEach(label -> map(object, label, move.ofLabel(label)));
        }
    }

    private static void map(ObjectNode object, String field, UnaryOperator<String> change) {
        if (object.path(field).isString()) {
            object.put(field, change.apply(object.path(field).asString()));
        }
    }

    private static void map(JsonNode texts, UnaryOperator<String> change) {
        if (texts instanceof ArrayNode array) {
            IntStream.range(0, array.size())
                    .forEach(index ->
                            array.set(index, change.apply(array.path(index).asString(""))));
        }
    }

    static Stream<ObjectNode> objects(JsonNode array) {
        return array.valueStream().filter(ObjectNode.class::isInstance).map(ObjectNode.class::cast);
    }

    /** Each component's spec, and each sharding's template. */
    private static Stream<ObjectNode> parts(JsonNode cluster) {
        return Stream.concat(
                objects(cluster.at("/spec/componentSpecs")),
                objects(cluster.at("/spec/shardings"))
                        .map(sharding -> sharding.path("template"))
                        .filter(ObjectNode.class::isInstance)
                        .map(ObjectNode.class::cast));
    }

    /** The ComponentDefinitions that it names. */
    public Stream<String> definitionNames() {
        return parts(tree).map(part -> part.path("componentDef").asString(""));
    }

    public GenericKubernetesResource object() {
        return Json.convert(tree, GenericKubernetesResource.class);
    }

    Cluster view() {
        return Cluster.of(object());
    }
}
