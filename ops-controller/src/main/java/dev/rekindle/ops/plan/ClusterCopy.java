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
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The new Cluster, made from a Backup's snapshot of the old Cluster. It is kept as a JSON tree, so that fields that
 * Rekindle does not model survive.
 *
 * @param warnings what was left out that the user may miss
 */
public record ClusterCopy(ObjectNode tree, List<String> warnings) {
    /** Makes the Cluster {@code wanted} from a snapshot, which is the JSON of the old Cluster. */
    public static Verdict<ClusterCopy> of(ObjectKey backup, String snapshot, ObjectKey wanted) {
        if (snapshot.isEmpty()) {
            return refuse(
                    Reason.SnapshotMissing,
                    "Backup %s has no annotation %s, so nothing says what the Cluster was. Add it from the repository's kubeblocks-backup.json, or restore the claims with a Restore and create the Cluster yourself."
                            .formatted(backup, Labels.CLUSTER_SNAPSHOT));
        }
        try {
            JsonNode old = Json.MAPPER.readTree(snapshot);
            if (!isCluster(old)) {
                return unreadable(backup);
            }
            ObjectKey oldKey = new ObjectKey(
                    old.at("/metadata/namespace").asString(""),
                    old.at("/metadata/name").asString(""));
            ClusterCopy copy = new SnapshotRewriter(oldKey, wanted).rewrite(old);
            return copy.everyComponentHasAName() ? go(copy) : unreadable(backup);
        } catch (JacksonException | IllegalArgumentException malformed) {
            // The exception's message is left out, because it would quote the snapshot, which can hold credentials.
            return unreadable(backup);
        }
    }

    private static boolean isCluster(JsonNode snapshot) {
        String apiVersion = snapshot.path("apiVersion").asString("");
        return snapshot.path("spec").isObject()
                && (apiVersion.isEmpty() || apiVersion.equals(Kind.CLUSTER.apiVersion()));
    }

    private boolean everyComponentHasAName() {
        return typedSpec().componentSpecs().stream().allMatch(spec -> spec != null && spec.name() != null);
    }

    private static Verdict<ClusterCopy> unreadable(ObjectKey backup) {
        return refuse(
                Reason.SnapshotMissing,
                "The annotation %s of Backup %s is not an %s Cluster in JSON. Correct it, then create the request again."
                        .formatted(Labels.CLUSTER_SNAPSHOT, backup, Kind.CLUSTER.apiVersion()));
    }

    /** Returns the items of a JSON array that are objects. */
    static Stream<ObjectNode> objects(JsonNode array) {
        return array.valueStream().filter(ObjectNode.class::isInstance).map(ObjectNode.class::cast);
    }

    /** Returns each component's spec and each sharding's template. */
    static Stream<ObjectNode> componentSpecs(JsonNode cluster) {
        return Stream.concat(
                objects(cluster.at("/spec/componentSpecs")),
                objects(cluster.at("/spec/shardings"))
                        .map(sharding -> sharding.path("template"))
                        .filter(ObjectNode.class::isInstance)
                        .map(ObjectNode.class::cast));
    }

    /** Returns the names of the ComponentDefinitions that the Cluster uses. */
    public Stream<String> definitionNames() {
        return componentSpecs(tree)
                .map(component -> component.path("componentDef").asString(""));
    }

    public GenericKubernetesResource object() {
        return Json.convert(tree, GenericKubernetesResource.class);
    }

    Cluster typedSpec() {
        return Cluster.of(object());
    }
}
