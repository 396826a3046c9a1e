package dev.rekindle.testbed.demo;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.deploy.ImageOptions;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.Main;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.deploy.StartException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.KubeBlocksStandIn;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.CustomResourceDefinitionContext;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.testcontainers.containers.ContainerLaunchException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code rekindle demo}. */
@Command(
        name = "rekindle demo",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        sortOptions = false,
        description = "Rolls back and restores real PostgreSQL on a throw-away Kubernetes, and checks the rows.")
public final class Demo implements Callable<Integer> {
    private static final String ONLY_KUBEBLOCKS_HAS = "storageproviders.dataprotection.kubeblocks.io";

    private final long began = System.nanoTime();
    private final Deque<Runnable> cleanUps = new ConcurrentLinkedDeque<>();
    private volatile boolean stopping;

    @Option(
            names = "--check",
            description = "Cleans up and exits at the end, with a code other than 0 on any mismatch.")
    private boolean check;

    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description =
                    "Uses a new namespace in this cluster. It needs a default StorageClass, and must run neither KubeBlocks nor Rekindle.")
    private @Nullable Path kubeconfig;

    @Option(
            names = "--datasafed-image",
            paramLabel = "IMAGE",
            description = "With --kubeconfig. The throw-away cluster has a stand-in.")
    private String datasafedImage = ImageOptions.DATASAFED;

    @Option(
            names = "--postgres-image",
            paramLabel = "IMAGE",
            description = "Another Debian-based image of PostgreSQL 15.")
    private @Nullable String postgresImage;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Demo()).execute(args));
    }

    @Override
    public Integer call() throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(this::cleanUp));
        try {
            run();
            return CommandLine.ExitCode.OK;
        } catch (TestbedException | StartException | KubernetesClientException | ContainerLaunchException e) {
            if (!stopping) {
                System.err.println("rekindle demo: " + e.getMessage()
                        + (e.getCause() == null ? "" : " " + Text.describe(e.getCause())));
            }
            return CommandLine.ExitCode.SOFTWARE;
        } finally {
            cleanUp();
        }
    }

    private void run() throws InterruptedException {
        Path file = kubeconfig;
        String datasafed = datasafedImage;
        String image = requireNonNullElse(postgresImage, Image.POSTGRES.official());
        if (file == null) {
            say("Starting a throw-away Kubernetes");
            TestCluster cluster = TestCluster.start(TestCluster.Form.NODE);
            cleanUps.push(cluster::close);
            file = cluster.kubeconfig();
            datasafed = cluster.load(Image.DATASAFED_STAND_IN);
            image = postgresImage == null ? cluster.load(Image.POSTGRES) : postgresImage;
        }
        Config config = Kubeconfigs.from(file);
        KubernetesClient client = Space.connect(config);
        cleanUps.push(client::close);
        if (kubeconfig != null) {
            requireSuitable(client);
        }

        say("Installing the CRDs, and starting the operator with --standalone");
        List<CustomResourceDefinition> installed = Definitions.installMissing(
                client,
                Stream.concat(
                                Definitions.ours().stream(),
                                KubeBlocksStandIn.KINDS.stream().map(Definitions::standIn))
                        .toList());
        if (kubeconfig != null) {
            cleanUps.push(() -> removeUnused(client, installed));
        }
        Space space = Space.create(client, "rekindle-demo");
        if (kubeconfig != null) {
            cleanUps.push(() -> leave(space));
        }
        Operator operator = Operator.start(
                config,
                Settings.local(true, Set.of(space.name()), new JobImages(datasafed, Image.KUBECTL.official()), false));
        cleanUps.push(operator::close);
        if (kubeconfig != null) {
            // This clean-up is registered again so that it runs before the operator stops: the operator must remove
            // its finalizers.
            cleanUps.push(() -> leave(space));
        }

        new Scenes(new Databases(space, image), this::say).play();
        say("Every check passed");
        if (!check) {
            System.out.printf(
                    "%nDashboard: http://127.0.0.1:%d/%nExplore:   export KUBECONFIG=%s%n           kubectl get rkrestore,rkops,rkdrill,backups,pods -n %s%n%nCtrl-C removes it all.%n",
                    operator.httpPort(), file.toAbsolutePath(), space.name());
            new CountDownLatch(1).await();
        }
    }

    private static void requireSuitable(KubernetesClient client) {
        if (client.apiextensions()
                        .v1()
                        .customResourceDefinitions()
                        .withName(ONLY_KUBEBLOCKS_HAS)
                        .get()
                != null) {
            throw new TestbedException(
                    "This cluster has KubeBlocks' CRDs. The demo takes Backups itself and stands in for KubeBlocks, so the two would collide. Use another cluster, or leave --kubeconfig out.");
        }
        if (client.storage().v1().storageClasses().list().getItems().stream()
                .noneMatch(found -> Meta.annotation(found, "storageclass.kubernetes.io/is-default-class")
                        .filter("true"::equals)
                        .isPresent())) {
            throw new TestbedException(
                    "This cluster has no default StorageClass, so the demo's claims would never get volumes. Set one, or leave --kubeconfig out.");
        }
    }

    private static void leave(Space space) {
        space.client()
                .namespaces()
                .withName(space.name())
                .withTimeout(3, TimeUnit.MINUTES)
                .delete();
        Stream.of(Kind.ACTION_SET, Kind.BACKUP_REPO, Kind.COMPONENT_DEFINITION)
                .forEach(kind -> space.all(kind)
                        .withLabel("rekindle.dev/demo", space.name())
                        .withTimeout(1, TimeUnit.MINUTES)
                        .delete());
    }

    /** Deleting a CRD deletes its objects, so a CRD stays if somebody else has begun to use it. */
    private static void removeUnused(KubernetesClient client, List<CustomResourceDefinition> installed) {
        installed.stream()
                .filter(definition -> client.genericKubernetesResources(
                                CustomResourceDefinitionContext.fromCrd(definition))
                        .inAnyNamespace()
                        .list()
                        .getItems()
                        .isEmpty())
                .forEach(definition -> client.resource(definition).delete());
    }

    private synchronized void cleanUp() {
        stopping = true;
        if (!cleanUps.isEmpty()) {
            say("Cleaning up");
        }
        for (Runnable step = cleanUps.poll(); step != null; step = cleanUps.poll()) {
            try {
                step.run();
            } catch (RuntimeException e) {
                System.err.println("rekindle demo: a step of the clean-up failed: " + Text.describe(e));
            }
        }
    }

    private void say(String line) {
        long seconds = Duration.ofNanos(System.nanoTime() - began).toSeconds();
        System.out.println(line.startsWith(" ") ? "      " + line : "%4ds  %s".formatted(seconds, line));
    }
}
