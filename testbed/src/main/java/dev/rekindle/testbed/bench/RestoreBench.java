package dev.rekindle.testbed.bench;

import static java.util.Objects.requireNonNull;

import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.OperatorProcess;
import dev.rekindle.testbed.Scratch;
import io.fabric8.kubernetes.api.model.ListMeta;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code rekindle bench restores}. */
@Command(
        name = "restores",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        description = "Measures the packaged operator against a real API server, and plays the Jobs.")
@SuppressWarnings("FieldCanBeFinal") // picocli sets the fields.
final class RestoreBench implements Runnable {
    private static final int SINGLES = 200;

    enum Part {
        flood,
        tenfold,
        memory
    }

    @Option(names = "--count", description = "Restores in one flood.")
    private int count = 1000;

    @Option(names = "--rounds", description = "How many runs each median is of.")
    private int rounds = 3;

    @Option(
            names = "--only",
            split = ",",
            paramLabel = "flood|tenfold|memory",
            description = "Each has an API server of its own.")
    private List<Part> parts = List.of(Part.values());

    @Option(
            names = "--kubeblocks",
            paramLabel = "FOLDER",
            description = "Also floods its binary dataprotection, with the CRDs in its folder crds.")
    private @Nullable Path kubeBlocks;

    @Override
    public void run() {
        try (Scratch scratch = Scratch.create()) {
            for (Part part : parts) {
                try (Stage stage = new Stage(Kind.RESTORE, Definitions.ours())) {
                    Supplier<OperatorProcess> operator =
                            launcher(stage, scratch.path().resolve("classes.jsa"));
                    switch (part) {
                        case flood -> flood(stage, operator);
                        case tenfold -> tenfold(stage, operator);
                        case memory -> memory(stage, operator);
                    }
                }
            }
        }
        if (kubeBlocks != null) {
            kubeBlocks(kubeBlocks);
        }
    }

    /** Like the image, it archives the classes of one start for the later ones. */
    private static Supplier<OperatorProcess> launcher(Stage stage, Path classes) {
        if (!Files.exists(classes)) {
            new OperatorProcess(stage.cluster.kubeconfig(), "-Xlog:cds=off -XX:ArchiveClassesAtExit=" + classes)
                    .close();
        }
        return () -> new OperatorProcess(
                stage.cluster.kubeconfig(), "-Drekindle.loopPatience=100 -XX:SharedArchiveFile=" + classes);
    }

    private static double percentile(double share, DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return sorted[(int) Math.ceil(share * sorted.length) - 1];
    }

    private double median(DoubleSupplier run) {
        return percentile(0.5, DoubleStream.generate(run).limit(rounds));
    }

    private void flood(Stage stage, Supplier<OperatorProcess> launcher) {
        System.out.printf(
                "Start to ready: %.2f s%n",
                median(() -> {
                    try (OperatorProcess operator = launcher.get()) {
                        return operator.untilReady().toMillis() / 1e3;
                    }
                }));
        double ours;
        try (OperatorProcess operator = launcher.get()) {
            String calm = stage.namespace();
            DoubleStream.Builder beside = DoubleStream.builder();
            ours = median(() -> stage.flood(stage.namespace(), count, () -> beside.add(stage.single(calm))));
            double restores = rounds * (count + 1.0);
            System.out.printf(
                    "%d Restores: %.1f s. The Job of one in another namespace meanwhile: %.0f ms%n",
                    count, ours, percentile(0.5, beside.build()));
            System.out.printf(
                    "For each Restore: %.1f writes beside Events, %.1f reads, %.0f ms of processor time%n",
                    (writes(operator) - events(stage)) / restores,
                    operator.calls("GET") / restores,
                    operator.processorTime().toMillis() / restores);

            double[] singles = DoubleStream.generate(() -> stage.single(calm))
                    .limit(SINGLES)
                    .toArray();
            System.out.printf(
                    "Restore to Job, %d in turn: p50 %.0f ms, p99 %.0f ms%n",
                    SINGLES, percentile(0.5, DoubleStream.of(singles)), percentile(0.99, DoubleStream.of(singles)));
            idle(operator);
            reportLoop(operator);
        }
        double baseline = median(() -> stage.baseline(count));
        System.out.printf("Baseline: %.1f s. Ratio %.1f%n", baseline, ours / baseline);
    }

