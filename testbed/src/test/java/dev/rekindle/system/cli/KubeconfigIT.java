package dev.rekindle.system.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Transport;
import dev.rekindle.system.rig.ApiRig;
import io.fabric8.kubernetes.client.Config;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Who a real API server takes a kubeconfig's user to be. */
@ExtendWith(VertxExtension.class)
@Tag("own-crds")
class KubeconfigIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    @TempDir
    Path folder;

    @Test
    void theApiServerSeesTheWholeImpersonationAndAppliesItsRights(Vertx vertx) throws IOException {
        ObjectNode kubeconfig = clustersKubeconfig();
        kubeconfig.withObject("/users/0/user").setAll(Json.readYaml("""
                {as: "Łucja", as-uid: u7, as-groups: ['CN=dba,OU=shop'], as-user-extra: {example.com/team: [a, b]}}
                """, ObjectNode.class));

        try (Transport transport = connect(vertx, kubeconfig)) {
            assertThat(whoAmI(transport)).isEqualTo(Json.readYaml("""
                    {username: "Łucja", uid: u7, groups: ['CN=dba,OU=shop', 'system:authenticated'],
                     extra: {example.com/team: [a, b]}}
                    """, JsonNode.class));
            assertThatThrownBy(() -> new KubeApi(transport)
                            .serves(Kind.RESTORE, rig.space.name())
                            .await()
                            .indefinitely())
                    .matches(ApiException.withCode(403));
        }
    }

    @Test
    void aTokenFileIsReadAgainWhenTheApiServerRejectsItsToken(Vertx vertx) throws IOException {
        ObjectNode kubeconfig = clustersKubeconfig();
        kubeconfig.withObject("/users/0/user").removeAll().put("tokenFile", "token");
        kubeconfig.withObject("/clusters/0/cluster").put("tls-server-name", "kubernetes.default.svc");
        Files.writeString(folder.resolve("token"), "revoked\n");

        try (Transport transport = connect(vertx, kubeconfig)) {
            assertThatThrownBy(() -> whoAmI(transport)).matches(ApiException.withCode(401));

            Files.writeString(folder.resolve("token"), tokenOfTheDefaultAccount(vertx) + "\n");
            assertThat(whoAmI(transport).path("username").asString())
                    .isEqualTo("system:serviceaccount:" + rig.space.name() + ":default");
        }
    }

    private String tokenOfTheDefaultAccount(Vertx vertx) {
        try (Transport admin = new Transport(vertx, rig.shared.config(), Duration.ofSeconds(30))) {
            String path = "api/v1/namespaces/" + rig.space.name() + "/serviceaccounts/default/token";
            return Json.MAPPER
                    .readTree(admin.send("POST", path, Map.of("spec", Map.of()))
                            .await()
                            .indefinitely())
                    .at("/status/token")
                    .asString();
        }
    }

    private ObjectNode clustersKubeconfig() throws IOException {
        return Json.readYaml(Files.readString(rig.shared.cluster.kubeconfig()), ObjectNode.class);
    }

    private Transport connect(Vertx vertx, ObjectNode kubeconfig) throws IOException {
        Config config = Kubeconfigs.from(Files.writeString(folder.resolve("config"), Json.write(kubeconfig)));
        return new Transport(vertx, config, Duration.ofSeconds(30));
    }

    private static JsonNode whoAmI(Transport transport) {
        return new KubeApi(transport)
                .review("authentication.k8s.io/v1", "SelfSubjectReview", Map.of())
                .await()
                .indefinitely()
                .path("userInfo");
    }
}
