package dev.rekindle.dispatch.render;

import static java.util.Map.entry;

import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Formats a time by a Go layout, in which the parts of 2006-01-02 15:04:05 -07:00 stand for themselves. */
final class GoTime {
    static final String RFC_3339 = "2006-01-02T15:04:05Z07:00";

    /** One element of a layout. Longer elements come first, since the first alternative that fits is taken. */
    private static final Pattern ELEMENT = Pattern.compile(
            "January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|_?2006|__2|_2|002|0[1-6]|15|[1-5]|PM|pm|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?!\\d)");

    private static final Map<String, String> JAVA_PATTERNS = Map.ofEntries(
            entry("January", "MMMM"),
            entry("Jan", "MMM"),
            entry("Monday", "EEEE"),
            entry("Mon", "EEE"),
            entry("2006", "uuuu"),
            entry("_2006", "'_'uuuu"),
            entry("06", "uu"),
            entry("01", "MM"),
            entry("1", "M"),
            entry("02", "dd"),
            entry("2", "d"),
            entry("_2", "ppd"),
            entry("002", "DDD"),
            entry("__2", "pppD"),
            entry("15", "HH"),
            entry("03", "hh"),
            entry("3", "h"),
            entry("04", "mm"),
            entry("4", "m"),
            entry("05", "ss"),
            entry("5", "s"),
            entry("PM", "a"));

    private GoTime() {}

    static String format(String layout, OffsetDateTime time) {
        return ELEMENT.matcher(layout).replaceAll(element -> Matcher.quoteReplacement(element(element.group(), time)));
    }

    private static String element(String element, OffsetDateTime time) {
        String pattern = JAVA_PATTERNS.get(element);
        if (pattern != null) {
            return DateTimeFormatter.ofPattern(pattern, Locale.US).format(time);
        }
        boolean utc = time.getOffset().equals(ZoneOffset.UTC);
        return switch (element.charAt(0)) {
            case 'p' -> time.getHour() < 12 ? "am" : "pm";
            // An offset has no name, and "UTC" beside shifted digits would name another moment.
            case 'M' -> utc ? "UTC" : offset("-0700", time);
            case 'Z' -> utc ? "Z" : offset(element, time);
            case '-' -> offset(element, time);
            // Kubernetes keeps whole seconds: zeros are printed, and nines stand for digits that may be left out.
            default -> element.charAt(1) == '0' ? element : "";
        };
    }

    private static String offset(String element, OffsetDateTime time) {
        String full = DateTimeFormatter.ofPattern("xxx").format(time) + ":00";
        return (element.contains(":") ? full : full.replace(":", "")).substring(0, element.length());
    }
}