    private static long writes(OperatorProcess operator) {
        return operator.calls("POST|PUT|PATCH|DELETE");
    }

    private static long events(Stage stage) {
        ListMeta page = stage.client
                .v1()
                .events()
                .inAnyNamespace()
                .list(new ListOptionsBuilder().withLimit(1L).build())
                .getMetadata();
        return 1 + page.getRemainingItemCount();
    }

    private static void idle(OperatorProcess operator) {
        long before = writes(operator);
        // Longer than the operator's own recheck.
        Uni.createFrom()
                .voidItem()
                .onItem()
                .delayIt()
                .by(Duration.ofSeconds(15))
                .await()
                .indefinitely();
        System.out.printf("Writes in 15 s of idleness: %d%n", writes(operator) - before);
    }

    private static void reportLoop(OperatorProcess operator) {
        LongSummaryStatistics held = operator.loopHeld();
        System.out.printf(
                "Event loop seen held for over 100 ms: %d times, at most %d ms%n",
                held.getCount(), Math.max(0, held.getMax()));
    }

    private void tenfold(Stage stage, Supplier<OperatorProcess> launcher) {
        try (OperatorProcess operator = launcher.get()) {
            System.out.printf(
                    "%d Restores, once: %.1f s%n", 10 * count, stage.flood(stage.namespace(), 10 * count, () -> {}));
            reportLoop(operator);
        }
        String namespace = stage.namespace();
        DoubleStream.Builder starts = DoubleStream.builder();
        double job = median(() -> {
            try (OperatorProcess operator = launcher.get()) {
                starts.add(operator.untilReady().toMillis() / 1e3);
                return stage.single(namespace);
            }
        });
        System.out.printf(
                "Restarted over them: ready in %.1f s, and a new Restore's Job %.0f ms later%n",
                percentile(0.5, starts.build()), job);
    }

    private void memory(Stage stage, Supplier<OperatorProcess> launcher) {
        stage.crowd(10 * count);
        try (OperatorProcess operator = launcher.get()) {
            stage.flood(stage.namespace(), count, () -> {});
            System.out.printf(
                    "Peak resident through %d Restores, beside %d Backups and as many Pods: %d MiB%n",
                    count, 10 * count, operator.peakResidentMebibytes());
            reportLoop(operator);
        }
    }

    private void kubeBlocks(Path folder) {
        List<String> definitions = Stream.of(
                        requireNonNull(folder.resolve("crds").toFile().listFiles(), "no folder crds"))
                .map(file -> Scratch.read(file.toPath()))
                .toList();
        try (Stage stage = new Stage(Kind.KUBEBLOCKS_RESTORE, definitions)) {
            ProcessBuilder builder = new ProcessBuilder(
                            folder.resolve("dataprotection").toString(),
                            "--metrics-bind-address=0",
                            "--health-probe-bind-address=0",
                            "--zap-devel=false")
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD);
            // Its client would otherwise hold itself to a few calls a second.
            builder.environment()
                    .putAll(Map.of(
                            "KUBECONFIG",
                            stage.cluster.kubeconfig().toString(),
                            "CLIENT_QPS",
                            "10000",
                            "CLIENT_BURST",
                            "10000"));
            Process controller = builder.start();
            try {
                stage.single(stage.namespace());
                System.out.printf(
                        "%d Restores by KubeBlocks: %.1f s%n",
                        count, median(() -> stage.flood(stage.namespace(), count, () -> {})));
            } finally {
                controller.destroyForcibly().onExit().join();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
