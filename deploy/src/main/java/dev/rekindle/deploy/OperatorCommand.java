package dev.rekindle.deploy;

import dev.rekindle.dispatch.render.JobImages;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.client.Config;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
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

    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description = "Otherwise KUBECONFIG, ~/.kube/config or the Pod's account.")
    private @Nullable Path kubeconfig;

    @Option(names = "--standalone", description = "Also takes Backups. Only where KubeBlocks is not installed.")
    private boolean standalone;

    @Option(
            names = "--namespaces",
            split = ",",
            paramLabel = "NAME",
            description = "Serves only these. Otherwise all.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    private Set<String> namespaces = new HashSet<>();

    @Option(
            names = "--http-address",
            paramLabel = "ADDRESS",
            description = "Where the dashboard listens. It has no login.")
    private String httpAddress = "127.0.0.1";

    @Option(names = "--http-port", paramLabel = "PORT", description = "The dashboard and the JSON API.")
    private int httpPort = 8080;

    @Option(names = "--probe-address", paramLabel = "ADDRESS", description = "Where the probes listen.")
    private String probeAddress = "0.0.0.0";

    @Option(names = "--probe-port", paramLabel = "PORT", description = "/healthz and /readyz.")
    private int probePort = 8081;

    @Option(names = "--datasafed-image", paramLabel = "IMAGE", description = "Gives Jobs datasafed. Empty for none.")
    private String datasafedImage = "docker.io/apecloud/datasafed:0.2.3";

    @Option(names = "--exec-image", paramLabel = "IMAGE", description = "Holds the kubectl that runs exec steps.")
    private String execImage = "registry.k8s.io/kubectl:v1.34.3";

    @Override
    public Integer call() throws InterruptedException {
        for (String namespace : namespaces) {
            if (!Names.isValid(namespace)) {
                throw new StartException(
                        "--namespaces has \"%s\", which is no namespace's name. Separate the names with commas alone."
                                .formatted(namespace));
            }
        }
        Config cluster = kubeconfig == null ? Config.autoConfigure(null) : Kubeconfigs.from(kubeconfig);
        Operator operator = Operator.start(
                cluster,
                new Settings(
                        standalone,
                        namespaces,
                        new JobImages(datasafedImage, execImage),
                        httpAddress,
                        httpPort,
                        probeAddress,
                        probePort));
        Runtime.getRuntime().addShutdownHook(new Thread(operator::close));
        LOG.info(
                "Running against {}. The dashboard is at http://{}:{}/",
                cluster.getMasterUrl(),
                httpAddress,
                operator.httpPort());
        new CountDownLatch(1).await();
        return CommandLine.ExitCode.OK;
    }
}
