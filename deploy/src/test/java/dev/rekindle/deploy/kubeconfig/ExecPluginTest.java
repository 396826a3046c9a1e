package dev.rekindle.deploy.kubeconfig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.StartException;
import dev.rekindle.kube.Transport;
import io.fabric8.kubernetes.client.Config;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ExecPluginTest extends KubeconfigRig {
    private static final String NUMBERED_TOKEN = "answer '\"token\": \"t'$run'\"'";

    @Test
    void whatAPluginWritesToStderrIsShownAndIsNoPartOfItsAnswer() throws Exception {
        serve();
        plugin("echo 'Open your browser: now' >&2; " + NUMBERED_TOKEN);

        Result result = status(Map.of("KUBECONFIG", kubeconfig("", exec("")).toString()));

        assertThat(result.exit()).as(result.output()).isZero();
        assertThat(result.output()).contains("Open your browser: now");
        assertThat(calls).extracting(Call::authorization).containsOnly("Bearer t1");
    }

    @Test
    void aPluginGetsItsArgumentsUnchangedItsVariablesAndTheCluster() throws Exception {
        serve();
        plugin("printf '%s\\n' \"$@\" \"$TEAM\" >given; printf %s \"$KUBERNETES_EXEC_INFO\" >info; " + NUMBERED_TOKEN);
        Kubeconfigs.from(kubeconfig(
                "extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: shop}}]",
                exec("args: ['$HOME', 'a;b c'], env: [{name: TEAM, value: dba}], provideClusterInfo: true,"
                        + " interactiveMode: Never")));

        assertThat(folder.resolve("given")).hasContent("$HOME\na;b c\ndba");
        JsonNode spec = Json.MAPPER.readTree(folder.resolve("info")).path("spec");
        assertThat(spec.path("interactive").asBoolean(true)).isFalse();
        assertThat(spec.at("/cluster/server").asString()).isEqualTo("https://127.0.0.1:" + port);
        assertThat(spec.at("/cluster/config/audience").asString()).isEqualTo("shop");
        assertThat(spec.at("/cluster/certificate-authority-data").binaryValue())
                .asString()
                .startsWith("-----BEGIN CERTIFICATE");
    }

    @Test
    void aTokenIsKeptUntilItExpires() throws Exception {
        serve();
        plugin("""
                year=$((run == 1 ? 2000 : 2999))
                answer '"token": "t'$run'", "expirationTimestamp": "'$year'-01-01T00:00:00Z"'
                """);
        Transport transport = connect(kubeconfig("", exec("")));
        call(transport);
        call(transport);

        assertThat(calls).extracting(Call::authorization).containsExactly("Bearer t2", "Bearer t2");
    }

    @Test
    void aSlowRenewalLeavesTheEventLoopFreeAndServesEveryWaitingCall() throws Exception {
        serve();
        shell("mkfifo gate");
        plugin("[ $run != 2 ] || cat gate; " + NUMBERED_TOKEN);
        accepted = call -> !call.authorization().equals("Bearer t1");
        Transport transport = connect(kubeconfig("", exec("")));
        List<CompletableFuture<String>> answers = Stream.generate(
                        () -> transport.send("GET", "api", null).subscribeAsCompletionStage())
                .limit(5)
                .toList();

        // Opening the pipe returns once the plugin reads from it, and closing the pipe lets the plugin go on.
        try (OutputStream gate = Files.newOutputStream(folder.resolve("gate"))) {
            CompletableFuture<Void> turn = new CompletableFuture<>();
            clients.runOnContext(turn::complete);
            assertThat(turn).succeedsWithin(Duration.ofSeconds(10));
            assertThat(answers).noneMatch(CompletableFuture::isDone);
            gate.write(' ');
        }

        assertThat(answers).allSatisfy(answer -> assertThat(answer).succeedsWithin(Duration.ofSeconds(20)));
        assertThat(Files.readAllLines(folder.resolve("runs"))).hasSize(2);
    }

    @Test
    void aCallThatOutwaitsARenewalNamesThePluginAndIsNeverSent() throws Exception {
        serve();
        shell("mkfifo gate");
        plugin("""
                [ $run != 2 ] || cat gate
                answer '"token": "t", "expirationTimestamp": "'$((run == 1 ? 2000 : 2999))'-01-01T00:00:00Z"'
                """);
        Config config = Kubeconfigs.from(kubeconfig("", exec("")));
        Transport impatient = new Transport(clients, config, Duration.ofMillis(100));

        assertThatThrownBy(
                        () -> impatient.send("POST", "late", Map.of()).await().indefinitely())
                .hasMessageContaining("check its exec plugin");
        write("gate", "");
        call(new Transport(clients, config, Duration.ofSeconds(20)));
        assertThat(calls).extracting(Call::path).containsExactly("/api");
    }

    @Test
    void aRenewalThatFailsIsReportedAndTriedAgain() throws Exception {
        serve();
        plugin("[ $run != 2 ] || exit 3; " + NUMBERED_TOKEN);
        accepted = call -> !call.authorization().equals("Bearer t1");
        Transport transport = connect(kubeconfig("", exec("")));

        assertThatThrownBy(() -> call(transport)).hasMessageContaining("./plugin ended with exit code 3");
        assertThat(call(transport).authorization()).isEqualTo("Bearer t3");
    }

    @Test
    void aRenewedCertificateIsUsedOnAConnectionOfItsOwn() throws Exception {
        for (String name : List.of("c1", "c2")) {
            certificate(name, EC, "DNS:" + name);
            write(
                    name,
                    "\"clientCertificateData\": %s, \"clientKeyData\": %s"
                            .formatted(
                                    Json.write(Files.readString(folder.resolve(name + ".crt"))),
                                    Json.write(Files.readString(folder.resolve(name + ".key")))));
        }
        serve("IP:127.0.0.1", "c1", "c2");
        plugin("answer \"$(cat c$run)\"");
        Transport transport = connect(kubeconfig("", exec("")));
        assertThat(call(transport).certificate()).isEqualTo("CN=c1");

        accepted = call -> call.certificate().equals("CN=c2");
        assertThat(Stream.generate(() -> call(transport).connection()).limit(20).distinct())
                .hasSizeLessThan(5);
    }

    @Test
    void aPluginIsNotRunForAUserWhoHasAToken() throws Exception {
        serve();
        plugin(NUMBERED_TOKEN);

        assertThat(call(connect(kubeconfig("", "token: inline, " + exec("")))).authorization())
                .isEqualTo("Bearer inline");
        assertThat(folder.resolve("runs")).doesNotExist();
    }

    @Test
    void aPluginThatNeedsATerminalIsRefusedWithoutOne() throws Exception {
        serve();
        plugin(NUMBERED_TOKEN);

        Result result = status(Map.of(), "--kubeconfig=" + kubeconfig("", exec("interactiveMode: Always")));

        assertThat(result.output()).contains("interactiveMode: Always, but standard input is not a terminal");
    }

    @Test
    void aMissingPluginIsRefusedWithItsInstallHint() throws Exception {
        Path file = kubeconfig("", exec("installHint: Get it from the platform team."));

        assertThatThrownBy(() -> Kubeconfigs.from(file))
                .hasMessage("The kubeconfig's exec plugin ./plugin cannot be run. Get it from the platform team.");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            answer '"token": "s3cret"'; exit 1                              | ended with exit code 1
            echo '{"token": s3cret'                                         | something other than an ExecCredential
            echo '{"apiVersion": "v0", "status": {"token": "s3cret"}}'      | did not answer in the apiVersion
            answer '"other": "s3cret"'                                      | neither a token nor a certificate
            answer '"clientKeyData": "s3cret"'                              | cannot be loaded
            answer '"token": "t", "expirationTimestamp": "s3cret"'          | not an RFC 3339 time
            """)
    void anUnusableAnswerIsRefusedAndNotQuoted(String script, String words) throws Exception {
        plugin(script);
        Path file = kubeconfig("", exec("args: [s3cret]"));

        assertThatThrownBy(() -> Kubeconfigs.from(file))
                .isInstanceOf(StartException.class)
                .hasMessageContainingAll("exec plugin ./plugin", words)
                .hasMessageNotContaining("s3cret")
                .hasNoCause();
    }
}
