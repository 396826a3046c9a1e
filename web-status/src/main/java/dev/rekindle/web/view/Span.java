package dev.rekindle.web.view;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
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
 * @param left where it starts, in thousandths of the whole, like {@code width}
 */
public record Span(String label, String state, Instant start, String duration, int left, int width) {

    /** The wait for a plan, then each step from its first Job's start to its last Job's end. */
    public static List<Span> timeline(Restore restore, Instant now) {
        RestoreStatus status = restore.status();
        Instant created = Meta.created(restore);
        Instant end = requireNonNullElse(status.completionTimestamp(), now);
        List<Span> spans = new ArrayList<>(List.of(between(
                "Checks and plan",
                status.plan() == null ? Summary.phaseOf(restore) : "Completed",
                created,
                requireNonNullElse(status.startTimestamp(), end),
                created,
                end)));
        for (PlanStep step :
                status.plan() == null ? List.<PlanStep>of() : status.plan().steps()) {
            List<RestoreAction> actions = status.actionsOf(step);
            String label = step.name() + " · " + step.backupName();
            spans.add(
                    actions.isEmpty()
                            ? new Span(label, status.ended() ? "Not run" : "Not started", end, "", 0, 0)
                            : between(
                                    label,
                                    stateOf(actions),
                                    requireNonNullElse(actions.get(0).startTime(), created),
                                    actions.stream()
                                            .map(action -> requireNonNullElse(action.endTime(), end))
                                            .max(Instant::compareTo)
                                            .orElse(end),
                                    created,
                                    end));
        }
        return spans;
    }

    private static String stateOf(List<RestoreAction> actions) {
        return Stream.of(RestoreAction.State.Failed, RestoreAction.State.Processing)
                .filter(state -> actions.stream().anyMatch(action -> action.status() == state))
                .findFirst()
                .orElse(RestoreAction.State.Completed)
                .name();
    }

    private static Span between(String label, String state, Instant from, Instant to, Instant first, Instant last) {
        long whole = Math.max(1, Duration.between(first, last).toSeconds());
        int left = (int) Math.max(
                0, Math.min(990, 1000 * Duration.between(first, from).toSeconds() / whole));
        return new Span(label, state, from, GoDuration.between(from, to), left, (int) Math.max(
                10, Math.min(1000 - left, 1000 * Duration.between(from, to).toSeconds() / whole)));
    }
}
