package dev.rekindle.testbed.bench;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;

/** The results of several runs of one measurement, in the order of the runs. */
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

    /** Formats the median, and then the result of every run. */
    String in(String unit) {
        return values.stream()
                .map("%.2f"::formatted)
                .collect(joining(", ", "%.2f %s (".formatted(median(), unit), ")"));
    }
}
