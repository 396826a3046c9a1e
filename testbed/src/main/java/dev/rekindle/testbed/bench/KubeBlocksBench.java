package dev.rekindle.testbed.bench;

import static java.util.Objects.requireNonNull;

import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.cluster.Programs;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Runs the flood of {@link RestoreBench} against KubeBlocks' data-protection controller, with its own kind of
 * Restore.
 */
record KubeBlocksBench(Path folder, int count, int rounds) {
    void run() {
        System.out.printf(
                "%d Restores by KubeBlocks as its chart sets it up, once: %.1f s%n",
                count, floods(1, Map.of()).median());
        System.out.println("The same without its client's rate limit: "
                + floods(rounds, Map.of("CLIENT_QPS", "10000", "CLIENT_BURST", "10000"))
                        .in("s"));
    }

    private Runs floods(int times, Map<String, String> settings) {
        List<String> definitions = Stream.of(
                        requireNonNull(folder.resolve("crds").toFile().listFiles(File::isFile), "no folder crds"))
                .map(file -> Scratch.read(file.toPath()))
                .toList();
        // KubeBlocks does not restore a Backup that has no repository.
        try (Stage stage = new Stage(Kind.KUBEBLOCKS_RESTORE, definitions, Optional.of("bucket"))) {
            ProcessBuilder builder = new ProcessBuilder(
                            folder.resolve("dataprotection").toString(),
                            "--metrics-bind-address=0",
                            "--health-probe-bind-address=0",
                            "--zap-devel=false")
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD);
            builder.environment().putAll(settings);
            builder.environment().put("KUBECONFIG", stage.kubeconfig().toString());
            Process controller = Programs.start(builder);
            try {
                return Runs.of(times, () -> {
                    String namespace = stage.namespace();
                    // A first Restore keeps the controller's start, and its preparation of the namespace, out of the
                    // timing.
                    stage.single(namespace);
                    return stage.flood(namespace, count, () -> {});
                });
            } finally {
                controller.destroyForcibly().onExit().join();
            }
        }
    }
}
