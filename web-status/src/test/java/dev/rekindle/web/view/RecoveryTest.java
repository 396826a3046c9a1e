package dev.rekindle.web.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecoveryTest {
    private static Recovery.View view(String fields, boolean archiveExists, Event... warnings) {
        String yaml = "{metadata: {name: db, namespace: prod, creationTimestamp: '2026-01-01T00:00:00Z'}, %s}"
                .formatted(fields);
        GenericKubernetesResource object = Json.readYaml(yaml, GenericKubernetesResource.class);
        PostgresCluster.Use use = new PostgresCluster.Use(PostgresCluster.Role.RECOVERY, "source", "");
        Archive archive = Json.readYaml("spec: {configuration: {stanza: shop}}", Archive.class);
        Optional<Archive> source = archiveExists ? Optional.of(archive) : Optional.empty();
        return new Recovery(object.getMetadata(), PostgresCluster.of(object), use, source, List.of(warnings))
                .view(Meta.created(object));
    }

    private static Event warning(String component, String reason, int minute) {
        return Json.readYaml(
                "{source: {component: %s}, reason: %s, message: why, lastTimestamp: '2026-01-01T00:0%d:00Z'}"
                        .formatted(component, reason, minute),
                Event.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            status: {}                                                                     | true  | Pending New
            status: {phase: Setting up primary}                                            | false | Pending ArchiveNotFound
            status: {phase: Setting up primary}                                            | true  | Running Recovering
            status: {phase: Cluster is unrecoverable}                                      | true  | Failed Unrecoverable
            status: {currentPrimary: db-1}                                                 | false | Completed Completed
            spec: {replica: {enabled: true}}, status: {currentPrimary: a, phase: Waiting}  | true  | Running Recovering
            spec: {replica: {enabled: true}}, status: {currentPrimary: a, readyInstances: 1} | true | Completed Completed
            """)
    void thePhaseFollowsTheCluster(String fields, boolean archiveExists, String expected) {
        Recovery.View view = view(fields, archiveExists);

        assertThat(view.phase() + " " + view.reason()).isEqualTo(expected);
    }

    @Test
    void aRunningRecoveryShowsThePluginsLatestWarning() {
        Recovery.View view = view(
                "status: {phase: Setting up primary}",
                true,
                warning("rekindle", "ReplayWaiting", 2),
                warning("rekindle", "RestoreFailed", 1),
                warning("kubelet", "BackOff", 3));

        assertThat(view.reason()).isEqualTo("ReplayWaiting");
        assertThat(view.message()).contains("Setting up primary", "00:02:00Z: why");
        assertThat(view.stanza()).isEqualTo("shop");
    }
}
