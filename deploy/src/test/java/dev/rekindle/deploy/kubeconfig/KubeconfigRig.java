package dev.rekindle.deploy.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.Main;
import dev.rekindle.kube.Transport;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A folder for a kubeconfig, and a stand-in for the API server on loopback that records who called it. */
abstract class KubeconfigRig {
    static final String RSA = "genrsa -traditional 2048";
    static final String EC = "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256";

    /** One request. The certificate is the subject of the client's, or is empty. */
    record Call(String path, MultiMap headers, String certificate, String serverName, HttpConnection connection) {
        String authorization() {
            return headers.get("Authorization");
        }
    }

    /** What a command printed, on stdout and stderr together. */
    record Result(int exit, String output) {}

    final Vertx servers = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    final Vertx clients = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    final List<Call> calls = new CopyOnWriteArrayList<>();
    volatile Predicate<Call> accepted = call -> true;
    int port;

    @TempDir
    Path folder;

    @AfterEach
    void disconnect() {
        clients.close().await();
        servers.close().await();
    }

    void serve() throws Exception {
        serve("IP:127.0.0.1");
    }

    /** Starts the server with a certificate for these names. It knows the named certificates of clients. */
    void serve(String names, String... knownClients) throws Exception {
        certificate("server", EC, names);
        PemTrustOptions trust = new PemTrustOptions().addCertPath(path("server.crt"));
        List.of(knownClients).forEach(name -> trust.addCertPath(path(name + ".crt")));
        port = servers.createHttpServer(
                        tls().setSni(true).setClientAuth(ClientAuth.REQUEST).setTrustOptions(trust))
                .requestHandler(this::answer)
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
    }

    HttpServerOptions tls() {
        return new HttpServerOptions()
                .setSsl(true)
                .setKeyCertOptions(
                        new PemKeyCertOptions().setCertPath(path("server.crt")).setKeyPath(path("server.key")));
    }

    private void answer(HttpServerRequest request) {
        HttpConnection connection = request.connection();
        Call call = new Call(
                request.path(), request.headers(), subjectOf(connection), connection.indicatedServerName(), connection);
        calls.add(call);
        request.response()
                .setStatusCode(accepted.test(call) ? 200 : 401)
                .end("{\"metadata\": {\"resourceVersion\": \"1\"}, \"items\": []}\n");
    }

    private static String subjectOf(HttpConnection connection) {
        try {
            return ((X509Certificate) connection.sslSession().getPeerCertificates()[0])
                    .getSubjectX500Principal()
                    .getName();
        } catch (SSLPeerUnverifiedException none) {
            return "";
        }
    }

    /** Writes NAME.key with the openssl command, and a self-signed NAME.crt for it. */
    void certificate(String name, String keyCommand, String names) throws Exception {
        shell(
                "openssl %2$s >%1$s.key && openssl req -x509 -key %1$s.key -subj /CN=%1$s -addext subjectAltName=%3$s >%1$s.crt"
                        .formatted(name, keyCommand, names));
    }

    void shell(String script) throws Exception {
        Result result = run(new ProcessBuilder("sh", "-c", script).directory(folder.toFile()));
        assertThat(result.exit()).as(result.output()).isZero();
    }

    /** Writes a kubeconfig whose cluster and user have these further fields, in YAML's flow style. */
    Path kubeconfig(String cluster, String user) throws IOException {
        return kubeconfig("127.0.0.1:" + port, cluster, user);
    }

    Path kubeconfig(String server, String cluster, String user) throws IOException {
        return write("config", """
                current-context: here
                contexts: [{name: here, context: {cluster: c, user: u}}]
                clusters: [{name: c, cluster: {server: 'https://%s', certificate-authority: server.crt, %s}}]
                users: [{name: u, user: {%s}}]
                """.formatted(server, cluster, user));
    }

    Path write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    /** Writes the script ./plugin, in which "answer STATUS" prints an ExecCredential and $run counts the runs. */
    void plugin(String script) throws IOException {
        Files.setPosixFilePermissions(write("plugin", """
                #!/bin/sh
                cd "$(dirname "$0")"
                echo >>runs
                run=$(($(wc -l <runs)))
                answer() {
                  printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {%s}}' "$1"
                }
                """ + script), PosixFilePermissions.fromString("rwx------"));
    }

    static String exec(String fields) {
        return "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, %s}".formatted(fields);
    }

    String path(String name) {
        return folder.resolve(name).toString();
    }

    Transport connect(Path kubeconfig) {
        return new Transport(clients, Kubeconfigs.from(kubeconfig), Duration.ofSeconds(20));
    }

    /** Makes one call, and gives it as the server saw it. */
    Call call(Transport transport) {
        transport.send("GET", "api", null).await().indefinitely();
        return calls.get(calls.size() - 1);
    }

    /** Runs {@code rekindle status} as a process with these variables, for which api.test.svc is on loopback. */
    Result status(Map<String, String> environment, String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Dvertx.disableDnsResolver=true",
                "-Djdk.net.hosts.file=" + write("hosts", "127.0.0.1 api.test.svc localhost\n"),
                "--class-path=" + System.getProperty("java.class.path"),
                Main.class.getName(),
                "status"));
        command.addAll(List.of(options));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().keySet().retainAll(List.of("PATH"));
        builder.environment().put("HOME", folder.toString());
        builder.environment().putAll(environment);
        return run(builder);
    }

    private static Result run(ProcessBuilder builder) throws Exception {
        Process process = builder.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Result(process.waitFor(), output);
    }
}
