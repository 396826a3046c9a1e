package dev.rekindle.kube.model;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as Go writes them, such as {@code 1m5s}. */
public final class GoDuration {
    private static final Pattern PART = Pattern.compile("(\\d{1,12}(?:\\.\\d{0,9})?|\\.\\d{1,9})(ns|us|µs|ms|s|m|h)");
    private static final Map<String, Double> SECONDS =
            Map.of("ns", 1e-9, "us", 1e-6, "µs", 1e-6, "ms", 1e-3, "s", 1.0, "m", 60.0, "h", 3600.0);

    private GoDuration() {}

    /** Formats the time between two moments in whole seconds. A negative length becomes zero. */
    public static String between(Instant start, Instant end) {
        Duration length = end.isBefore(start) ? Duration.ZERO : Duration.between(start, end);
        return (length.toHours() > 0 ? length.toHours() + "h" : "")
                + (length.toMinutes() > 0 ? length.toMinutesPart() + "m" : "") + length.toSecondsPart() + "s";
    }

    /** Parses a duration, and rounds it up to whole seconds. The result is empty if the text is no duration. */
    public static Optional<Duration> parse(String text) {
        Matcher part = PART.matcher(text);
        double seconds = 0;
        int end = 0;
        while (part.find() && part.start() == end) {
            seconds += Double.parseDouble(part.group(1)) * requireNonNull(SECONDS.get(part.group(2)));
            end = part.end();
        }
        return text.equals("0") || (end > 0 && end == text.length())
                ? Optional.of(Duration.ofSeconds((long) Math.ceil(seconds)))
                : Optional.empty();
    }
}
