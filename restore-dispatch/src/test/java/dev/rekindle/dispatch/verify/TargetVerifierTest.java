package dev.rekindle.dispatch.verify;

import static dev.rekindle.api.decision.Verdict.go;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.kube.Kind;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class TargetVerifierTest {
    private static final String IDENTITY =
            "app.kubernetes.io/managed-by: kubeblocks, app.kubernetes.io/instance: shop, apps.kubeblocks.io/component-name: db";
    private static final String TEMPLATE_LABEL = "/pod/metadata/labels/apps.kubeblocks.io~1instance-template";
    private static final String UNDER_INSTANCE =
            "/pod/metadata/ownerReferences = " + owner("workloads", "Instance", "shop-db-0", "instance-uid");

    private static String owner(String group, String kind, String name, String uid) {
        return "[{apiVersion: %s.kubeblocks.io/v1, kind: %s, name: %s, uid: %s, controller: true}]"
                .formatted(group, kind, name, uid);
    }

    /** Verifies a healthy Pod after some edits, each "pointer = YAML". Null removes. */
    private static Verdict<VerifiedTarget> verify(String edits) {
        ObjectNode world = Json.readYaml(
                """
                restore: {metadata: {name: r}, spec: {readyConfig: {connectionCredential: {secretName: s}}}}
                pod:
                  metadata: {name: shop-db-0, uid: pod-uid, labels: {%1$s, apps.kubeblocks.io/instance-template: ""}, ownerReferences: %2$s}
                  status: {conditions: [{type: Ready, status: "True"}]}
                instance: {kind: Instance, metadata: {name: shop-db-0, uid: instance-uid, ownerReferences: %2$s}, spec: {}}
                set: {kind: InstanceSet, metadata: {name: shop-db, uid: set-uid, ownerReferences: %3$s}}
                component:
                  kind: Component
                  metadata: {name: shop-db, uid: component-uid, generation: 4, labels: {%1$s}, annotations: {apps.kubeblocks.io/cluster-uid: cluster-uid}, ownerReferences: %4$s}
                  spec: {serviceVersion: 3.3.0, replicas: 3, instances: [{name: canary, serviceVersion: 3.4.0}, {name: plain}, {name: idle, replicas: 0}]}
                  status: {observedGeneration: 4, phase: Running}
                cluster: {kind: Cluster, metadata: {name: shop, uid: cluster-uid}, spec: {topology: shared-nothing}}
                """.formatted(
                                IDENTITY,
                                owner("workloads", "InstanceSet", "shop-db", "set-uid"),
                                owner("apps", "Component", "shop-db", "component-uid"),
                                owner("apps", "Cluster", "shop", "cluster-uid")),
                ObjectNode.class);
        for (String edit : edits.replace("UNDER_INSTANCE", UNDER_INSTANCE)
                .replace("TEMPLATE_LABEL", TEMPLATE_LABEL)
                .split(";")) {
            String[] sides = edit.split("=", 2);
            JsonPointer at = JsonPointer.compile(sides[0].strip());
            ((ObjectNode) world.at(at.head()))
                    .set(
                            at.last().getMatchingProperty(),
                            Json.readYaml("value: " + sides[1], JsonNode.class).get("value"))
                    .removeNulls();
        }
        Function<String, Optional<GenericKubernetesResource>> peer =
                name -> world.optional(name).map(found -> Json.convert(found, GenericKubernetesResource.class));
        Optional<Pod> pod = world.optional("pod").map(found -> Json.convert(found, Pod.class));
        boolean underInstance = pod.flatMap(found -> TargetVerifier.controllerOf(found, Kind.INSTANCE))
                .isPresent();
        return TargetVerifier.verify(
                Json.convert(world.get("restore"), Restore.class),
                new RestoreAction.TargetPod("shop-db-0", "pod-uid"),
                new Evidence(
                        pod,
                        peer.apply("instance").filter(instance -> underInstance),
                        peer.apply("set"),
                        peer.apply("component"),
                        peer.apply("cluster")));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            the default template                | TEMPLATE_LABEL = ""                                              | shared-nothing/3.3.0
            a template that overrides           | TEMPLATE_LABEL = canary                                          | shared-nothing/3.4.0
            a template that does not            | TEMPLATE_LABEL = plain                                           | shared-nothing/3.3.0
            the Instance, not the label         | UNDER_INSTANCE; TEMPLATE_LABEL = canary                          | shared-nothing/3.3.0
            the Instance names a template       | UNDER_INSTANCE; /instance/spec/instanceTemplateName = canary     | shared-nothing/3.4.0
            an empty version                    | /component/spec/serviceVersion = null                            | shared-nothing/
            an empty topology                   | /cluster/spec/topology = null                                    | /3.3.0
            KubeBlocks 1.0, with no such label  | TEMPLATE_LABEL = null; /component/spec/instances = [{name: all, replicas: 3}] | shared-nothing/3.3.0
            a shard, not in componentSpecs      | /cluster/spec/shardings = [{name: db, template: {serviceVersion: 9.9.9}}]     | shared-nothing/3.3.0
            outside KubeBlocks                  | /pod/metadata/labels = {}; /pod/metadata/ownerReferences = []    | /
            a Restore of the same Component     | /restore/metadata/ownerReferences = [{apiVersion: apps.kubeblocks.io/v1, kind: Component, uid: component-uid}] | shared-nothing/3.3.0
            """)
    void states(String rule, String edits, String facts) {
        assertThat(verify(edits)
                        .<String>match(
                                target -> target.topology() + "/" + target.serviceVersion(),
                                Problem::message,
                                Problem::message))
                .isEqualTo(facts);
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', textBlock = """
            /pod = null                                                  | shop-db-0 was deleted or replaced
            /pod/metadata/uid = other                                    | shop-db-0 was deleted or replaced
            /pod/status/conditions = []                                  | shop-db-0 to be Ready
            /pod/metadata/deletionTimestamp = now                        | shop-db-0 to be Ready
            UNDER_INSTANCE; /instance = null                             | Instance shop-db-0 does not exist
            UNDER_INSTANCE; /instance/metadata/deletionTimestamp = now   | Instance shop-db-0 is being deleted
            UNDER_INSTANCE; /set/metadata/deletionTimestamp = now        | InstanceSet shop-db is being deleted
            /set = null                                                  | InstanceSet shop-db does not exist
            /set/metadata/deletionTimestamp = now                        | InstanceSet shop-db is being deleted
            /component = null                                            | Component shop-db does not exist
            /component/metadata/generation = 5                           | generation 5, and KubeBlocks has observed 4
            /component/status/phase = Updating                           | Component shop-db is Updating
            /cluster = null                                              | Cluster shop does not exist
            """)
    void waitsAndNamesTheObject(String edits, String why) {
        assertThat(verify(edits))
                .isInstanceOfSatisfying(
                        Verdict.Wait.class,
                        wait -> assertThat(wait.problem().message()).contains(why));
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', textBlock = """
            /pod/metadata/ownerReferences = []                                   | marked as KubeBlocks
            /pod/metadata/ownerReferences/0/controller = false                   | marked as KubeBlocks
            /pod/metadata/labels = {}; /pod/metadata/ownerReferences/0/apiVersion = workloads.kubeblocks.io/v1alpha1 | marked as KubeBlocks
            /set/metadata/uid = other                                            | InstanceSet shop-db was replaced
            UNDER_INSTANCE; /instance/metadata/uid = other                       | Instance shop-db-0 was replaced
            UNDER_INSTANCE; /instance/metadata/ownerReferences = []              | InstanceSet controls shop-db-0
            UNDER_INSTANCE; /set/metadata/uid = other                            | InstanceSet shop-db was replaced
            /set/metadata/ownerReferences/0/apiVersion = example.com/v1          | Component controls shop-db
            /component/metadata/uid = other                                      | Component shop-db was replaced
            /component/metadata/deletionTimestamp = now                          | Component shop-db is being deleted
            /pod/metadata/labels/app.kubernetes.io~1instance = null              | are not those of Component
            /component/metadata/labels/apps.kubeblocks.io~1component-name = fe   | are not those of Component
            /component/metadata/name = blog-db                                   | are not those of Component
            /cluster/metadata/deletionTimestamp = now                            | Cluster shop is being deleted
            /component/metadata/annotations = {}                                 | Cluster shop is not the one
            /component/metadata/ownerReferences/0/uid = other                    | Cluster shop is not the one
            /cluster/metadata/uid = recreated; /component/status/phase = Updating | Cluster shop is not the one
            /restore/status = {actions: {postReady: [{cluster: {name: shop, uid: earlier}}]}} | recreated after an earlier step
            TEMPLATE_LABEL = unknown                                             | template unknown is unknown
            TEMPLATE_LABEL = idle                                                | template idle is unknown to its Component, or has no replicas
            TEMPLATE_LABEL = null                                                | templates differ in version
            /component/spec/replicas = 2                                         | default instance template, which has no replicas
            /restore/spec/readyConfig/connectionCredential/hostKey = host        | Remove hostKey
            /restore/metadata/ownerReferences = [{apiVersion: apps.kubeblocks.io/v1, kind: Component, name: fe, uid: other}] | belongs to Component fe
            /component = null; /restore/metadata/ownerReferences = [{apiVersion: apps.kubeblocks.io/v1, kind: Component, name: db, uid: component-uid}] | belongs to Component db
            /pod/metadata = {name: x, uid: pod-uid}; /restore/metadata/ownerReferences = [{apiVersion: apps.kubeblocks.io/v1, kind: Component}] | the Pod belongs to no Component
            """)
    void refuses(String edits, String why) {
        assertThat(verify(edits))
                .isInstanceOfSatisfying(
                        Verdict.Refuse.class,
                        refusal -> assertThat(refusal.problem().message()).contains(why));
    }

    @Test
    void theReceiptNamesEveryObjectThatVouched() {
        assertThat(verify("UNDER_INSTANCE").map(VerifiedTarget::checked))
                .isEqualTo(go(List.of(
                        "Pod/shop-db-0 pod-uid",
                        "Instance/shop-db-0 instance-uid",
                        "InstanceSet/shop-db set-uid",
                        "Component/shop-db component-uid",
                        "Cluster/shop cluster-uid")));
    }
}
