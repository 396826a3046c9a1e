package dev.rekindle.dispatch.render.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nodes a1 and a2 are in zone a, and b1 is in zone b. The workload's Pods have the label app=db. */
class WorkloadPlacementTest {
    private static final Map<String, String> DATABASE = Map.of("app", "db");
    private static final String SAME_HOST = "{topologyKey: host, labelSelector: {matchLabels: {app: db}}}";
    private static final String SAME_ZONE = SAME_HOST.replace("host", "zone");
    private static final List<Node> NODES = Stream.of("a1", "a2", "b1")
            .map(name -> Json.readYaml(
                    "{metadata: {name: %s, labels: {host: %1$s, zone: %s}}, spec: {}}".formatted(name, name.charAt(0)),
                    Node.class))
            .toList();

    private final List<Neighbour> pods = new ArrayList<>();
    private final List<Neighbour> earlier = new ArrayList<>();

    private static String required(String kind, String term) {
        return "affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [%s]}}".formatted(kind, term);
    }

    private static PrepareDataConfig.Scheduling rules(String yaml) {
        return Json.readYaml("{" + yaml + "}", PrepareDataConfig.Scheduling.class);
    }

    private void pod(String app, String spec) {
        pods.add(Neighbour.ofPod(
                Json.readYaml("{metadata: {labels: {app: %s}}, spec: {%s}}".formatted(app, spec), Pod.class),
                NODES.stream().collect(Collectors.toMap(Meta::name, node -> node))));
    }

    private void earlierVolume(String key, String value) {
        PersistentVolume volume = Json.readYaml(
                "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}}"
                        .formatted(key, value),
                PersistentVolume.class);
        earlier.add(Neighbour.ofVolumes(DATABASE, List.of(volume), NODES));
    }

    private NodeAffinity affinity(String rules) {
        return new WorkloadPlacement(rules(rules), DATABASE, NODES, pods, earlier).nodeAffinity();
    }

    private List<String> allowed(String rules) {
        NodeAffinity affinity = affinity(rules);
        return NODES.stream()
                .filter(node ->
                        NodeSelectors.matches(affinity.getRequiredDuringSchedulingIgnoredDuringExecution(), node))
                .map(Meta::name)
                .toList();
    }

    @Test
    void antiAffinityKeepsTheJobAwayFromTheVolumesOfAnEarlierInstance() {
        earlierVolume("host", "a1");

        assertThat(allowed(required("podAntiAffinity", SAME_HOST))).containsExactly("a2", "b1");
        assertThat(allowed(required("podAntiAffinity", SAME_ZONE))).containsExactly("b1");
    }

    @Test
    void aVolumeThatServesAWholeZoneTakesNoNodeAway() {
        earlierVolume("zone", "a");

        assertThat(allowed(required("podAntiAffinity", SAME_HOST))).hasSize(3);
        assertThat(allowed(required("podAntiAffinity", SAME_ZONE))).containsExactly("b1");
    }

    @Test
    void anotherPodsAntiAffinityToTheWorkloadCountsAlthoughTheJobLacksItsLabels() {
        pod("cache", "nodeName: a2, " + required("podAntiAffinity", SAME_HOST));

        assertThat(allowed("")).containsExactly("a1", "b1");
    }

    @Test
    void affinityToItselfBindsEveryInstanceButTheFirst() {
        String together = required("podAffinity", SAME_ZONE);
        assertThat(allowed(together)).hasSize(3);
        assertThat(Json.write(WorkloadPlacement.rulesForJob(rules(together), DATABASE)))
                .doesNotContain("zone");

        earlierVolume("host", "a2");

        assertThat(allowed(together)).containsExactly("a1", "a2");
    }

    @Test
    void aSpreadCountsPodsAndEarlierInstancesOnTheNodesThatTheWorkloadMayUse() {
        String spread =
                "topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, topologyKey: host, labelSelector: {matchLabels: {app: db}}}]";
        pod("db", "nodeName: a1");
        earlierVolume("host", "a2");

        assertThat(allowed(spread)).containsExactly("b1");
        assertThat(allowed(spread + ", nodeSelector: {zone: a}")).contains("a1", "a2");
    }

    @Test
    void aPreferenceStaysAPreference() {
        String rules =
                "affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 7, podAffinityTerm: %s}]}}"
                        .formatted(SAME_HOST);
        earlierVolume("host", "a1");

        assertThat(allowed(rules)).hasSize(3);
        assertThat(Json.write(affinity(rules))).contains("\"operator\":\"NotIn\",\"values\":[\"a1\"]", "\"weight\":7");
    }
}
