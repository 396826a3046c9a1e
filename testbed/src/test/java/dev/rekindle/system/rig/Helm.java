package dev.rekindle.system.rig;

import dev.rekindle.api.Json;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Programs;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The chart as the build packages it. */
public record Helm(TestCluster cluster, String namespace) {
    private static final Path CHART = Checkout.root().resolve("deploy/target/rekindle/rekindle/chart");

    /** The values are YAML. */
    public String run(String command, String values, String... options) {
        try (Scratch scratch = Scratch.create()) {
            return helm(Stream.concat(
                    Stream.of(
                            command, "rekindle", CHART.toString(), "--values=" + scratch.write("values.yaml", values)),
                    Stream.of(options)));
        }
    }

    public void install(String values) {
        run("upgrade", values, "--install", "--wait", "--timeout=4m");
    }

    public void uninstall() {
        helm(Stream.of("uninstall", "rekindle", "--wait"));
    }

    public List<GenericKubernetesResource> render(String values, String... options) {
        return Stream.of(run("template", values, options).split("(?m)^---$"))
                .filter(document -> document.contains("\nkind:"))
                .map(document -> Json.readYaml(document, GenericKubernetesResource.class))
                .toList();
    }

    private String helm(Stream<String> arguments) {
        return Programs.run(
                Map.of(),
                Stream.concat(
                                Stream.of(
                                        Programs.tool("helm").toString(),
                                        "--kubeconfig=" + cluster.kubeconfig(),
                                        "--namespace=" + namespace),
                                arguments)
                        .toList());
    }
}
