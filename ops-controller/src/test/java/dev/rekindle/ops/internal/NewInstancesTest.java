package dev.rekindle.ops.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.ops.plan.Arrival;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NewInstancesTest {
    @ParameterizedTest
    @CsvSource({"'', 1, Processing", "'', 6, Succeed", "'readinessProbe: {}', 1, Succeed"})
    void aPodWithoutAProbeMustStayUpForAMoment(String probe, int age, OpsStatus.State state) {
        Pod pod = Json.readYaml(
                "{metadata: {name: db-0}, spec: {containers: [{name: db, %s}]}, status: {containerStatuses: [{state: {running: {startedAt: '1970-01-01T00:00:00Z'}}}]}}"
                        .formatted(probe),
                Pod.class);
        assertThat(NewInstances.onceSettled(
                                new Arrival(OpsStatus.State.Succeed, ""),
                                Optional.of(pod),
                                Instant.EPOCH.plusSeconds(age))
                        .state())
                .isEqualTo(state);
    }
}
