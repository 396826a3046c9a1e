package dev.rekindle.api.restore.internal;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Optional;

/**
 * One stretch of a database's life between two Rollbacks. It is known by its start, so histories have an order, and a
 * Backup without a label can be placed by the time at which it was taken.
 */
public record History(Instant start) implements Comparable<History> {
    private static final DateTimeFormatter ID =
            DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss").withZone(ZoneOffset.UTC);

    /** The history that begins after the second in which the old one's last Pod had stopped. */
    public static History after(Instant stoppedAt) {
        return new History(stoppedAt.plusSeconds(1));
    }

    /** The result is empty for any text that {@link #id} does not write. */
    public static Optional<History> parse(String id) {
        try {
            return Optional.of(new History(ID.parse(id, Instant::from)));
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    /** The history as a label's value. */
    public String id() {
        return ID.format(start);
    }

    @Override
    public int compareTo(History other) {
        return start.compareTo(other.start);
    }
}
