package dev.rekindle.kube.connection.internal;

import static io.fabric8.kubernetes.client.utils.Utils.isNotNullOrEmpty;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.TlsVersion;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import io.fabric8.kubernetes.client.utils.Utils;
import io.netty.util.NetUtil;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.http.WebSocketClient;
import io.vertx.core.http.WebSocketClientOptions;
import io.vertx.core.net.ClientSSLOptions;
import io.vertx.core.net.HostAndPort;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.net.TrustOptions;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Opens requests to the API server that a fabric8 configuration describes. It uses Vert.x's client directly, because
 * fabric8's wrapper of that client has no tls-server-name or HTTPS proxy, and renews tokens on the event loop.
 */
public final class ApiEndpoint implements AutoCloseable {
    private static final int IDLE_SECONDS = 20;
    private static final int MAX_FRAME_BYTES = 4 << 20;

    /** Each watch holds a connection, so the pool must never make a call wait. */
    private static final int MOST_CONNECTIONS = 8192;

    private final ServerAddress server;
    private final Optional<String> tlsServerName;
    private final MultiMap headers;
    private final ClientSSLOptions tls;
    private final HttpClient client;
    private final Supplier<WebSocketClient> newSocketClient;

    /** Reads certificates from disk, so call it off the event loop. */
    public ApiEndpoint(Vertx vertx, Config config) {
        this.server = ServerAddress.of(config);
        this.tlsServerName = Optional.ofNullable(config.getTlsServerName()).filter(Utils::isNotNullOrEmpty);
        this.headers = headersOf(config);
        HttpClientOptions options = optionsOf(config)
                // Java sends no name without a dot, such as "kubernetes", unless it is told to.
                .setForceSni(tlsServerName
                        .filter(name -> NetUtil.createByteArrayFromIpAddressString(name) == null)
                        .isPresent());
        this.tls = options.getSslOptions().copy().setHostnameVerificationAlgorithm("HTTPS");
        this.newSocketClient = () -> vertx.createWebSocketClient(new WebSocketClientOptions(options.toJson())
                .setTrustOptions(options.getTrustOptions())
                .setKeyCertOptions(options.getKeyCertOptions())
                .setProxyOptions(options.getProxyOptions())
                .setMaxFrameSize(MAX_FRAME_BYTES)
                .setMaxMessageSize(MAX_FRAME_BYTES));
        this.client = vertx.createHttpClient(options, new PoolOptions().setHttp1MaxSize(MOST_CONNECTIONS));
    }

    private static HttpClientOptions optionsOf(Config config) {
        TrustOptions trust = trustOf(config);
        HttpClientOptions options = new HttpClientOptions()
                .setTrustOptions(trust)
                .setEnabledSecureTransportProtocols(Stream.of(config.getTlsVersions())
                        .map(TlsVersion::javaName)
                        .collect(toSet()))
                .setConnectTimeout(config.getConnectionTimeout())
                // The API server compresses only long lists. Inflating such a list takes less time than decrypting it
                // uncompressed would.
                .setDecompressionSupported(true)
                // A network fault that silences one connection silences the idle ones too, and each of them would cost
                // a whole timeout.
                .setKeepAliveTimeout(IDLE_SECONDS);
        ClientCertificate.of(config).map(ClientCertificate::options).ifPresent(options::setKeyCertOptions);
        // As in kubectl, the cluster's certificate authority also vouches for an HTTPS proxy.
        Proxies.of(config)
                .map(proxy -> proxy.setSslOptions(
                        new ClientSSLOptions().setTrustOptions(trust).setHostnameVerificationAlgorithm("HTTPS")))
                .ifPresent(options::setProxyOptions);
        return options;
    }

    private static TrustOptions trustOf(Config config) {
        try {
            return TrustOptions.wrap(SSLUtils.trustManagers(config)[0]);
        } catch (GeneralSecurityException | IOException unusable) {
            throw new KubeconfigException(
                    "The kubeconfig's certificate-authority cannot be loaded. Check that it can be read, and is PEM.");
        }
    }

    private static MultiMap headersOf(Config config) {
        MultiMap headers = HttpHeaders.headers();
        Optional.ofNullable(config.getCustomHeaders())
                .ifPresent(custom -> custom.forEach((name, value) -> add(headers, name, value)));
        Optional.ofNullable(config.getImpersonateUsername()).ifPresent(user -> add(headers, "Impersonate-User", user));
        Stream.ofNullable(config.getImpersonateGroups())
                .flatMap(Stream::of)
                .forEach(group -> add(headers, "Impersonate-Group", group));
        Optional.ofNullable(config.getImpersonateExtras())
                .ifPresent(extras -> extras.forEach(
                        (key, values) -> values.forEach(value -> add(headers, "Impersonate-Extra-" + key, value))));
        if (isNotNullOrEmpty(config.getUsername()) && isNotNullOrEmpty(config.getPassword())) {
            headers.set(
                    HttpHeaders.AUTHORIZATION,
                    HttpClientUtils.basicCredentials(config.getUsername(), config.getPassword()));
        }
        return headers.set(HttpHeaders.USER_AGENT, "rekindle");
    }

    /** The API server reads a header as UTF-8, but Vert.x writes one byte for each character. */
    private static void add(MultiMap headers, String name, String value) {
        if (!value.isEmpty()) {
            headers.add(name, new String(value.getBytes(UTF_8), ISO_8859_1));
        }
    }

    /** Gives a request that has a connection, and has not been sent. The timeout ends when the answer begins. */
    public Future<HttpClientRequest> open(String method, String path, Credential credential, Duration timeout) {
        return client.request(addressed(new RequestOptions(), method, path, credential, timeout))
                .map(opened -> opened.authority(HostAndPort.create(server.host(), server.port())));
    }

    /** Gives a client for WebSockets, which the caller must keep and close. */
    WebSocketClient socketClient() {
        return newSocketClient.get();
    }

    /** Fills in where a request goes, and who sends it. */
    <T extends RequestOptions> T addressed(
            T request, String method, String path, Credential credential, Duration timeout) {
        request.setMethod(HttpMethod.valueOf(method))
                .setSsl(server.tls())
                .setServer(SocketAddress.inetSocketAddress(server.port(), server.host()))
                // Vert.x connects to the server above, and asks for a certificate with this name.
                .setHost(tlsServerName.orElse(server.host()))
                .setPort(server.port())
                .setURI(server.root() + path)
                .setTimeout(timeout.toMillis())
                .setHeaders(HttpHeaders.headers().addAll(headers));
        if (!credential.token().isEmpty() && !headers.contains(HttpHeaders.AUTHORIZATION)) {
            request.putHeader(HttpHeaders.AUTHORIZATION, "Bearer " + credential.token());
        }
        credential
                .certificate()
                .ifPresent(issued -> request.setSslOptions(tls.copy().setKeyCertOptions(issued.options())));
        return request;
    }

    @Override
    public void close() {
        client.close();
    }
}
