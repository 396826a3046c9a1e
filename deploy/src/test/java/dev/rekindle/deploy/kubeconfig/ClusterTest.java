package dev.rekindle.deploy.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.StartException;
import dev.rekindle.kube.Transport;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The fields of a kubeconfig's cluster, and the environment's proxy. */
class ClusterTest extends KubeconfigRig {
    /** The target and the login of each tunnel that a proxy was asked for. */
    private final List<String> tunnels = new CopyOnWriteArrayList<>();

    private final NetClient upstream = servers.createNetClient();

    @Test
    void tlsServerNameIsAskedForAndCheckedInPlaceOfTheHost() throws Exception {
        serve("DNS:localhost");

        Call call = call(connect(kubeconfig("tls-server-name: localhost", "")));

        assertThat(call.serverName()).isEqualTo("localhost");
        assertThat(call.headers().get("Host")).isEqualTo("127.0.0.1:" + port);
    }

    @ParameterizedTest
    @CsvSource({"IP:127.0.0.1, tls-server-name: localhost", "DNS:localhost, ''"})
    void aCertificateForAnotherNameIsRejected(String names, String cluster) throws Exception {
        serve(names);
        Transport transport = connect(kubeconfig(cluster, "token: t"));

        assertThatThrownBy(() -> call(transport)).hasCauseInstanceOf(SSLHandshakeException.class);
        assertThat(calls).isEmpty();
    }

    @Test
    void aCertificateFromAnotherAuthorityIsRejectedUnlessTheCheckIsOff() throws Exception {
        serve("DNS:localhost");
        certificate("server", EC, "DNS:localhost");
        Transport checking = connect(kubeconfig("tls-server-name: localhost", ""));

        assertThatThrownBy(() -> call(checking)).hasCauseInstanceOf(SSLHandshakeException.class);
        assertThat(call(connect(kubeconfig("insecure-skip-tls-verify: true", "")))
                        .path())
                .isEqualTo("/api");
    }

    @Test
    void aMissingCertificateAuthorityIsRefusedByName() throws Exception {
        Result result = status(Map.of(), "--kubeconfig=" + kubeconfig("", ""));

        assertThat(result.exit()).isEqualTo(1);
        assertThat(result.output()).startsWith("rekindle: The kubeconfig's certificate-authority cannot be loaded.");
    }

    @Test
    void theServersPathComesBeforeEveryCall() throws Exception {
        serve();

        assertThat(call(connect(kubeconfig("127.0.0.1:" + port + "/k8s/clusters/c1", "", "")))
                        .path())
                .isEqualTo("/k8s/clusters/c1/api");
    }

    @ParameterizedTest
    @ValueSource(strings = {"http", "https"})
    void proxyUrlIsUsedWithItsLogin(String scheme) throws Exception {
        serve();
        int proxy = httpProxy(scheme.equals("https") ? tls() : new HttpServerOptions());

        Call call =
                call(connect(kubeconfig("proxy-url: '%s://ann:p%%40ss:1@127.0.0.1:%d'".formatted(scheme, proxy), "")));

        assertThat(tunnels)
                .containsExactly("127.0.0.1:%d Basic %s"
                        .formatted(port, Base64.getEncoder().encodeToString("ann:p@ss:1".getBytes(UTF_8))));
        assertThat(call.headers().get("Proxy-Authorization")).isNull();
    }

    @Test
    void aProxyLeadsToTheServerAndNotToItsTlsName() throws Exception {
        serve("DNS:localhost");
        int proxy = httpProxy(new HttpServerOptions());

        call(connect(kubeconfig("tls-server-name: localhost, proxy-url: 'http://127.0.0.1:%d'".formatted(proxy), "")));

        assertThat(tunnels).containsExactly("127.0.0.1:" + port + " null");
    }

    @Test
    void aSocksProxyIsUsed() throws Exception {
        serve();

        call(connect(kubeconfig("proxy-url: 'socks5://127.0.0.1:%d'".formatted(socksProxy()), "")));

        assertThat(tunnels).containsExactly("port " + port);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ftp://ann:s3cret@127.0.0.1:1", "http://ann:s3cret /@127.0.0.1:1"})
    void aProxyUrlThatCannotWorkIsRefusedAndNotQuoted(String url) throws Exception {
        Path file = kubeconfig("proxy-url: '%s'".formatted(url), "");

        assertThatThrownBy(() -> Kubeconfigs.from(file))
                .isInstanceOf(StartException.class)
                .hasMessageContaining("proxy-url is not the URL of a proxy")
                .hasMessageNotContaining("s3cret");
    }

    @ParameterizedTest
    @CsvSource({"'10.0.0.0/8, *.svc', false", "*.example.com, true"})
    void theEnvironmentsProxyIsUsedUnlessNoProxyNamesTheServer(String noProxy, boolean proxied) throws Exception {
        serve("DNS:api.test.svc");

        Result result = status(Map.of(
                "KUBECONFIG",
                kubeconfig("api.test.svc:" + port, "", "").toString(),
                "HTTPS_PROXY",
                "http://127.0.0.1:" + httpProxy(new HttpServerOptions()),
                "NO_PROXY",
                noProxy));

        assertThat(result.exit()).as(result.output()).isZero();
        assertThat(tunnels.contains("api.test.svc:" + port + " null")).isEqualTo(proxied);
    }

    @Test
    void theEnvironmentsProxyAlsoAppliesToANamedKubeconfig() throws Exception {
        serve("DNS:api.test.svc");

        Result result = status(
                Map.of("https_proxy", "127.0.0.1:" + httpProxy(new HttpServerOptions())),
                "--kubeconfig=" + kubeconfig("api.test.svc:" + port, "", ""));

        assertThat(result.exit()).as(result.output()).isZero();
        assertThat(tunnels).isNotEmpty();
    }

    /** Starts a proxy whose every tunnel leads to the test's server. */
    private int httpProxy(HttpServerOptions options) {
        return servers.createHttpServer(options)
                .requestHandler(request -> {
                    tunnels.add(request.uri() + " " + request.getHeader("Proxy-Authorization"));
                    request.toNetSocket().onSuccess(this::joinToServer);
                })
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
    }

    /** Starts a SOCKS5 proxy that needs no login, and whose every tunnel leads to the test's server. */
    private int socksProxy() {
        return servers.createNetServer()
                .connectHandler(client -> client.handler(greeting -> {
                    client.handler(request -> {
                        tunnels.add("port " + request.getUnsignedShort(request.length() - 2));
                        joinToServer(client)
                                .onSuccess(server ->
                                        client.write(Buffer.buffer(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0})));
                    });
                    client.write(Buffer.buffer(new byte[] {5, 0}));
                }))
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
    }

    private Future<NetSocket> joinToServer(NetSocket client) {
        client.pause();
        return upstream.connect(port, "127.0.0.1").onSuccess(server -> {
            client.pipeTo(server);
            server.pipeTo(client);
        });
    }
}
