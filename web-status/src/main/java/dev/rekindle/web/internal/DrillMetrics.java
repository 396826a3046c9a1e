package dev.rekindle.web.internal;

import dev.rekindle.dp.protection.internal.DrillSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The metrics of each RestoreDrill. Their labels hold names, so {@link NamedMetrics} serves them. */
final class DrillMetrics {
    private final Map<MultiGauge, Function<DrillSummary, Optional<? extends Number>>> figures = new LinkedHashMap<>();
    private final MeterRegistry meters;

    DrillMetrics(MeterRegistry meters) {
        this.meters = meters;
        add("passed", "Whether the last run passed", drill -> drill.lastRun().map(run -> run.passed() ? 1 : 0));
        add("overdue", "Whether a run should have started an hour ago", drill -> Optional.of(drill.overdue() ? 1 : 0));
        add(
                "last.proof.timestamp.seconds",
                "When a run last passed",
                drill -> Optional.ofNullable(drill.lastProof())
                        .map(run -> run.completionTime().getEpochSecond()));
        add(
                "recovery.seconds",
                "How long the last completed restore took",
                drill -> drill.runs().stream()
                        .flatMap(run -> Stream.ofNullable(run.recoverySeconds()))
                        .findFirst());
    }

    private void add(String name, String description, Function<DrillSummary, Optional<? extends Number>> value) {
        figures.put(
                MultiGauge.builder("rekindle.drill." + name)
                        .description(description)
                        .register(meters),
                value);
    }

    void refresh(List<DrillSummary> drills) {
        figures.forEach((gauge, value) -> gauge.register(
                drills.stream()
                        .flatMap(drill -> rowOf(drill, value.apply(drill)).stream())
                        .toList(),
                true));
    }

    private static Optional<MultiGauge.Row<Number>> rowOf(DrillSummary drill, Optional<? extends Number> value) {
        return value.map(
                figure -> MultiGauge.Row.of(Tags.of("namespace", drill.namespace(), "drill", drill.name()), figure));
    }
}
