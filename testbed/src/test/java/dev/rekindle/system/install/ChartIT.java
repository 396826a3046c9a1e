package dev.rekindle.system.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Crds;
import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Helm;
import dev.rekindle.system.rig.OpsRig;
import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Programs;
import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** The chart against a real API server. Every other API test runs its operator under this chart's rights. */
@Tag("own-crds")
@Isolated
class ChartIT {
    private static final String IMAGES = "operator: {image: operator, %s}, plugin: {image: plugin, %s}";

    @RegisterExtension
    final OpsRig rig = new OpsRig();

    private Helm helm() {
        return new Helm(rig.shared.cluster, rig.space.name());
    }

    private List<String> rendered(String kind, String operator, String plugin, String more) {
        return helm().render("{" + IMAGES.formatted(operator, plugin) + ", " + more + "}").stream()
                .filter(object -> object.getKind().equals(kind))
                .map(Meta::name)
                .toList();
    }

    @Test
    void eachSwitchAddsItsOwnObjects() {
        assertThat(rendered("CustomResourceDefinition", "", "", ""))
                .containsExactlyInAnyOrder(
                        "backupsources.rekindle.dev",
                        "opsrequests.rekindle.dev",
                        "restoredrills.rekindle.dev",
                        "restores.rekindle.dev");
        assertThat(rendered("CustomResourceDefinition", "standalone: true", "enabled: true", ""))
                .hasSize(Crds.own().size()
                        + Crds.standalone().size()
                        + Crds.plugin().size());
        assertThat(rendered("Service", "", "", "")).isEmpty();
        assertThat(rendered("Service", "", "enabled: true", "dashboard: {expose: true}"))
                .containsExactly("rekindle", "rekindle-pgbackrest");
        assertThat(rendered("ServiceMonitor", "", "enabled: true", "serviceMonitor: {enabled: true}"))
                .hasSize(2);
        assertThat(rendered("Secret", "", "enabled: true", "")).hasSize(2);
        assertThat(rendered("Secret", "", "enabled: true, certificates: cert-manager", ""))
                .isEmpty();
        assertThat(rendered("Certificate", "", "enabled: true, certificates: cert-manager", ""))
                .hasSize(2);
        assertThat(rendered("ClusterRole", "namespaces: [a, b]", "", ""))
                .singleElement()
                .asString()
                .endsWith("-cluster");
        assertThat(rendered("PodDisruptionBudget", "replicas: 1", "enabled: true", ""))
                .containsExactly("rekindle-pgbackrest");
    }

    @Test
    void aMissingImageAndAMisspeltValueAreRefused() {
        assertThatThrownBy(() -> helm().render("{}")).hasMessageContaining("Set operator.image");
        assertThatThrownBy(() -> helm().render("operator: {image: i, standAlone: true}"))
                .hasMessageContaining("standAlone");
    }

    @Test
    void installingLeavesExistingCrdsAloneAndUpgradingKeepsTheCertificates() {
        rig.shared
                .client
                .apiextensions()
                .v1()
                .customResourceDefinitions()
                .withName("archives.pgbackrest.cnpg.opera.com")
                .patch(
                        PatchContext.of(PatchType.JSON),
                        "[{\"op\": \"add\", \"path\": \"/spec/versions/0/schema/openAPIV3Schema/description\", \"value\": \"another product's\"}]");
        Supplier<List<Object>> definitions =
                () -> rig.shared.client.apiextensions().v1().customResourceDefinitions().list().getItems().stream()
                        .<Object>map(CustomResourceDefinition::getSpec)
                        .toList();
        List<Object> before = definitions.get();
        String values =
                "{" + IMAGES.formatted("standalone: true", "enabled: true, namespace: " + rig.other.name()) + "}";

        helm().run("install", values);
        Secret certificate = rig.other.get(Kind.SECRET, "rekindle-pgbackrest-server-tls");
        helm().run("upgrade", values);
        assertThat(rig.other.get(Kind.SECRET, "rekindle-pgbackrest-server-tls").getData())
                .isEqualTo(certificate.getData());
        helm().uninstall();
        assertThat(rig.other.find(Kind.SECRET, "rekindle-pgbackrest-server-tls"))
                .isEmpty();

        assertThat(definitions.get()).isEqualTo(before);
    }

    @Test
    void jobsGetTheMirrorThePullSecretAndTheCloudIdentity() {
        rig.images = new JobImages(
                "",
                "",
                Map.of("docker.io", "mirror/hub", "docker.io/lib", "wrong"),
                List.of("pull"),
                Map.of("example.com/role", "restorer"));
        rig.start();
        rig.backup(ApiRig.PHYSICAL, "");
        rig.restore("r", ApiRig.ONE_CLAIM);

        PodSpec pod = rig.running().getSpec().getTemplate().getSpec();

        assertThat(pod.getContainers().get(0).getImage()).isEqualTo("mirror/hub/library/tools");
        assertThat(pod.getImagePullSecrets()).containsExactly(new LocalObjectReference("pull"));
        assertThat(pod.getAutomountServiceAccountToken()).isFalse();
        assertThat(rig.space
                        .get(Kind.SERVICE_ACCOUNT, pod.getServiceAccountName())
                        .getMetadata()
                        .getAnnotations())
                .containsEntry("example.com/role", "restorer");
    }

    @Test
    void theArchiveRunsOutsideTheCheckout(@TempDir Path folder) throws Exception {
        Programs.run(
                Map.of(),
                List.of(
                        "tar",
                        "xf",
                        Checkout.root().resolve("deploy/target/rekindle.tar.gz").toString(),
                        "-C",
                        folder.toString()));
        String rekindle = folder.resolve("rekindle/bin/rekindle").toString();
        String kubeconfig = "--kubeconfig=" + rig.shared.cluster.kubeconfig();
        rig.backup(ApiRig.PHYSICAL, "");
        rig.restore("r", ApiRig.ONE_CLAIM);
        Path manifest = Files.writeString(folder.resolve("restore.json"), Json.write(rig.space.get(Kind.RESTORE, "r")));

        assertThat(Programs.run(Map.of(), List.of(rekindle, "plan", kubeconfig, "-f", manifest.toString())))
                .contains("would run");
        Process operator = new ProcessBuilder(
                        rekindle,
                        "operator",
                        kubeconfig,
                        "--namespaces=" + rig.space.name(),
                        "--http-port=0",
                        "--probe-port=0",
                        "--probe-address=127.0.0.1")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        try {
            rig.succeed(rig.running());
            rig.awaitRestore("r", Reason.Completed);
        } finally {
            operator.destroy();
        }
        assertThat(operator.waitFor()).isEqualTo(143);
    }
}
