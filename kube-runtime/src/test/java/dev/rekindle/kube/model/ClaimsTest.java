package dev.rekindle.kube.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ClaimsTest {
    private static final List<StatefulSet> SETS = List.of(Json.readYaml(
            "{metadata: {name: db}, spec: {replicas: 2, ordinals: {start: 5}, volumeClaimTemplates: [{metadata: {name: data}}]}}",
            StatefulSet.class));
    private static final List<Pod> PODS = List.of(Json.readYaml(
            "{metadata: {name: reader}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: mounted}}]}}",
            Pod.class));

    private static Optional<String> useOf(String metadata) {
        return Claims.otherUse(Json.readYaml("metadata: " + metadata, PersistentVolumeClaim.class), PODS, SETS);
    }

    @Test
    void aClaimStaysIfAnythingOwnsMountsOrNeedsIt() {
        assertThat(useOf("{name: x, ownerReferences: [{kind: InstanceSet, name: db}]}"))
                .contains("InstanceSet db owns it");
        assertThat(useOf("{name: mounted}")).contains("Pod reader mounts it");
        assertThat(useOf("{name: data-db-6}")).contains("StatefulSet db needs it");
        assertThat(useOf("{name: data-db-7}")).isEmpty();
        assertThat(useOf("{name: data-db-4}")).isEmpty();
    }
}
