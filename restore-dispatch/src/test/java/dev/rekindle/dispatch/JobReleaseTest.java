package dev.rekindle.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobReleaseTest {
    private static List<String> protectedIn(String env) {
        return JobRelease.protectedVariables(
                Json.readYaml("spec: {template: {spec: {containers: [{env: [%s]}]}}}".formatted(env), Job.class));
    }

    @Test
    void aChangedTargetFactShowsButADroppedEmptyValueDoesNot() {
        assertThat(protectedIn("{name: DP_TARGET_CLUSTER_TOPOLOGY, value: a}"))
                .isNotEqualTo(protectedIn("{name: DP_TARGET_CLUSTER_TOPOLOGY, value: b}"));
        assertThat(protectedIn("{name: DP_TARGET_CLUSTER_TOPOLOGY, value: ''}"))
                .isEqualTo(protectedIn("{name: DP_TARGET_CLUSTER_TOPOLOGY}"));
    }

    @Test
    void aNewVariableThatChoosesDataShowsButAnOrdinaryOneDoesNot() {
        assertThat(protectedIn("{name: DP_BACKUP_NAME, value: b}, {name: PGUSER, value: u}"))
                .containsExactly("DP_BACKUP_NAME");
    }
}
