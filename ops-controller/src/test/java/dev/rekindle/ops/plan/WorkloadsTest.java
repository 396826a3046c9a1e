package dev.rekindle.ops.plan;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.peer.ComponentDefinition;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkloadsTest {
    private static final String DATA = "volumeClaimTemplates: [{name: data, spec: {}}]";

    private static Verdict<Growth> grow(String component, String scaleOut) {
        GenericKubernetesResource cluster = Json.readYaml(
                "{metadata: {name: shop}, spec: {schedulingPolicy: {nodeName: of-cluster}, shardings: [{name: shards}], componentSpecs: [{name: other}, {name: db, %s}]}}"
                        .formatted(component),
                GenericKubernetesResource.class);
        return new ClusterWorkload(
                        cluster,
                        Map.of(
                                "db",
                                Json.readYaml(
                                        "replicasLimit: {minReplicas: 1, maxReplicas: 9}", ComponentDefinition.class)))
                .grow(scaling("db", scaleOut));
    }

    private static OpsSpec.HorizontalScaling scaling(String component, String scaleOut) {
        return Json.readYaml(
                "{componentName: %s, scaleOut: {%s}}".formatted(component, scaleOut), OpsSpec.HorizontalScaling.class);
    }

    private static Growth value(Verdict<Growth> verdict) {
        assertThat(verdict.obstacle()).isEmpty();
        return ((Verdict.Go<Growth>) verdict).value();
    }

    private static List<String> claims(Growth growth) {
        return growth.replicas().stream()
                .flatMap(replica -> replica.volumes().stream()
                        .map(volume -> volume.metadata().name() + "-" + replica.ordinal()))
                .toList();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            plain                 | replicas: 2                                                    | replicaChanges: 2 | 4 | shop-db-2 shop-db-3
            offline names skipped | replicas: 3, offlineInstances: [shop-db-1]                     | replicaChanges: 2 | 5 | shop-db-4 shop-db-5
            D8 component ordinals | replicas: 1, ordinals: {ranges: [{start: 300, end: 2000000000}]} | replicaChanges: 1 | 2 | shop-db-301
            discrete ordinals     | replicas: 1, ordinals: {discrete: [9, 4], ranges: [{start: 6, end: 6}]} | replicaChanges: 2 | 3 | shop-db-6 shop-db-9
            beside a template     | replicas: 3, instances: [{name: big}]                          | replicaChanges: 1 | 4 | shop-db-2
            a template            | replicas: 3, instances: [{name: big}]                          | instances: [{name: big, replicaChanges: 1}] | 4 | shop-db-big-1
            both                  | replicas: 3, instances: [{name: big}]                          | replicaChanges: 2, instances: [{name: big, replicaChanges: 1}] | 5 | shop-db-2 shop-db-big-1
            D5 template ordinals  | replicas: 1, instances: [{name: big, ordinals: {ranges: [{start: 600, end: 699}]}}] | instances: [{name: big, replicaChanges: 1}] | 2 | shop-db-big-601
            a new template        | replicas: 1                                                    | newInstances: [{name: east, replicas: 2}] | 3 | shop-db-east-0 shop-db-east-1
            onlined               | replicas: 3, offlineInstances: [shop-db-1]                     | offlineInstancesToOnline: [shop-db-1] | 4 | shop-db-1
            onlined in a template | replicas: 2, instances: [{name: big}], offlineInstances: [shop-db-big-0] | offlineInstancesToOnline: [shop-db-big-0] | 3 | shop-db-big-0
            onlined, out of reach | replicas: 1, offlineInstances: [shop-db-1, shop-db-7]          | offlineInstancesToOnline: [shop-db-1, shop-db-7] | 2 | shop-db-1
            """)
    void namesNewInstances(String what, String component, String scaleOut, int total, String names) {
        Growth growth = value(grow(component + ", " + DATA, scaleOut));
        assertThat(growth.replicas()).extracting(Growth.Replica::name).containsExactly(names.split(" "));
        assertThat(claims(growth))
                .isEqualTo(
                        Stream.of(names.split(" ")).map(name -> "data-" + name).toList());
        assertThat(growth.edits()).containsEntry("/spec/componentSpecs/1/replicas", total);
    }

    @ParameterizedTest(name = "{2}")
    @CsvSource(delimiter = '|', textBlock = """
            replicas: 1, flatInstanceOrdinal: true         | replicaChanges: 1                                              | flatInstanceOrdinal
            replicas: 1                                    | replicaChanges: 0                                              | adds no replica
            replicas: 1                                    | replicaChanges: 2147483647                                     | the limit is 128
            replicas: 8                                    | replicaChanges: 2                                              | allows 1 to 9
            replicas: 1, ordinals: {discrete: [3]}         | replicaChanges: 1                                              | ordinals allow only 1
            replicas: 1                                    | instances: [{name: big, replicaChanges: 1}]                    | no instance template big
            replicas: 1, instances: [{name: big}]          | newInstances: [{name: big}]                                    | big already
            replicas: 1                                    | newInstances: [{name: a}, {name: a}]                           | given a twice
            replicas: 1                                    | newInstances: [{name: a, replicas: many}]                      | not a list of instance templates
            replicas: 1                                    | newInstances: {name: a}                                        | not a list of instance templates
            replicas: 1                                    | replicaChanges: 1, newInstances: [{name: a, replicas: 2}]      | add 2
            replicas: 1                                    | offlineInstancesToOnline: [shop-db-0]                          | no offline instance shop-db-0
            replicas: 2, instances: [{name: big}], offlineInstances: [shop-db-big-0] | replicaChanges: 1, instances: [{name: big, replicaChanges: 0}], offlineInstancesToOnline: [shop-db-big-0] | would remove instance shop-db-big-1
            """)
    void refuses(String component, String scaleOut, String why) {
        assertThat(grow(component, scaleOut))
                .isInstanceOfSatisfying(
                        Verdict.Refuse.class,
                        refusal -> assertThat(refusal.problem().message()).contains(why));
    }

    @Test
    void d8ATemplatesOwnClaimsAndClaimNamePrefixesAreHonoured() {
        Growth growth = value(grow("""
                replicas: 1, volumeClaimTemplates: [{name: data, spec: {storageClassName: ''}}, {name: wal, persistentVolumeClaimName: logs}, {name: tmp, annotations: {apps.kubeblocks.io/pvc-name-prefix: scratch}}],
                instances: [{name: big, schedulingPolicy: {nodeName: of-template}, volumeClaimTemplates: [{name: data, spec: {storageClassName: fast}}, {name: extra}]}]""", "replicaChanges: 2, instances: [{name: big, replicaChanges: 1}]"));

        assertThat(claims(growth))
                .containsExactly(
                        "data-shop-db-0",
                        "logs-0",
                        "scratch-0",
                        "data-shop-db-big-1",
                        "logs-big-1",
                        "scratch-big-1",
                        "extra-shop-db-big-1");
        assertThat(growth.replicas())
                .extracting(
                        replica -> replica.volumes().get(0).volumeClaimSpec().getStorageClassName(),
                        replica -> replica.scheduling().nodeName())
                .containsExactly(tuple(null, "of-cluster"), tuple("fast", "of-template"));
    }

    @Test
    void aStatefulSetCountsFromItsFirstOrdinal() {
        StatefulSetWorkload set = new StatefulSetWorkload(Json.readYaml("""
                {metadata: {name: db}, spec: {replicas: 2, ordinals: {start: 300}, selector: {matchLabels: {app: db}}, template: {spec: {nodeSelector: {disk: ssd}}},
                volumeClaimTemplates: [{metadata: {name: data, labels: {tier: hot}}, spec: {}}]}}""", StatefulSet.class));
        Growth growth = value(set.grow(scaling("null", "replicaChanges: 2")));

        assertThat(claims(growth)).containsExactly("data-db-302", "data-db-303");
        assertThat(growth.replicas().get(0).volumes().get(0).metadata().labels())
                .containsOnly(entry("app", "db"), entry("tier", "hot"));
        assertThat(growth.replicas().get(0).scheduling().nodeSelector()).containsOnlyKeys("disk");
        assertThat(set.grow(scaling("null", "newInstances: [{name: a}]"))
                        .obstacle()
                        .map(Problem::reason))
                .contains(Reason.UnsupportedField);
    }
}
