package dev.rekindle.testbed.bench;

import dev.rekindle.deploy.Main;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.Launcher;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code rekindle bench}. */
@Command(
        name = "rekindle bench",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        showDefaultValues = true,
        subcommands = {SidecarBench.class, DataBench.class, RollbackBench.class},
        description = "Measures the operator against a real API server, and plays the Jobs. See docs/performance.md.")
@SuppressWarnings("FieldCanBeFinal") // picocli sets the fields.
public final class Bench implements Runnable {
    enum Part {
        flood,
        kubeblocks,
        pods,
        tenfold,
        memory,
        serial,
        backups,
        schedules,
        dashboard,
        policies
    }

    @Option(names = "--count", description = "Restores in one flood. The larger parts have ten times as many objects.")
    private int count = 1000;

    @Option(names = "--rounds", description = "How many runs each median is of.")
    private int rounds = 3;

    @Option(names = "--only", split = ",", paramLabel = "PART", description = "Each has an API server of its own.")
    private List<Part> parts = List.of(Part.values());

    @Option(names = "--without-image", description = "Runs the package on this machine's Java. The image needs root.")
    private boolean withoutImage;

    @Option(
            names = "--kubeblocks",
            paramLabel = "FOLDER",
            description = "Holds its binary dataprotection, and its CRDs in a folder crds.")
    private @Nullable Path kubeBlocks;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Bench()).execute(args));
    }

    @Override
    public void run() {
        if (count < 1 || rounds < 1) {
            throw new TestbedException("--count and --rounds must be at least 1.");
        }
        try (Scratch scratch = Scratch.create()) {
            Launcher launcher = withoutImage ? Launcher.PACKAGE : Launcher.image(scratch.path());
            RestoreBench restores = new RestoreBench(launcher, count, rounds);
            for (Part part : parts) {
                switch (part) {
                    case flood -> restores.flood();
                    case kubeblocks -> compareWithKubeBlocks();
                    case pods -> restores.besidePods();
                    case tenfold -> restores.tenfold();
                    case memory -> restores.memory();
                    case serial -> restores.serial();
                    case backups ->
                        Stream.of(count / 2, 5 * count)
                                .forEach(stored -> BackupBench.run(launcher, bench -> bench.among(stored)));
                    case schedules ->
                        Stream.of(3 * count / 100, 3 * count / 10)
                                .forEach(schedules ->
                                        BackupBench.run(launcher, bench -> bench.dueTogether(Math.max(1, schedules))));
                    case dashboard -> new DashboardBench(10 * count).run();
                    case policies -> new PolicyBench(Math.max(1, 3 * count / 10), 10 * count).run();
                }
            }
        }
    }

    private void compareWithKubeBlocks() {
        if (kubeBlocks == null) {
            System.out.println("No --kubeblocks, so that comparison is left out.");
        } else {
            new KubeBlocksBench(kubeBlocks, count, rounds).run();
        }
    }
}
