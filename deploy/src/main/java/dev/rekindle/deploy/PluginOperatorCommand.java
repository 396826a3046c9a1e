package dev.rekindle.deploy;

import static java.util.Objects.requireNonNullElse;

import ch.qos.logback.classic.Level;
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

    @Option(
            names = "--server-address",
            paramLabel = "[HOST]:PORT",
            description = "Where the gRPC server listens, with mutual TLS.")
    private String serverAddress = ":9090";

    @Option(
            names = "--server-cert",
            paramLabel = "FILE",
            description = "The server's certificate. All three TLS files are read again when they change.")
    private @Nullable Path serverCertificate;

    @Option(names = "--server-key", paramLabel = "FILE", description = "The server's key, as PKCS#1 or PKCS#8.")
    private @Nullable Path serverKey;

    @Option(
            names = "--client-cert",
            paramLabel = "FILE",
            description = "The certificate of the only trusted client, or of its CA.")
    private @Nullable Path clientCertificate;

    @Option(
            names = "--plugin-path",
            paramLabel = "FOLDER",
            description = "Listens on a Unix socket in this folder instead of on --server-address.")
    private @Nullable Path sockets;

    @Option(
            names = "--health-probe-bind-address",
            paramLabel = "[HOST]:PORT",
            description = "Where /healthz, /readyz and /metrics are served.")
    private String probeAddress = ":8081";

    @Option(names = "--log-level", description = "One of ${COMPLETION-CANDIDATES}.")
    private @Nullable LogLevel logLevel;

    @Option(
            names = {"--leader-elect", "--metrics-bind-address", "--metrics-secure", "--enable-http2"},
            arity = "0..1",
            hidden = true)
    private List<String> ignoredFlags = new ArrayList<>();

    @Override
    public Integer call() throws InterruptedException {
        applyLogLevel();
        if (!ignoredFlags.isEmpty()) {
            LOG.warn(
                    "--leader-elect, --metrics-bind-address, --metrics-secure and --enable-http2 have no effect: every replica serves, and /metrics is beside the probes");
        }
        String image = sidecarImage();
        Endpoint endpoint = endpoint();
        InetSocketAddress probes = address("--health-probe-bind-address", probeAddress);
        Config cluster = clusterOptions.config();

        Vertx vertx = Vertx.vertx();
        PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        // The timeout is short, because CloudNativePG gives each call 30 s and one call makes several requests.
        KubeApi api = new KubeApi(new MeteredChannel(new Transport(vertx, cluster, Duration.ofSeconds(5)), meters));
        String hooks = ServerLifecycle.start(
                vertx,
                new HooksVerticle(api, endpoint, image),
                sockets == null ? "on " + serverAddress : "in " + sockets,
                "Check the address and the files.");
        ServerLifecycle.start(
                vertx,
                new ProbeVerticle(() -> true, meters::scrape, probes.getHostString(), probes.getPort()),
                "on " + probeAddress,
                "Choose another with --health-probe-bind-address.");
        LOG.info("Serving CloudNativePG's hooks, and injecting {}", image);
        return ServerLifecycle.runUntilSignal(() -> vertx.undeploy(hooks).await());
    }

    private void applyLogLevel() {
        if (logLevel != null) {
            ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger("dev.rekindle"))
                    .setLevel(Level.toLevel(logLevel == LogLevel.warning ? "warn" : logLevel.name()));
        }
    }

    private static String sidecarImage() {
        String image = requireNonNullElse(System.getenv("SIDECAR_IMAGE"), "");
        if (image.isEmpty()) {
            throw new StartException(
                    "SIDECAR_IMAGE is not set. Set it to the plugin's image, under a name that the database Pods can pull.");
        }
        return image;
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
