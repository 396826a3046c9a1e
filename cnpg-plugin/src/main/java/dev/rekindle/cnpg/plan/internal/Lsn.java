package dev.rekindle.cnpg.plan.internal;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A position in the WAL. */
public record Lsn(long position) implements Comparable<Lsn> {
    private static final Pattern FORM = Pattern.compile("(\\p{XDigit}{1,8})/(\\p{XDigit}{1,8})");

    /** Reads a position as PostgreSQL writes it, such as {@code 16/B374D848}. */
    public static Optional<Lsn> parse(String text) {
        Matcher halves = FORM.matcher(text);
        if (!halves.matches()) {
            return Optional.empty();
        }
        return Optional.of(new Lsn((Long.parseLong(halves.group(1), 16) << 32) | Long.parseLong(halves.group(2), 16)));
    }

    @Override
    public int compareTo(Lsn other) {
        return Long.compareUnsigned(position, other.position);
    }
}
