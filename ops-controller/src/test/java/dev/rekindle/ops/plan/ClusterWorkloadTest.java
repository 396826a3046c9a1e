package dev.rekindle.ops.plan;

import static dev.rekindle.ops.plan.Verdicts.assertRefused;
import static dev.rekindle.ops.plan.Verdicts.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsSpec;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ClusterWorkloadTest {
    private static ClusterWorkload cluster(String metadata, String component, String phase) {
        return new ClusterWorkload(
                Json.readYaml(
                        "{metadata: {name: shop, %s}, spec: {shardings: [{name: part}], componentSpecs: [{name: db, %s}]}, status: {phase: %s}}"
                                .formatted(metadata, component, phase),
                        GenericKubernetesResource.class),
                Map.of());
    }

    private static ClusterWorkload cluster(String component) {
        return cluster("", component, "Running");
    }

    private static OpsSpec.HorizontalScaling scaling(String component, String scaleOut) {
        return Json.readYaml(
                "{componentName: %s, scaleOut: {%s}}".formatted(component, scaleOut), OpsSpec.HorizontalScaling.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            Running  | go     | go
            Abnormal | go     | go
            Failed   | go     | go
            Updating | wait   | go
            null     | wait   | go
            Stopping | refuse | refuse
            Stopped  | refuse | refuse
            """)
    void forceSkipsTheWaitForAPhaseButNotTheRefusalOfAStoppedCluster(String phase, String unforced, String forced) {
        Function<Boolean, String> outcome =
                force -> cluster("", "", phase).receptive(force).match(go -> "go", wait -> "wait", refusal -> "refuse");

        assertThat(outcome.apply(false)).isEqualTo(unforced);
        assertThat(outcome.apply(true)).isEqualTo(forced);
    }

    @Test
    void replicasWaitOnlyWhileKubeBlocksHasAnOperationQueued() {
        String queue = "annotations: {kubeblocks.io/ops-request: '%s'}";

        assertThat(cluster(queue.formatted(" [] "), "", "Running").busy()).isEmpty();
        assertThat(cluster(queue.formatted("null"), "", "Running").busy()).isEmpty();
        assertThat(cluster(queue.formatted("[restart-1]"), "", "Running")
                        .busy()
                        .orElseThrow()
                        .message())
                .contains("Cluster shop", "restart-1");
    }

    @Test
    void aShardingAndAnUnknownComponentAreRefusedByName() {
        assertRefused(
                cluster("").grow(scaling("part", "replicaChanges: 1")),
                Reason.UnsupportedField,
                "part is a sharding of Cluster shop");
        assertRefused(
                cluster("").grow(scaling("cache", "replicaChanges: 1")),
                Reason.WorkloadNotFound,
                "no component \"cache\"",
                "one of: db.");
    }

    @Test
    void theEditsKeepTemplateFieldsThatRekindleDoesNotModel() {
        ClusterWorkload workload =
                cluster("replicas: 2, instances: [{name: big, future: a}], offlineInstances: [shop-db-1, shop-db-9]");
        String scaleOut =
                "instances: [{name: big, replicaChanges: 1}], newInstances: [{name: east, future: b}], offlineInstancesToOnline: [shop-db-1]";

        JsonNode edits =
                Json.convert(value(workload.grow(scaling("db", scaleOut))).edits(), JsonNode.class);

        assertThat(edits).isEqualTo(Json.readYaml("""
                /spec/componentSpecs/0/instances: [{name: big, future: a, replicas: 2}, {name: east, future: b}]
                /spec/componentSpecs/0/offlineInstances: [shop-db-9]
                /spec/componentSpecs/0/replicas: 5
                """, JsonNode.class));
    }

    @Test
    void anInstanceMayExistWheneverTheNamesCannotBeKnown() {
        assertThat(cluster("replicas: 2").hasInstance("db", "shop-db-1")).isTrue();
        assertThat(cluster("replicas: 2").hasInstance("db", "shop-db-2")).isFalse();
        assertThat(cluster("replicas: 2").hasInstance("gone", "shop-gone-0")).isFalse();
        assertThat(cluster("replicas: 2, flatInstanceOrdinal: true").hasInstance("db", "shop-db-2"))
                .isTrue();
    }
}
