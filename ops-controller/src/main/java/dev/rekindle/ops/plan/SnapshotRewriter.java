package dev.rekindle.ops.plan;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Rewrites the snapshot of an old Cluster into a new Cluster. References to the old Cluster's name and namespace are
 * changed, and whatever must not be shared with the old Cluster is removed. The snapshot's tree is edited in place.
 */
record SnapshotRewriter(ObjectKey oldCluster, ObjectKey newCluster) {
    /**
     * The annotations that are not copied: KubeBlocks' own restore settings and operation queue, and the marks by which
     * other tools would claim the new Cluster and then prune it.
     */
    private static final Pattern DROPPED_ANNOTATIONS = Pattern.compile(
            "kubeblocks\\.io/(restore-.*|ops-request|reconcile|skip-restore|backup-source-target)|apps\\.kubeblocks\\.io/restore-.*"
                    + "|kubectl\\.kubernetes\\.io/last-applied-configuration|argocd\\.argoproj\\.io/tracking-id|meta\\.helm\\.sh/.*");

    ClusterCopy rewrite(JsonNode snapshot) {
        ObjectNode cluster = newClusterFrom(snapshot);
        ObjectNode spec = cluster.withObjectProperty("spec");
        List<String> warnings = new ArrayList<>();
        protectBackupsFromDeletion(spec, warnings);
        rewriteServices(spec, warnings);
        ClusterCopy.objects(spec.path("shardings")).forEach(sharding -> sharding.remove("offline"));
        ClusterCopy.componentSpecs(cluster).forEach(this::rewriteComponent);
        rewriteEveryLevel(cluster);
        return new ClusterCopy(cluster, List.copyOf(warnings));
    }

    private ObjectNode newClusterFrom(JsonNode snapshot) {
        ObjectNode cluster = Json.MAPPER
                .createObjectNode()
                .put("apiVersion", Kind.CLUSTER.apiVersion())
                .put("kind", Kind.CLUSTER.name());
        ObjectNode metadata =
                cluster.putObject("metadata").put("name", newCluster.name()).put("namespace", newCluster.namespace());
        if (snapshot.at("/metadata/annotations") instanceof ObjectNode annotations) {
            metadata.set("annotations", annotations);
        }
        ObjectNode spec = (ObjectNode) snapshot.path("spec");
        cluster.set("spec", spec.without("restore"));
        return cluster;
    }

    private static void protectBackupsFromDeletion(ObjectNode spec, List<String> warnings) {
        if (spec.path("terminationPolicy").asString("").equals("WipeOut")) {
            spec.put("terminationPolicy", "Delete");
            warnings.add(
                    "terminationPolicy is Delete instead of WipeOut, so that deleting the new Cluster cannot delete Backups. Set it back when you trust the data.");
        }
    }

    private void rewriteServices(ObjectNode spec, List<String> warnings) {
        if (spec.path("services") instanceof ArrayNode services) {
            services.valueStream()
                    .filter(SnapshotRewriter::isLoadBalancer)
                    .map(service -> service.path("name").asString(""))
                    .forEach(name -> warnings.add(
                            "The LoadBalancer service %s is left out, since it could take the old one's address and traffic. Add it when you trust the data."
                                    .formatted(name)));
            services.removeIf(SnapshotRewriter::isLoadBalancer).forEach(this::rewriteService);
        }
    }

    private static boolean isLoadBalancer(JsonNode service) {
        return service.at("/spec/type").asString("").equals("LoadBalancer");
    }

    /** Removes the addresses and ports that the old Service holds, and points the selector at the new Cluster. */
    private void rewriteService(JsonNode service) {
        if (service.path("spec") instanceof ObjectNode spec) {
            if (!spec.path("clusterIP").asString("").equals("None")) {
                spec.remove(List.of("clusterIP", "clusterIPs"));
            }
            ClusterCopy.objects(spec.path("ports")).forEach(port -> port.remove("nodePort"));
            rewriteLabels(spec.path("selector"));
        }
    }

    private void rewriteComponent(ObjectNode component) {
        component.remove("stop");
        changeItems(component.path("offlineInstances"), this::renamePrefix);
        ClusterCopy.objects(component.path("serviceRefs"))
                .map(reference -> reference.path("clusterServiceSelector"))
                .filter(ObjectNode.class::isInstance)
                .forEach(selector -> changeField((ObjectNode) selector, "cluster", this::renameCluster));
    }

    /**
     * Annotations, selectors and claim templates recur at every level: Cluster, component, shard and instance template.
     */
    private void rewriteEveryLevel(JsonNode node) {
        if (node.path("annotations") instanceof ObjectNode annotations) {
            annotations.propertyNames().removeIf(DROPPED_ANNOTATIONS.asMatchPredicate());
        }
        JsonNode selector = node.path("labelSelector");
        rewriteLabels(selector.path("matchLabels"));
        ClusterCopy.objects(selector.path("matchExpressions")).forEach(this::rewriteMatchExpression);
        if (selector.isObject()) {
            changeItems(node.path("namespaces"), this::renameNamespace);
        }
        ClusterCopy.objects(node.path("volumeClaimTemplates")).forEach(SnapshotRewriter::removeVolumeSource);
        node.forEach(this::rewriteEveryLevel);
    }

    private void rewriteMatchExpression(ObjectNode expression) {
        changeItems(expression.path("values"), renamerFor(expression.path("key").asString("")));
    }

    private static void removeVolumeSource(ObjectNode claimTemplate) {
        if (claimTemplate.path("spec") instanceof ObjectNode spec) {
            spec.remove(List.of("dataSource", "dataSourceRef", "volumeName"));
        }
    }

    private void rewriteLabels(JsonNode labels) {
        if (labels instanceof ObjectNode object) {
            List.copyOf(object.propertyNames()).forEach(label -> changeField(object, label, renamerFor(label)));
        }
    }

    /** Returns how a label's value changes. Only the labels that name the Cluster change. */
    private UnaryOperator<String> renamerFor(String label) {
        return switch (label) {
            case Labels.INSTANCE -> this::renameCluster;
            case Labels.WORKLOAD_INSTANCE, Labels.POD_NAME -> this::renamePrefix;
            default -> UnaryOperator.identity();
        };
    }

    private String renameCluster(String value) {
        return value.equals(oldCluster.name()) ? newCluster.name() : value;
    }

    private String renamePrefix(String value) {
        return value.startsWith(oldCluster.name() + "-")
                ? newCluster.name() + value.substring(oldCluster.name().length())
                : value;
    }

    private String renameNamespace(String value) {
        return value.equals(oldCluster.namespace()) ? newCluster.namespace() : value;
    }

    private static void changeField(ObjectNode object, String field, UnaryOperator<String> change) {
        if (object.path(field).isString()) {
            object.put(field, change.apply(object.path(field).asString()));
        }
    }

    private static void changeItems(JsonNode texts, UnaryOperator<String> change) {
        if (texts instanceof ArrayNode array) {
            for (int index = 0; index < array.size(); index++) {
                array.set(index, change.apply(array.path(index).asString("")));
            }
        }
    }
}
