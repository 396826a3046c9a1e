package dev.rekindle.cnpg.plan.internal;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A targetTime. CloudNativePG reads a time without a zone as UTC, and a bare date as its midnight. */
public record TargetTime(Instant moment, boolean hasZone) {
    private static final Pattern FORM = Pattern.compile(
            "(\\d{4}-\\d\\d-\\d\\d)(?:[T ](\\d\\d:\\d\\d:\\d\\d(?:\\.\\d{1,9})?) ?(Z|[+-]\\d\\d(?::?\\d\\d)?)?)?");

    public static Optional<TargetTime> parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        try {
            LocalDateTime local =
                    LocalDateTime.parse(parts.group(1) + "T" + requireNonNullElse(parts.group(2), "00:00:00"));
            return Optional.of(new TargetTime(
                    local.toInstant(ZoneOffset.of(requireNonNullElse(parts.group(3), "Z"))), parts.group(3) != null));
        } catch (DateTimeException impossible) {
            return Optional.empty();
        }
    }

    /** Whether the text is a time that PostgreSQL would read in the server's own zone. */
    public static boolean lacksZone(String text) {
        return parse(text).filter(time -> !time.hasZone()).isPresent();
    }
}
