package dev.rekindle.cnpg.controller;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RECOVERS;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.archive;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Injection;
import dev.rekindle.cnpg.wire.LifecycleWire.Operation.Type;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class LifecycleServiceTest {
    private static String patch(PostgresCluster cluster, Map<String, Archive> existing) {
        JsonNode pod = tree("spec: {containers: [{name: postgres}]}");
        return LifecycleService.jsonPatch(
                Injection.Subject.POD, pod, ClusterArchives.of(cluster, cluster.uses(), existing), "sidecar:1");
    }

    @Test
    void aMissingArchiveIsAnErrorAndNotAPodWithoutSidecar() {
        assertThatThrownBy(() -> patch(cluster(ARCHIVES, RUNNING), Map.of()))
                .hasMessageContaining("Archive prod/own does not exist");
    }

    @Test
    void theArchiveOfARecoveryIsNeededOnlyUntilTheRecoveryEnds() {
        String spec = ARCHIVES + ", " + RECOVERS;
        Map<String, Archive> onlyOwn = Map.of("own", archive("own"));

        assertThatThrownBy(() -> patch(cluster(spec, ""), onlyOwn))
                .hasMessageContaining("Archive prod/source does not exist");
        assertThat(patch(cluster(spec, RUNNING), onlyOwn)).contains(Injection.SIDECAR);
    }

    @Test
    void aClusterWithoutThePluginGetsNoPatch() {
        assertThat(patch(cluster("", RUNNING), Map.of())).isEmpty();
    }

    @Test
    void aJobIsPatchedOnlyWhenItIsCreated() {
        assertThat(LifecycleService.subjectOf("Pod", Type.TYPE_EVALUATE)).isEqualTo(Injection.Subject.POD);
        assertThat(LifecycleService.subjectOf("Job", Type.TYPE_CREATE)).isEqualTo(Injection.Subject.JOB);
        assertThatThrownBy(() -> LifecycleService.subjectOf("Job", Type.TYPE_EVALUATE))
                .hasMessageContaining("CREATE of a Job");
    }
}
