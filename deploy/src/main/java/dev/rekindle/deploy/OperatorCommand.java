package dev.rekindle.deploy;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.client.Config;
import java.time.Clock;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "operator",
        description = "Runs the controllers and the dashboard until it is stopped.",
        showDefaultValues = true,
        sortOptions = false)
@SuppressWarnings({"FieldCanBeFinal", "FieldCanBeLocal"}) // picocli sets the fields.
final class OperatorCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(OperatorCommand.class);

    enum LogFormat {
        text,
        json
    }

    @CommandLine.Mixin
    private ClusterOptions clusterOptions = new ClusterOptions();

    @Option(names = "--standalone", description = "Also takes Backups. Use it only where KubeBlocks is not installed.")
    private boolean standalone;

    @Option(
            names = "--namespaces",
            split = ",",
            paramLabel = "NAME",
            description = "Serves only these namespaces. By default all.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    private Set<String> namespaces = new HashSet<>();

    @Option(
            names = "--leader-elect",
            description =
                    "Lets several replicas run. Only the holder of a Lease in the operator's namespace writes. All replicas serve the dashboard.")
    private boolean leaderElect;

    @Option(
            names = "--lease-name",
            paramLabel = "NAME",
            description =
                    "The Lease for --leader-elect. Operators that serve different namespaces need different Leases.")
    private String leaseName = "rekindle";

    @Option(
            names = "--http-address",
            paramLabel = "ADDRESS",
            description = "Where the dashboard listens. On any address but loopback, it asks for a Kubernetes token.")
    private String httpAddress = "127.0.0.1";

    @Option(names = "--http-auth", description = "Asks for a token on loopback too, as behind a proxy in the same Pod.")
    private boolean httpAuth;

    @Option(
            names = "--policy-metrics",
            description =
                    "Adds metrics for each policy, each drill and each blocked request. Their labels hold names, and the probe port asks for no token.")
    private boolean policyMetrics;

    @Option(
            names = "--max-drills",
            paramLabel = "COUNT",
            description = "How many runs of RestoreDrills may be under way at once.")
    private int maxDrills = Tuning.DEFAULT.maxDrills();

    @Option(
            names = "--max-backups",
            paramLabel = "COUNT",
            description = "How many Backups --standalone takes at once. Without it, there is no limit.")
    private @Nullable Integer maxBackups;

    @Option(names = "--http-port", paramLabel = "PORT", description = "The port of the dashboard and the JSON API.")
    private int httpPort = 8080;

    @Option(names = "--probe-address", paramLabel = "ADDRESS", description = "Where the probes listen.")
    private String probeAddress = "0.0.0.0";

    @Option(names = "--probe-port", paramLabel = "PORT", description = "The port of /healthz, /readyz and /metrics.")
    private int probePort = 8081;

    @CommandLine.Mixin
    private ImageOptions imageOptions = new ImageOptions();

    @CommandLine.Mixin
    private AccountOptions accountOptions = new AccountOptions();

    @Option(names = "--log-format", paramLabel = "text|json", description = "The format of log lines.")
    private LogFormat logFormat = LogFormat.text;

    @Override
    public Integer call() throws InterruptedException {
        requireValidNamespaces();
        requireAtLeastOne("--max-drills", maxDrills);
        requireAtLeastOne("--max-backups", requireNonNullElse(maxBackups, 1));
        if (logFormat == LogFormat.json) {
            JsonLogs.enable();
        }
        JobImages jobs = imageOptions.images();
        Config cluster = clusterOptions.config();
        Operator operator = Operator.start(
                cluster,
                settings(cluster, jobs),
                new Tuning(policyMetrics, maxDrills, requireNonNullElse(maxBackups, 0)));

        LOG.info(
                "Running against {}. The dashboard is at http://{}:{}/",
                cluster.getMasterUrl(),
                httpAddress,
                operator.httpPort());
        return ServerLifecycle.runUntilSignal(operator::close);
    }

    private static void requireAtLeastOne(String flag, int value) {
        if (value < 1) {
            throw new StartException("%s is %d, so nothing would ever run. Give 1 or more.".formatted(flag, value));
        }
    }

    private void requireValidNamespaces() {
        for (String namespace : namespaces) {
            if (!Names.isValid(namespace)) {
                throw new StartException(
                        "--namespaces has \"%s\", which is no namespace's name. Separate the names with commas alone."
                                .formatted(namespace));
            }
        }
    }

    private Settings settings(Config cluster, JobImages jobs) {
        return new Settings(
                standalone,
                namespaces,
                jobs,
                httpAddress,
                httpPort,
                httpAuth,
                probeAddress,
                probePort,
                accountOptions.key(),
                requireNonNullElse(cluster.getNamespace(), "default"),
                leaderElect ? Optional.of(leaseName) : Optional.empty(),
                Clock.systemUTC());
    }
}
