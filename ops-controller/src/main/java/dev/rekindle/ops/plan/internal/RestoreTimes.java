package dev.rekindle.ops.plan.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Text;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads {@code restorePointInTime}, in RFC 3339 or in the spelling of KubeBlocks' command line. */
public final class RestoreTimes {
    private static final DateTimeFormatter SPELLED_OUT = DateTimeFormatter.ofPattern(
                    "MMM dd,uuuu HH:mm:ss 'UTC'xx", Locale.US)
            .withResolverStyle(ResolverStyle.STRICT);

    private RestoreTimes() {}

    /** Gives the time in UTC and whole seconds, as a Restore wants it. The value is empty if no time was given. */
    public static Verdict<Optional<String>> parse(@Nullable String given) {
        if (given == null || given.isEmpty()) {
            return go(Optional.empty());
        }
        try {
            OffsetDateTime time = OffsetDateTime.parse(
                    given, Character.isDigit(given.charAt(0)) ? DateTimeFormatter.ISO_OFFSET_DATE_TIME : SPELLED_OUT);
            return go(
                    Optional.of(time.toInstant().truncatedTo(ChronoUnit.SECONDS).toString()));
        } catch (DateTimeParseException e) {
            return refuse(
                    Reason.InvalidSpec,
                    "restorePointInTime \"%s\" is no moment with an offset. Write it like 2026-03-05T14:30:00+08:00 or Mar 05,2026 14:30:00 UTC+0800."
                            .formatted(Text.shorten(given, 100)));
        }
    }
}
