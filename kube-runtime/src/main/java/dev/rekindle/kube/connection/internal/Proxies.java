package dev.rekindle.kube.connection.internal;

import static io.fabric8.kubernetes.client.utils.Utils.isNotNullOrEmpty;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.utils.Utils;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.ProxyType;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the proxy to the API server as kubectl does. */
public final class Proxies {
    private static final NoProxy LOOPBACK = new NoProxy(List.of("localhost", "127.0.0.0/8", "::1"));
    private static final Map<String, ProxyType> TYPES = Map.of(
            "http", ProxyType.HTTP,
            "https", ProxyType.HTTPS,
            "socks4", ProxyType.SOCKS4,
            "socks5", ProxyType.SOCKS5,
            "socks5h", ProxyType.SOCKS5);

    private Proxies() {}

    /**
     * Leaves in the configuration only the proxy to use, if there is one. A cluster's proxy-url always applies. The
     * environment's proxy applies unless the server is on loopback or in NO_PROXY.
     */
    public static void choose(Config config, @Nullable String proxyUrl, Map<String, String> environment) {
        ServerAddress server = ServerAddress.of(config);
        String variable = server.tls() ? "HTTPS_PROXY" : "HTTP_PROXY";
        NoProxy exempt = lookUp(environment, "NO_PROXY")
                .map(list -> new NoProxy(List.of(list.split(","))))
                .orElseGet(() -> exemptIn(config));
        String chosen = Optional.ofNullable(proxyUrl)
                .filter(Utils::isNotNullOrEmpty)
                .map(url -> parse(url, "The kubeconfig's proxy-url"))
                .or(() -> lookUp(environment, variable)
                        .or(() -> configured(config, server))
                        .filter(url -> !isExempt(server, LOOPBACK) && !isExempt(server, exempt))
                        .map(url -> parse(url, variable)))
                .map(URI::toString)
                .orElse(null);
        config.setHttpProxy(chosen);
        config.setHttpsProxy(chosen);
        config.setNoProxy(new String[0]);
    }

    /** The configuration's proxy, unless the configuration exempts its server. */
    static Optional<ProxyOptions> of(Config config) {
        ServerAddress server = ServerAddress.of(config);
        return configured(config, server)
                .filter(url -> !isExempt(server, exemptIn(config)))
                .map(url -> options(parse(url, "The proxy's address"), config));
    }

    private static ProxyOptions options(URI url, Config config) {
        ProxyType type = TYPES.getOrDefault(url.getScheme().toLowerCase(Locale.ROOT), ProxyType.HTTP);
        ProxyOptions proxy = new ProxyOptions()
                .setType(type)
                .setHost(url.getHost())
                .setPort(url.getPort() < 0 ? defaultPort(type) : url.getPort());
        if (url.getUserInfo() != null) {
            String[] login = url.getUserInfo().split(":", 2);
            proxy.setUsername(login[0]).setPassword(login.length > 1 ? login[1] : "");
        } else if (isNotNullOrEmpty(config.getProxyUsername())) {
            proxy.setUsername(config.getProxyUsername()).setPassword(requireNonNullElse(config.getProxyPassword(), ""));
        }
        return proxy;
    }

    private static int defaultPort(ProxyType type) {
        return switch (type) {
            case HTTP -> 80;
            case HTTPS -> 443;
            case SOCKS4, SOCKS5 -> 1080;
        };
    }

    private static URI parse(String url, String setting) {
        try {
            URI parsed = new URI(url.contains("://") ? url : "http://" + url).parseServerAuthority();
            String scheme = requireNonNullElse(parsed.getScheme(), "").toLowerCase(Locale.ROOT);
            if (parsed.getHost() == null || !TYPES.containsKey(scheme)) {
                throw malformed(setting);
            }
            return parsed;
        } catch (URISyntaxException noUrl) {
            throw malformed(setting);
        }
    }

    /** The value is not quoted, because it can hold a password. */
    private static KubeconfigException malformed(String setting) {
        return new KubeconfigException(
                setting
                        + " is not the URL of a proxy. Write http://, https:// or socks5:// and then HOST:PORT, and percent-encode any user and password.");
    }

    private static Optional<String> configured(Config config, ServerAddress server) {
        return Optional.ofNullable(server.tls() ? config.getHttpsProxy() : config.getHttpProxy())
                .filter(Utils::isNotNullOrEmpty);
    }

    private static NoProxy exemptIn(Config config) {
        return new NoProxy(List.of(requireNonNullElse(config.getNoProxy(), new String[0])));
    }

    private static boolean isExempt(ServerAddress server, NoProxy exempt) {
        return exempt.covers(server.host(), server.port());
    }

    private static Optional<String> lookUp(Map<String, String> environment, String variable) {
        return Stream.of(variable, variable.toLowerCase(Locale.ROOT))
                .map(name -> environment.getOrDefault(name, ""))
                .filter(value -> !value.isEmpty())
                .findFirst();
    }
}
