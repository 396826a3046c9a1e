package dev.rekindle.testbed.bench;

import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.OperatorProcess;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.Launcher;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.stream.Stream;

/** Takes the measurements of docs/performance.md, with floods of {@code count} Restores. */
record RestoreBench(Launcher launcher, int count, int rounds) {
    private static final int SINGLES = 200;
    private static final String WRITES = "POST|PUT|PATCH|DELETE";
    /** This is longer than the interval at which the operator checks objects again. */
    private static final Duration IDLENESS = Duration.ofSeconds(15);

    private static Stage stage() {
        return new Stage(Kind.RESTORE, Definitions.ours(), Optional.empty());
    }

    private OperatorProcess operator(Stage stage) {
        OperatorProcess operator =
                new OperatorProcess(launcher, stage.kubeconfig(), "-Drekindle.loopPatience=100 -Xlog:safepoint");
        operator.onCrash(log -> stage.abandon(new TestbedException("The operator has ended: " + log)));
        return operator;
    }

    void flood() {
        try (Stage stage = stage()) {
            System.out.println("Start to ready: "
                    + Runs.of(rounds, () -> {
                                try (OperatorProcess operator = operator(stage)) {
                                    return operator.secondsUntilReady();
                                }
                            })
                            .in("s"));
            Runs ours;
            try (OperatorProcess operator = operator(stage)) {
                ours = floods(stage, operator);
                singles(stage);
                long before = operator.calls(WRITES);
                Uni.createFrom()
                        .voidItem()
                        .onItem()
                        .delayIt()
                        .by(IDLENESS)
                        .await()
                        .indefinitely();
                System.out.printf(
                        "Writes in %d s of idleness: %d%n", IDLENESS.toSeconds(), operator.calls(WRITES) - before);
                reportLoop(operator);
            }
            Runs baseline = Runs.of(rounds, () -> stage.baseline(count));
            System.out.printf("Baseline: %s. Ratio %.2f%n", baseline.in("s"), ours.median() / baseline.median());
        }
    }

    private Runs floods(Stage stage, OperatorProcess operator) {
        String calm = stage.namespace();
        List<Double> beside = new ArrayList<>();
        Runs floods = Runs.of(
                rounds,
                () -> stage.flood(
                        stage.namespace(),
                        count,
                        () -> beside.add(stage.single(calm).created())));
        System.out.printf("%d Restores: %s%n", count, floods.in("s"));
        System.out.println("Meanwhile, in another namespace, Restore to Job: " + new Runs(beside).in("ms"));
        long events = stage.events();
        double restores = rounds * (count + 1.0);
        System.out.printf(
                "For each Restore: %.2f writes, %.2f Events, %.1f reads, %.0f ms of the operator's processor time%n",
                (operator.calls(WRITES) - events) / restores,
                events / restores,
                operator.calls("GET") / restores,
                operator.processorTime().toMillis() / restores);
        return floods;
    }

    private static void singles(Stage stage) {
        String namespace = stage.namespace();
        List<Stage.Latency> singles =
                Stream.generate(() -> stage.single(namespace)).limit(SINGLES).toList();
        Runs created = new Runs(singles.stream().map(Stage.Latency::created).toList());
        Runs released = new Runs(singles.stream().map(Stage.Latency::released).toList());
        System.out.printf(
                "%d Restores in turn. To the Job: p50 %.0f ms, p99 %.0f ms. To its release: p50 %.0f ms, p99 %.0f ms%n",
                SINGLES, created.median(), created.percentile(0.99), released.median(), released.percentile(0.99));
    }

    private static void reportLoop(OperatorProcess operator) {
        LongSummaryStatistics held = operator.loopHeld();
        System.out.printf(
                "Event loop seen held for over 100 ms: %d times, at most %d ms. The JVM's longest pause: %d ms%n",
                held.getCount(),
                Math.max(0, held.getMax()),
                operator.longestPause().toMillis());
        operator.whereLoopWasHeld().forEach(place -> System.out.println("  Held " + place));
    }

    /**
     * Measures beside unrelated Pods. The simulated Jobs have no Pods, and real Pods would lengthen each search for a
     * Pod that mounts the claim.
     */
    void besidePods() {
        try (Stage stage = stage();
                OperatorProcess operator = operator(stage)) {
            // The first flood warms the operator up.
            stage.flood(stage.namespace(), count, () -> {});
            double alone = stage.flood(stage.namespace(), count, () -> {});
            String namespace = stage.namespace();
            stage.pods(namespace, count);
            double beside = stage.flood(namespace, count, () -> {});
            System.out.printf(
                    "%d Restores, once: %.1f s, and %.1f s beside as many Pods in their namespace. Ratio %.2f%n",
                    count, alone, beside, beside / alone);
            reportLoop(operator);
        }
    }

    void serial() {
        try (Stage stage = stage();
                OperatorProcess operator = operator(stage)) {
            for (int claims : List.of(Math.max(1, count / 40), Math.max(1, count / 4))) {
                long before = operator.calls(WRITES + "|GET");
                long began = System.nanoTime();
                stage.serial(stage.namespace(), claims);
                System.out.printf(
                        "A Serial Restore of %d claims, once: %d calls in %.1f s%n",
                        claims, operator.calls(WRITES + "|GET") - before, (System.nanoTime() - began) / 1e9);
            }
        }
    }

    void tenfold() {
        try (Stage stage = stage()) {
            try (OperatorProcess operator = operator(stage)) {
                System.out.printf(
                        "%d Restores, once: %.1f s, with at most %d MiB resident%n",
                        10 * count,
                        stage.flood(stage.namespace(), 10 * count, () -> {}),
                        operator.peakResidentMebibytes());
                reportLoop(operator);
            }
            String namespace = stage.namespace();
            List<Double> starts = new ArrayList<>();
            Runs jobs = Runs.of(rounds, () -> {
                try (OperatorProcess operator = operator(stage)) {
                    starts.add(operator.secondsUntilReady());
                    return stage.single(namespace).created();
                }
            });
            System.out.printf(
                    "Restarted over them. Ready: %s. Then Restore to Job: %s%n",
                    new Runs(starts).in("s"), jobs.in("ms"));
        }
    }

    void memory() {
        try (Stage stage = stage()) {
            String crowded = stage.namespace();
            stage.backups(crowded, 10 * count);
            stage.pods(crowded, 10 * count);
            try (OperatorProcess operator = operator(stage)) {
                stage.flood(stage.namespace(), count, () -> {});
                System.out.printf(
                        "Beside %d Backups and as many Pods, once. Ready: %.1f s. Peak resident through %d Restores: %d MiB%n",
                        10 * count, operator.secondsUntilReady(), count, operator.peakResidentMebibytes());
                reportLoop(operator);
            }
        }
    }
}
