package dev.rekindle.web.view.internal;

import static java.util.Comparator.comparing;

import dev.rekindle.dp.protection.internal.Protection;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The drawing of a database's bases, windows and gaps, from its oldest data until now. Positions are in thousandths. */
public record Timeline(Instant from, Instant to, List<Bar> windows, List<Bar> gaps, List<Mark> bases) {

    private static final int LENGTH = 1000;

    /** A window or a gap stays wide enough to be seen, however short it is. */
    private static final int MIN_WIDTH = 3;

    public record Bar(int left, int width, Instant start, Instant end) {}

    public record Mark(int left, Protection.StoredBackup backup) {}

    /** The result is empty if nothing can be restored. */
    public static Optional<Timeline> of(Protection protection, Instant now) {
        List<Instant> moments = Stream.concat(
                        protection.windows().stream().flatMap(window -> Stream.of(window.start(), window.end())),
                        protection.bases().stream().map(Protection.StoredBackup::endedAt))
                .sorted()
                .toList();
        if (moments.isEmpty()) {
            return Optional.empty();
        }
        Instant to = Collections.max(List.of(
                now.truncatedTo(ChronoUnit.SECONDS),
                moments.get(moments.size() - 1),
                moments.get(0).plusSeconds(1)));
        Axis axis = new Axis(moments.get(0), to);
        List<Protection.DatabaseWindow> windows = protection.windows().stream()
                .sorted(comparing(Protection.DatabaseWindow::start))
                .toList();
        // Of the bases that fall on one position, the newest is drawn.
        Map<Integer, Mark> marks = new TreeMap<>();
        protection
                .bases()
                .forEach(base ->
                        marks.put(axis.position(base.endedAt()), new Mark(axis.position(base.endedAt()), base)));
        return Optional.of(new Timeline(
                axis.from(),
                to,
                windows.stream()
                        .map(window -> axis.bar(window.start(), window.end()))
                        .toList(),
                gaps(axis, windows, protection.isProtected()),
                List.copyOf(marks.values())));
    }

    /** The time after the last window is a gap only if archiving is not keeping up. */
    private static List<Bar> gaps(Axis axis, List<Protection.DatabaseWindow> windows, boolean isProtected) {
        List<Bar> gaps = new ArrayList<>();
        Instant covered = windows.isEmpty() ? axis.to() : windows.get(0).start();
        for (Protection.DatabaseWindow window : windows) {
            if (window.start().isAfter(covered)) {
                gaps.add(axis.bar(covered, window.start()));
            }
            covered = Collections.max(List.of(covered, window.end()));
        }
        if (!isProtected && covered.isBefore(axis.to())) {
            gaps.add(axis.bar(covered, axis.to()));
        }
        return gaps;
    }

    public int position(Instant time) {
        return new Axis(from, to).position(time);
    }

    private record Axis(Instant from, Instant to) {

        int position(Instant time) {
            long position = LENGTH
                    * Duration.between(from, time).toSeconds()
                    / Math.max(1, Duration.between(from, to).toSeconds());
            return (int) Math.max(0, Math.min(LENGTH, position));
        }

        Bar bar(Instant start, Instant end) {
            int left = Math.min(position(start), LENGTH - MIN_WIDTH);
            return new Bar(left, Math.max(MIN_WIDTH, position(end) - left), start, end);
        }
    }
}
