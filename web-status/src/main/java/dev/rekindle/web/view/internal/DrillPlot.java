package dev.rekindle.web.view.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.dp.protection.internal.DrillSummary;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The drawing of a drill's past runs, oldest first. A bar's height is the time that its restore took, in hundredths of the plot's height.
 *
 * @param objective the height of the recovery objective, if the drill has one
 */
public record DrillPlot(List<Bar> bars, Optional<Integer> objective, int width) {
    public static final int STRIDE = 10;

    private static final int HEIGHT = 100;

    /** A run without a recovery time is still drawn. */
    private static final int MIN_HEIGHT = 8;

    private static final int FEWEST_PLACES = 20;

    public record Bar(int left, int height, boolean passed, String title) {}

    public static DrillPlot of(DrillSummary drill) {
        List<DrillRun> runs = drill.runs();
        Optional<Long> objective = Optional.ofNullable(drill.recoveryObjectiveSeconds());
        double longest = Stream.concat(runs.stream().map(DrillPlot::secondsOf), objective.stream())
                .reduce(1L, Math::max);
        List<Bar> bars = IntStream.range(0, runs.size())
                .mapToObj(place -> bar(place, runs.get(runs.size() - 1 - place), longest))
                .toList();
        return new DrillPlot(
                bars,
                objective.map(seconds -> (int) (HEIGHT * (seconds / longest))),
                STRIDE * Math.max(FEWEST_PLACES, runs.size()));
    }

    private static long secondsOf(DrillRun run) {
        return requireNonNullElse(run.recoverySeconds(), 0L);
    }

    private static Bar bar(int place, DrillRun run, double longest) {
        String title = "%s: %s%s"
                .formatted(
                        run.completionTime(),
                        run.reason(),
                        run.recoverySeconds() == null ? "" : ", restored in " + ProtectionText.recovery(run));
        return new Bar(
                place * STRIDE, Math.max(MIN_HEIGHT, (int) (HEIGHT * (secondsOf(run) / longest))), run.passed(), title);
    }
}
