package dev.rekindle.web.view;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A bar of a Restore's timeline.
 *
 * @param left where the bar starts, in thousandths of the timeline
 * @param width the bar's length, in the same unit
 */
public record Span(String label, String state, Instant start, String duration, int left, int width) {
    /**
     * A bar for the checks and the plan, and then a bar for each step, from its first Job's start to its last Job's
     * end.
     */
    public static List<Span> timeline(Restore restore, Instant now) {
        RestoreStatus status = restore.status();
        RestorePlan plan = status.plan();
        Axis axis = new Axis(Meta.created(restore), requireNonNullElse(status.completionTimestamp(), now));
        String planningState = plan == null ? Summary.phaseOf(restore) : "Completed";
        Instant planningEnd = requireNonNullElse(status.startTimestamp(), axis.end());
        List<Span> spans = new ArrayList<>();
        spans.add(axis.span("Checks and plan", planningState, axis.start(), planningEnd));
        if (plan != null) {
            plan.steps().forEach(step -> spans.add(ofStep(step, status, axis)));
        }
        return spans;
    }

    private static Span ofStep(PlanStep step, RestoreStatus status, Axis axis) {
        List<RestoreAction> actions = status.actionsOf(step);
        String label = step.name() + " · " + step.backupName();
        if (actions.isEmpty()) {
            return new Span(label, status.ended() ? "Not run" : "Not started", axis.end(), "", 0, 0);
        }
        Instant from = requireNonNullElse(actions.get(0).startTime(), axis.start());
        Instant to = actions.stream()
                .map(action -> requireNonNullElse(action.endTime(), axis.end()))
                .max(Instant::compareTo)
                .orElseThrow();
        return axis.span(label, stateOf(actions), from, to);
    }

    private static String stateOf(List<RestoreAction> actions) {
        List<String> states = actions.stream().map(RestoreView::stateOf).toList();
        return Stream.of("Failed", "Cancelled", "Processing")
                .filter(states::contains)
                .findFirst()
                .orElse("Completed");
    }

    /** The time that the whole timeline covers. */
    private record Axis(Instant start, Instant end) {
        private static final int LENGTH = 1000;
        private static final int MIN_WIDTH = 10;

        Span span(String label, String state, Instant from, Instant to) {
            int left = (int) Math.max(0, Math.min(LENGTH - MIN_WIDTH, scaled(start, from)));
            int width = (int) Math.max(MIN_WIDTH, Math.min(LENGTH - left, scaled(from, to)));
            return new Span(label, state, from, GoDuration.between(from, to), left, width);
        }

        private long scaled(Instant from, Instant to) {
            long whole = Math.max(1, Duration.between(start, end).toSeconds());
            return LENGTH * Duration.between(from, to).toSeconds() / whole;
        }
    }
}
