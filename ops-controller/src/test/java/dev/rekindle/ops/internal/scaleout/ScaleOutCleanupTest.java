package dev.rekindle.ops.internal.scaleout;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.ops.plan.StatefulSetWorkload;
import dev.rekindle.ops.plan.Workload;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ScaleOutCleanupTest {
    private static final OpsStatus INTENDED =
            Json.readYaml("{replicaChange: Intended, clusterGeneration: 4}", OpsStatus.class);

    private static Workload statefulSet(int generation, int replicas) {
        return new StatefulSetWorkload(Json.readYaml(
                "{metadata: {name: db, generation: %d}, spec: {replicas: %d}}".formatted(generation, replicas),
                StatefulSet.class));
    }

    @Test
    void afterTheIntentOnlyAnUnchangedWorkloadProvesThatReplicasDidNotRise() {
        assertThat(ScaleOutCleanup.mayHaveRisen(INTENDED, Optional.of(statefulSet(4, 1))))
                .isFalse();
        assertThat(ScaleOutCleanup.mayHaveRisen(INTENDED, Optional.of(statefulSet(6, 1))))
                .isTrue();
        assertThat(ScaleOutCleanup.mayHaveRisen(INTENDED, Optional.empty())).isTrue();
    }

    @Test
    void beforeTheIntentTheRequestCannotHaveRaisedReplicas() {
        assertThat(ScaleOutCleanup.mayHaveRisen(INTENDED.withReplicaChange(null), Optional.empty()))
                .isFalse();
    }

    @Test
    void theClaimsOfAnInstanceThatSomeoneElseAddedAreNeeded() {
        ScaleOutPlan plan = Json.readYaml(
                "parts: [{name: db, instances: [{name: db-1, claims: {data: data-db-1}}, {name: db-2, claims: {data: data-db-2}}]}]",
                ScaleOutPlan.class);
        assertThat(ScaleOutCleanup.claimsOfCurrentInstances(plan, statefulSet(5, 2)))
                .containsExactly("data-db-1");
    }
}
