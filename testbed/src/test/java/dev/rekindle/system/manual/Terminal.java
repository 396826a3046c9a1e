package dev.rekindle.system.manual;

import static java.util.stream.Collectors.joining;

import dev.rekindle.deploy.Main;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A reader's shell, with kubectl and rekindle, in a copy of the manifests that the guides apply. */
final class Terminal implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(6);

    private final Scratch home = Scratch.create();
    private final Path kubeconfig = home.path().resolve("kubeconfig");

    /** Each key of {@code images} is an image in the manifests, and its value is the test cluster's own. */
    Terminal(Path clusterKubeconfig, String namespace, Map<String, String> images) throws IOException {
        Files.copy(clusterKubeconfig, kubeconfig);
        copy("deploy/actionsets/postgresql.yaml", Map.of());
        copy("docs/examples", images);
        run(List.of("kubectl config set-context --current --namespace=" + namespace));
    }

    private void copy(String source, Map<String, String> images) throws IOException {
        try (Stream<Path> files = Files.walk(Checkout.root().resolve(source))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String text = Scratch.read(file);
                for (Map.Entry<String, String> image : images.entrySet()) {
                    text = text.replace(image.getKey(), image.getValue());
                }
                Path copy = home.path().resolve(Checkout.root().relativize(file));
                Files.createDirectories(copy.getParent());
                Files.writeString(copy, text);
            }
        }
    }

    /** Runs the commands in one shell, and gives what each printed. Every command must succeed. */
    List<String> run(List<String> commands) {
        String steps = IntStream.range(0, commands.size())
                .mapToObj(step -> "echo %1$d; { %2$s\n} >%1$d.out 2>&1 || { cat %1$d.out; exit 1; }\n"
                        .formatted(step, commands.get(step)))
                .collect(joining());
        Path script = home.write("commands.sh", preamble() + steps);
        try {
            Programs.run(
                    Map.of("KUBECONFIG", kubeconfig.toString(), "CLASSPATH", System.getProperty("java.class.path")),
                    List.of("bash", script.toString()),
                    PATIENCE);
        } catch (TestbedException failure) {
            throw new AssertionError(
                    "The command with the last number below failed, or did not end.\n" + steps + failure.getMessage(),
                    failure);
        }
        return IntStream.range(0, commands.size())
                .mapToObj(step -> Scratch.read(home.path().resolve(step + ".out")))
                .toList();
    }

    private String preamble() {
        return """
                set -o pipefail
                cd '%s' || exit
                kubectl() { '%s' --cache-dir=cache "$@"; }
                rekindle() { '%s/bin/java' -XX:+UseSerialGC -XX:TieredStopAtLevel=1 %s "$@"; }
                """.formatted(
                        home.path(), Programs.tool("kubectl"), System.getProperty("java.home"), Main.class.getName());
    }

    @Override
    public void close() {
        home.close();
    }
}
