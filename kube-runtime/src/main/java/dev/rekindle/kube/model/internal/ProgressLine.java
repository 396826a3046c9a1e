package dev.rekindle.kube.model.internal;

import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A line in which a script reports its progress. It holds only fixed words and numbers, so it needs no masking. */
public record ProgressLine(
        String activity, @Nullable Long done, @Nullable Long expected) {
    private static final Pattern FORM = Pattern.compile(
            "^rekindle-progress: (backup|restore|verify|replay|finish)(?: ([0-9]{1,18})(?: ([0-9]{1,18}))?)?\\r?\\n",
            Pattern.MULTILINE);

    /** Finds the last whole progress line of a log. */
    public static Optional<ProgressLine> lastIn(String log) {
        return FORM.matcher(log)
                .results()
                .reduce((earlier, later) -> later)
                .map(line -> new ProgressLine(line.group(1), number(line.group(2)), number(line.group(3))));
    }

    private static @Nullable Long number(@Nullable String digits) {
        return digits == null ? null : Long.valueOf(digits);
    }

    /** The log without its progress lines, which would only crowd out the cause of a failure. */
    public static String removeFrom(String log) {
        return FORM.matcher(log).replaceAll("");
    }
}
