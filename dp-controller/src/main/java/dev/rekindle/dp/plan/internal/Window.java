package dev.rekindle.dp.plan.internal;

import static java.util.Comparator.comparing;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;

/** A span in which every second can be restored, both ends included. */
public record Window(Instant start, Instant end) {

    /** Joins the stretches of logs that overlap or touch, and gives the windows oldest first. */
    public static List<Window> of(Collection<RecoveryPoint> points) {
        Deque<Window> windows = new ArrayDeque<>();
        for (RecoveryPoint point : points.stream()
                .filter(RecoveryPoint::replays)
                .sorted(comparing(RecoveryPoint::start))
                .toList()) {
            if (windows.isEmpty()
                    || point.start().isAfter(windows.getLast().end().plusSeconds(1))) {
                windows.add(new Window(point.start(), point.end()));
            } else if (point.end().isAfter(windows.getLast().end())) {
                windows.add(new Window(windows.removeLast().start(), point.end()));
            }
        }
        return List.copyOf(windows);
    }

    @Override
    public String toString() {
        return start + " to " + end;
    }
}
