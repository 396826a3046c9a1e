package dev.rekindle.system.rig;

import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.NativeCluster;
import dev.rekindle.testbed.cluster.Programs;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A throw-away cluster for another product's real binaries. docs/testing.md describes the folder that holds them. */
public final class Host implements AutoCloseable {
    public static final Path FOLDER = Path.of(System.getProperty("rekindle.hosts", ""));

    public final NativeCluster cluster;
    public final KubernetesClient client;

    public Host(String... admissionPlugins) {
        cluster = NativeCluster.start(TestCluster.Form.NODE, admissionPlugins);
        client = Space.connect(Kubeconfigs.from(cluster.kubeconfig()));
    }

    /** The versions of one product that the folder holds. -Drekindle.host narrows them by name. */
    public static Stream<Path> versions(String product) {
        return Stream.of(FOLDER.toFile().listFiles())
                .map(File::toPath)
                .sorted()
                .filter(version -> version.getFileName().toString().startsWith(product + "-")
                        && version.toString().contains(System.getProperty("rekindle.host", "")));
    }

    public static String datasafed(NativeCluster cluster, String name) {
        return cluster.loadDatasafed(name, FOLDER);
    }

    /** The one image of the manifest whose name has these words. */
    public static String imageIn(String manifest, String words) {
        return Pattern.compile("(?m)(?:image|value): \"?(\\S*" + words + "[^\\s\"]*)")
                .matcher(manifest)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    public String kubectl(String... arguments) {
        return Programs.run(
                Map.of(),
                Stream.concat(
                                Stream.of(Programs.tool("kubectl").toString(), "--kubeconfig=" + cluster.kubeconfig()),
                                Stream.of(arguments))
                        .toList());
    }

    public void apply(String manifest, String... options) {
        try (Scratch scratch = Scratch.create()) {
            String file = scratch.write("manifest.yaml", manifest).toString();
            kubectl(Stream.concat(Stream.of("apply", "--server-side", "-f", file), Stream.of(options))
                    .toArray(String[]::new));
        }
    }

    public void awaitRollout(String namespace, String deployment) {
        kubectl("rollout", "status", "--timeout=4m", "-n", namespace, "deployment/" + deployment);
    }

    /** On a failure it adds the Pods, the warnings and the last lines of every log, since the cluster is about to go. */
    public void run(Runnable scenario) {
        try {
            scenario.run();
        } catch (RuntimeException | AssertionError failure) {
            StringBuilder seen = new StringBuilder(kubectl("get", "pods", "-A"))
                    .append(kubectl("get", "events", "-A", "--field-selector=type=Warning"));
            client.pods()
                    .inAnyNamespace()
                    .list()
                    .getItems()
                    .forEach(pod -> seen.append(Programs.run(
                            Map.of(),
                            List.of(
                                    "sh",
                                    "-c",
                                    "\"$@\" || true",
                                    "sh",
                                    Programs.tool("kubectl").toString(),
                                    "--kubeconfig=" + cluster.kubeconfig(),
                                    "logs",
                                    "--all-containers",
                                    "--prefix",
                                    "--ignore-errors",
                                    "--tail=25",
                                    "-n",
                                    pod.getMetadata().getNamespace(),
                                    Meta.name(pod)))));
            throw new AssertionError(failure.getMessage() + "\n" + seen, failure);
        }
    }

    @Override
    public void close() {
        client.close();
        cluster.close();
    }

    public static void useTheRealDatasafed(Rig rig) {
        rig.images = new JobImages(datasafed((NativeCluster) rig.shared.cluster, "localhost/datasafed:real"), "");
        rig.start();
    }
}
