package dev.rekindle.system.populate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Helm;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.Sources;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The ways in which a claim could get an empty volume without an error, against a real API server. */
class ClaimTrapsIT {
    private static final String THROUGH_KUBEBLOCKS =
            "labels: {app.kubernetes.io/instance: shop}, annotations: {apps.kubeblocks.io/restore-source-api-group: rekindle.dev, "
                    + "apps.kubeblocks.io/restore-source-kind: BackupSource, apps.kubeblocks.io/restore-source-name: nightly}";

    @RegisterExtension
    final ApiRig rig = new ApiRig();

    /** A policy comes into force a moment after its creation. */
    private String denialOf(String metadata, String fields) {
        return rig.space.until("a denial", () -> {
            try {
                new Sources(rig.space).claim("name: try-%d, %s".formatted(System.nanoTime(), metadata), fields);
                return Optional.empty();
            } catch (KubernetesClientException denial) {
                return Optional.of(denial.getMessage());
            }
        });
    }

    @Test
    void theChartsPoliciesDenyBothTrapsAndNoOtherClaim() {
        Sources sources = new Sources(rig.space);
        String local = "storageClassName: " + sources.storageClass("local", "provisioner: rancher.io/local-path");
        String sound = "storageClassName: " + sources.storageClass("sound", "provisioner: csi.example.com");
        new Helm(rig.shared.cluster, rig.space.name())
                        .render(
                                "{crds: {install: false}, operator: {image: none, volumeHandover: true, namespaces: [%s]}}"
                                        .formatted(rig.space.name()))
                        .stream()
                        .filter(object -> object.getKind().startsWith("ValidatingAdmissionPolicy"))
                        .forEach(rig.space::apply);

        assertThat(denialOf(THROUGH_KUBEBLOCKS, Sources.naming("nightly, namespace: elsewhere")))
                .contains("has dropped its dataSourceRef");
        assertThat(denialOf("labels: {}", local + ", " + Sources.naming("nightly")))
                .contains("ignores dataSourceRef");

        sources.claim("name: plain", local);
        sources.claim("name: filled, " + THROUGH_KUBEBLOCKS, sound + ", " + Sources.naming("nightly"));
        assertThat(rig.claims()).contains("plain", "filled");
    }

    @Test
    void thePopulatorIsRegisteredOnlyWhereItsKindIsInstalled() {
        Helm helm = new Helm(rig.shared.cluster, rig.space.name());
        String values = "{crds: {install: false}, operator: {image: none, volumeHandover: true}}";

        assertThat(helm.run("template", values)).doesNotContain("kind: VolumePopulator");
        assertThat(helm.run("template", values, "--api-versions=populator.storage.k8s.io/v1beta1/VolumePopulator"))
                .contains("kind: VolumePopulator");
    }

    @Test
    void aClaimThatIsBoundAllTheSameIsReportedAndKubeBlocksIsTold() {
        Sources sources = new Sources(rig.space);
        rig.start();
        sources.apply("nightly", "backup: {name: nightly}");
        sources.claim("name: data, " + THROUGH_KUBEBLOCKS, Sources.naming("nightly"));
        assertThat(reportTo("data", "WaitingForPod")).isEqualTo("Unknown");

        rig.space.patch(Kind.CLAIM, "data", "spec: {volumeName: empty}");

        sources.await("nightly", "data", Reason.BoundWithoutData, "does NOT hold");
        rig.awaitEvents("data", "BoundWithoutData");
        assertThat(reportTo("data", "BoundWithoutData")).isEqualTo("False");
    }

    @Test
    void aClusterWhoseRecordWasDeletedMidwayIsNotCalledRestored() {
        Sources sources = new Sources(rig.space);
        sources.claim("name: data, " + THROUGH_KUBEBLOCKS, "volumeName: empty, " + Sources.naming("nightly"));
        rig.space.patch(Kind.CLAIM, "data", "metadata: {annotations: {rekindle.dev/filled-with: empty}}");
        sources.apply("nightly", "backup: {name: nightly}");
        rig.start();

        assertThat(reportTo("data", "RestoreVanished")).isEqualTo("Unknown");
        rig.space.await(
                Kind.BACKUP_SOURCE,
                "nightly",
                source -> "RestoreVanished"
                        .equals(Rig.ready(source.status().conditions()).getReason()));
    }

    private String reportTo(String claim, String reason) {
        return rig.space
                .await(
                        Kind.CLAIM,
                        claim,
                        found -> found.getStatus().getConditions().stream()
                                .anyMatch(condition -> reason.equals(condition.getReason())))
                .getStatus()
                .getConditions()
                .get(0)
                .getStatus();
    }
}
