package dev.rekindle.system.dashboard;

import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.ApiRig.TWO_TARGETS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.deploy.Main;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Rig;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

@Tag("own-crds")
class DashboardIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    @BeforeEach
    void start() {
        rig.start();
    }

    private String page(String path) {
        return Rig.http(rig.operator.httpPort(), path).body();
    }

    @Test
    void itShowsSourceTargetAndEnvironmentWithUsersTextAsTextAndNoCredential() {
        rig.backup(
                rig.other,
                "nightly",
                PHYSICAL
                        + ", env: [{name: BANNER, value: '<script>alert(1)</script>'}, {name: API_TOKEN, value: s3cret}]",
                TWO_TARGETS);
        rig.consent();
        rig.restore(
                "r",
                "backup: {name: nightly, namespace: '%{other}', sourceTargetName: b}, env: [{name: OWN, value: s3cret}], "
                        + ONE_CLAIM);
        rig.succeed(rig.running());
        rig.awaitSettled("r");
        JsonNode view = rig.dashboard("r", RestorePhase.Completed);

        assertThat(Stream.of("namespace", "name", "sourceNamespace", "backupName", "selectedTarget")
                        .map(field -> view.path(field).asString()))
                .containsExactly(rig.space.name(), "r", rig.other.name(), "nightly", "b");
        assertThat(view.at("/actions/0/env").valueStream().map(variable -> Json.convert(variable, EnvReceipt.class)))
                .contains(
                        new EnvReceipt("DP_TARGET_RELATIVE_PATH", "b", "plan", null),
                        new EnvReceipt("OWN", null, "Restore", null));
        assertThat(Json.MAPPER.readTree(page("/api/v1/restores")).path("items")).containsExactly(view);
        assertThat(page("/")).contains(rig.other.name(), ">b</td>");
        assertThat(page("/restores/" + rig.space.name() + "/r"))
                .contains("DP_BACKUP_BASE_PATH", "&lt;script&gt;")
                .doesNotContain("<script>", "s3cret");
        assertThat(view
                        + Json.write(rig.space.get(Kind.RESTORE, "r").status())
                        + Json.write(rig.space.list(Kind.EVENT)))
                .doesNotContain("s3cret");
    }

    @Test
    void anEmptyListAnUnknownRestoreAndTheProbesAllAnswer() {
        assertThat(page("/api/v1/restores")).isEqualTo("{\"items\":[]}");
        assertThat(Rig.http(rig.operator.httpPort(), "/api/v1/restores/a/b").statusCode())
                .isEqualTo(404);
        assertThat(Stream.of("/healthz", "/readyz")
                        .map(path -> Rig.http(rig.operator.probePort(), path).statusCode()))
                .containsOnly(200);
    }

    @Test
    void onLoopbackItAnswersToNoOtherName() throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), rig.operator.httpPort())) {
            socket.getOutputStream()
                    .write("GET /api/v1/restores HTTP/1.1\r\nHost: rebound.example\r\nConnection: close\r\n\r\n"
                            .getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 403");
        }
    }

    @Test
    void theCommandLineSaysWhyItCannotStart(@TempDir Path folder) throws IOException {
        assertThat(operator("--kubeconfig", folder.resolve("absent").toString()))
                .contains("not a file that can be read");
        assertThat(operator(
                        "--kubeconfig",
                        Files.writeString(folder.resolve("bad"), "token: [s3cret")
                                .toString()))
                .contains("is not a kubeconfig")
                .doesNotContain("s3cret");
        assertThat(operator(
                        "--kubeconfig",
                        rig.shared.cluster.kubeconfig().toString(),
                        "--probe-address=127.0.0.1",
                        "--probe-port=0",
                        "--http-port=" + rig.operator.httpPort()))
                .contains("Choose another with --http-port");
    }

    private static String operator(String... options) {
        StringWriter errors = new StringWriter();
        assertThat(Main.commandLine()
                        .setErr(new PrintWriter(errors, true))
                        .execute(Stream.concat(Stream.of("operator"), Stream.of(options))
                                .toArray(String[]::new)))
                .isEqualTo(1);
        return errors.toString();
    }

    @Test
    void aListLongerThanOneBufferArrivesWhole() {
        IntStream.range(0, 150).forEach(n -> rig.restore("r".repeat(200) + n, ONE_CLAIM));
        rig.start();
        assertThat(Json.MAPPER.readTree(page("/api/v1/restores")).path("items")).hasSize(150);
        assertThat(Json.MAPPER.readTree(page("/api/v1/restores?page=3")).path("items"))
                .hasSize(50);
    }
}
