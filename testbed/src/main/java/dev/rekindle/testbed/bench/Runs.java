package dev.rekindle.testbed.bench;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;

/** What several runs of one measure gave, in their order. */
record Runs(List<Double> values) {
    static Runs of(int count, DoubleSupplier run) {
        return new Runs(DoubleStream.generate(run).limit(count).boxed().toList());
    }

    double percentile(double share) {
        return values.stream().sorted().toList().get((int) Math.ceil(share * values.size()) - 1);
    }

    double median() {
        return percentile(0.5);
    }

    /** The median, and then every run. */
    String in(String unit) {
        return values.stream()
                .map("%.2f"::formatted)
                .collect(joining(", ", "%.2f %s (".formatted(median(), unit), ")"));
    }
}
