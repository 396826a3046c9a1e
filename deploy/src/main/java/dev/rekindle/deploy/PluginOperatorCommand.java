package dev.rekindle.deploy;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.cnpg.controller.HooksVerticle;
import dev.rekindle.cnpg.rpc.Certificates;
import dev.rekindle.cnpg.rpc.Endpoint;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.MeteredChannel;
import dev.rekindle.kube.Transport;
import dev.rekindle.web.ProbeVerticle;
import io.fabric8.kubernetes.client.Config;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Vertx;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "operator",
        description = "The controller that CloudNativePG's operator calls. SIDECAR_IMAGE names the image to inject.",
        showDefaultValues = true,
        sortOptions = false)
@SuppressWarnings({"FieldCanBeFinal", "FieldCanBeLocal"}) // picocli sets the fields.
final class PluginOperatorCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(PluginOperatorCommand.class);

    enum LogLevel {
        error,
        warning,
        info,
        debug,
        trace
    }

    @CommandLine.Mixin
    private ClusterOptions clusterOptions = new ClusterOptions();

    @Option(names = "--server-address", paramLabel = "[HOST]:PORT", description = "Where it listens, with mutual TLS.")
    private String serverAddress = ":9090";

    @Option(
            names = "--server-cert",
            paramLabel = "FILE",
            description = "Read again when it changes, like the next two.")
    private @Nullable Path serverCertificate;

    @Option(names = "--server-key", paramLabel = "FILE", description = "PKCS#1 or PKCS#8.")
    private @Nullable Path serverKey;

    @Option(names = "--client-cert", paramLabel = "FILE", description = "The only client that is trusted, or its CA.")
    private @Nullable Path clientCertificate;

    @Option(names = "--plugin-path", paramLabel = "FOLDER", description = "Listens on a Unix socket there instead.")
    private @Nullable Path sockets;

    @Option(
            names = "--health-probe-bind-address",
            paramLabel = "[HOST]:PORT",
            description = "/healthz, /readyz and /metrics.")
    private String probeAddress = ":8081";

    @Option(names = "--log-level", description = "One of ${COMPLETION-CANDIDATES}.")
    private @Nullable LogLevel logLevel;

    @Option(
            names = {"--leader-elect", "--metrics-bind-address", "--metrics-secure", "--enable-http2"},
            arity = "0..1",
            hidden = true)
    private List<String> withoutEffect = new ArrayList<>();

    @Override
    public Integer call() throws InterruptedException {
        if (logLevel != null) {
            ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger("dev.rekindle"))
                    .setLevel(ch.qos.logback.classic.Level.toLevel(
                            logLevel == LogLevel.warning ? "warn" : logLevel.name()));
        }
        if (!withoutEffect.isEmpty()) {
            LOG.warn(
                    "--leader-elect, --metrics-bind-address, --metrics-secure and --enable-http2 have no effect: every replica serves, and /metrics is beside the probes");
        }
        String image = requireNonNullElse(System.getenv("SIDECAR_IMAGE"), "");
        if (image.isEmpty()) {
            throw new StartException(
                    "SIDECAR_IMAGE is not set. Set it to the plugin's image, as the database Pods can pull it.");
        }
        Endpoint endpoint = endpoint();
        InetSocketAddress probes = address("--health-probe-bind-address", probeAddress);
        Config cluster = clusterOptions.config();

        Vertx vertx = Vertx.vertx();
        PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        // The host gives each call 30 s, and one call makes several requests.
        KubeApi api = new KubeApi(new MeteredChannel(new Transport(vertx, cluster, Duration.ofSeconds(5)), meters));
        String hooks = Serving.start(
                vertx,
                new HooksVerticle(api, endpoint, image),
                sockets == null ? "on " + serverAddress : "in " + sockets,
                "Check the address and the files.");
        Serving.start(
                vertx,
                new ProbeVerticle(() -> true, meters::scrape, probes.getHostString(), probes.getPort()),
                "on " + probeAddress,
                "Choose another with --health-probe-bind-address.");
        LOG.info("Serving CloudNativePG's hooks, and injecting {}", image);
        return Serving.untilSignal(() -> vertx.undeploy(hooks).await());
    }

    private Endpoint endpoint() {
        if (sockets != null) {
            return new Endpoint.UnixSocket(sockets);
        }
        if (serverCertificate == null || serverKey == null || clientCertificate == null) {
            throw new StartException("Give --server-cert, --server-key and --client-cert, or else --plugin-path.");
        }
        InetSocketAddress address = address("--server-address", serverAddress);
        return new Endpoint.MutualTls(
                address.getHostString(),
                address.getPort(),
                new Certificates(serverCertificate, serverKey, clientCertificate));
    }

    private static InetSocketAddress address(String flag, String text) {
        Matcher parts = Pattern.compile("\\[?(.*?)]?:(\\d{1,5})").matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
            throw new StartException("%s is \"%s\". Write it like :9090 or 127.0.0.1:9090.".formatted(flag, text));
        }
        return InetSocketAddress.createUnresolved(
                parts.group(1).isEmpty() ? "0.0.0.0" : parts.group(1), Integer.parseInt(parts.group(2)));
    }
}
