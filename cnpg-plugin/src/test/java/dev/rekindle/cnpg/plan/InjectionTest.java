package dev.rekindle.cnpg.plan;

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
import dev.rekindle.api.cnpg.PostgresCluster.Role;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class InjectionTest {
    private static final String POSTGRES =
            "containers: [{name: postgres, env: [{name: PGDATA, value: /data}], volumeMounts: [{name: pgdata, mountPath: /data}]}]";

    private static JsonNode patch(String podSpec, Archive archive) {
        return Injection.patch(
                Injection.Subject.POD,
                cluster(ARCHIVES, ""),
                tree("spec: {%s}".formatted(podSpec)),
                new TreeMap<>(Map.of(Role.ARCHIVE, archive)),
                "sidecar:1");
    }

    private static List<String> fieldOfEach(JsonNode array, String field) {
        return array.valueStream().map(item -> item.path(field).asString()).toList();
    }

    private static List<String> archivesFor(Injection.Subject subject, PostgresCluster cluster, String jobRole) {
        JsonNode job = tree("spec: {template: {metadata: {labels: {cnpg.io/jobRole: '%s'}}}}".formatted(jobRole));
        return Injection.usesFor(subject, cluster, job).stream()
                .map(PostgresCluster.Use::archive)
                .toList();
    }

    @Test
    void aClusterThatOnlyRecoversLosesItsSidecarAfterTheRecovery() {
        assertThat(archivesFor(Injection.Subject.POD, cluster(RECOVERS, ""), ""))
                .containsExactly("source");
        assertThat(archivesFor(Injection.Subject.POD, cluster(RECOVERS, RUNNING), ""))
                .isEmpty();
        assertThat(archivesFor(Injection.Subject.POD, cluster(ARCHIVES, RUNNING), ""))
                .containsExactly("own");
    }

    @Test
    void onlyARecoveryJobGetsASidecar() {
        PostgresCluster recovering = cluster(ARCHIVES + ", " + RECOVERS, "");

        assertThat(archivesFor(Injection.Subject.JOB, recovering, "full-recovery"))
                .containsExactly("own", "source");
        assertThat(archivesFor(Injection.Subject.JOB, recovering, "join")).isEmpty();
        assertThat(archivesFor(Injection.Subject.JOB, cluster(ARCHIVES, ""), "full-recovery"))
                .isEmpty();
    }

    @Test
    void aRecoveryFromSnapshotsGetsASidecarButANewStandbyFromSnapshotsDoesNot() {
        assertThat(archivesFor(Injection.Subject.JOB, cluster(RECOVERS, ""), "snapshot-recovery"))
                .containsExactly("source");
        assertThat(archivesFor(Injection.Subject.JOB, cluster(RECOVERS, RUNNING), "snapshot-recovery"))
                .isEmpty();
    }

    @Test
    void theSidecarSharesPostgresqlsVolumesAndIsRestrictedByDefault() {
        JsonNode sidecar = patch(POSTGRES, archive("own")).at("/2/value/0");

        assertThat(fieldOfEach(sidecar.path("volumeMounts"), "mountPath")).containsExactly("/data", "/plugins");
        assertThat(sidecar.path("restartPolicy").asString()).isEqualTo("Always");
        assertThat(sidecar.at("/securityContext/runAsNonRoot").asBoolean()).isTrue();
    }

    @Test
    void anArchiveAddsVariablesButOverridesNone() {
        Archive archive = archive(
                "own", "", "env: [{name: PGDATA, value: x}, {name: NAMESPACE, value: x}, {name: EXTRA, value: added}]");

        assertThat(fieldOfEach(patch(POSTGRES, archive).at("/2/value/0/env"), "value"))
                .containsExactly("/data", "prod", "db", "/controller/wal-restore-spool", "added");
    }

    @Test
    void theSidecarStartsBeforeTheBootstrapContainerWhichGetsItsSocket() {
        JsonNode patch =
                patch(POSTGRES + ", initContainers: [{name: first}, {name: bootstrap-instance}]", archive("own"));

        assertThat(fieldOfEach(patch, "path"))
                .endsWith("/spec/initContainers/1/volumeMounts", "/spec/initContainers/1");
    }

    @Test
    void aPodThatHasTheSidecarIsNotChanged() {
        String injected =
                "volumes: [{name: plugins}], initContainers: [{name: plugin-pgbackrest}], containers: [{name: postgres, volumeMounts: [{mountPath: /plugins}]}]";

        assertThat(patch(injected, archive("own"))).isEmpty();
    }

    @Test
    void aPodWithoutPostgresqlIsRefused() {
        assertThatThrownBy(() -> patch("containers: [{name: other}]", archive("own")))
                .hasMessageContaining("no container named postgres");
    }
}
