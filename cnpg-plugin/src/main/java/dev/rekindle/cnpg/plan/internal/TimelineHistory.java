package dev.rekindle.cnpg.plan.internal;

import dev.rekindle.cnpg.plan.Catalog;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A timeline and its ancestors. Each promotion starts a new timeline, which leaves its parent at a switch point. What
 * the parent wrote after that point is abandoned: no replay towards the new timeline passes through it.
 *
 * @param switchPoints for each ancestor, the position at which the way to this timeline leaves that ancestor
 */
public record TimelineHistory(long timeline, Map<Long, Lsn> switchPoints) {
    private static final Pattern ENTRY = Pattern.compile("(?m)^\\s*(\\d{1,10})\\s+(\\S+)");

    /** Reads the text of the timeline's history file. A timeline without such a file has the empty text. */
    public static TimelineHistory parse(long timeline, String text) {
        Map<Long, Lsn> switchPoints = new HashMap<>();
        ENTRY.matcher(text)
                .results()
                .forEach(entry -> Lsn.parse(entry.group(2))
                        .ifPresent(point -> switchPoints.put(Long.parseLong(entry.group(1)), point)));
        return new TimelineHistory(timeline, Map.copyOf(switchPoints));
    }

    /** Gives the timeline of a WAL segment or a history file, whose name begins with it. */
    public static long timelineOf(String walFile) {
        return Long.parseLong(walFile.substring(0, 8), 16);
    }

    /**
     * Gives the timeline that a targetTLI names by number. The result is empty for {@code latest} and {@code current}.
     */
    public static Optional<Long> numbered(String targetTli) {
        return Optional.of(targetTli).filter(text -> text.matches("\\d{1,10}")).map(Long::parseLong);
    }

    /**
     * Whether a replay from the backup can reach this timeline. The backup must have ended before its own timeline was
     * left.
     */
    public boolean isReachableFrom(Catalog.Entry backup) {
        long own = timelineOf(backup.firstWal());
        Lsn switchPoint = switchPoints.get(own);
        return own == timeline
                || (switchPoint != null
                        && Lsn.parse(backup.lastLsn())
                                .filter(end -> end.compareTo(switchPoint) <= 0)
                                .isPresent());
    }

    /**
     * Names the segment with this number that a replay towards this timeline reads. A timeline's first segment begins with a
     * copy of its parent's WAL, so the segment that holds a switch point is read from the later timeline.
     */
    public String segmentName(long number, long segmentSize) {
        long owner = switchPoints.entrySet().stream()
                .filter(ancestor -> number < ancestor.getValue().position() / segmentSize)
                .mapToLong(Map.Entry::getKey)
                .min()
                .orElse(timeline);
        long perLog = (1L << 32) / segmentSize;
        return "%08X%08X%08X".formatted(owner, number / perLog, number % perLog);
    }
}
