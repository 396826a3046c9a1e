package dev.rekindle.kube.connection.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.Config;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxiesTest {
    private static Optional<String> proxy(String server, String proxyUrl, Map<String, String> environment) {
        Config config = Config.empty();
        config.setMasterUrl(server);
        Proxies.choose(config, proxyUrl, environment);
        return Proxies.of(config).map(proxy -> proxy.getType() + " " + proxy.getHost() + ":" + proxy.getPort());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            kubernetes.default.svc | *.svc                     | false
            kubernetes.default.svc | .svc                      | false
            kubernetes.default.svc | a_b, ,10.0.0.0/99, SVC    | false
            api.example.com        | *                         | false
            example.com            | example.com               | false
            example.com            | .example.com              | true
            badexample.com         | example.com               | true
            example.com            | example.com:443           | false
            example.com:6443       | example.com:443           | true
            example.com            | 10.0.0.0/8,10.0.0.1       | true
            10.96.0.1              | 10.96.0.0/12              | false
            10.112.0.1             | 10.96.0.0/12              | true
            10.96.0.1              | 10.96.0.1/33              | true
            10.96.0.1:6443         | 10.96.0.1:6443            | false
            [fd00::1]              | fd00::/8                  | false
            [fd00::1]              | fd00:0::1                 | false
            [fd00::1]:6443         | [fd00::1]:6443            | false
            [fd00::1]              | 10.0.0.0/8                | true
            localhost:6443         | other                     | false
            127.0.0.2:6443         | other                     | false
            [::1]:6443             | other                     | false
            """)
    void noProxyMeansWhatItMeansToKubectl(String server, String noProxy, boolean proxied) {
        assertThat(proxy("https://" + server, null, Map.of("HTTPS_PROXY", "proxy:3128", "no_proxy", noProxy))
                        .isPresent())
                .isEqualTo(proxied);
    }

    @Test
    void proxyUrlWinsOverTheEnvironmentAndItsExemptions() {
        assertThat(proxy("https://localhost", "socks5://ours", Map.of("HTTPS_PROXY", "theirs:1", "NO_PROXY", "*")))
                .contains("SOCKS5 ours:1080");
    }

    @Test
    void theServersSchemeChoosesTheVariableAndUpperCaseWins() {
        Map<String, String> environment =
                Map.of("HTTPS_PROXY", "https://upper", "https_proxy", "lower:1", "http_proxy", "plain");
        assertThat(proxy("https://api", null, environment)).contains("HTTPS upper:443");
        assertThat(proxy("http://api", null, environment)).contains("HTTP plain:80");
    }
}
