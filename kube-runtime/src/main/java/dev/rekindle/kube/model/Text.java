package dev.rekindle.kube.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;

/** Text for messages: bounded, and free of control characters. */
public final class Text {
    private static final int LISTED = 12;

    /** The control characters but for line breaks and tabs, and those that turn the direction of the text or end a line. */
    private static final String STEERING =
            "[[\\p{Cc}\\p{Zl}\\p{Zp}\\x{61C}\\x{200E}\\x{200F}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}]&&[^\\n\\t]]";

    private static final Pattern STEERS = Pattern.compile(STEERING);
    private static final Pattern UNPRINTABLE = Pattern.compile("\\e\\[[0-9;]*[A-Za-z]|" + STEERING);

    private Text() {}

    public static String shorten(String text, int length) {
        return text.length() <= length ? text : wellFormed(text.substring(0, length - 1)) + "…";
    }

    public static String tail(String text, int length) {
        return text.length() <= length ? text : "…" + wellFormed(text.substring(text.length() - length + 1));
    }

    // A cut can leave half a surrogate pair. The API server would store another character, which would look like a
    // change.
    private static String wellFormed(String cut) {
        return new String(cut.getBytes(UTF_8), UTF_8);
    }

    /** Removes escape sequences and control characters, which could steer a terminal. Line breaks and tabs stay. */
    public static String printable(String text) {
        return UNPRINTABLE.matcher(text).replaceAll("");
    }

    /** Writes those characters of a JSON text as escapes that {@link #printable} would remove. The JSON means the same. */
    public static String printableJson(String json) {
        return STEERS.matcher(json)
                .replaceAll(found -> found.group().equals("\r")
                        ? "\r"
                        : "\\\\u%04x".formatted((int) found.group().charAt(0)));
    }

    /** Makes text safe for a log, in which a line break could forge another entry. */
    public static String oneLine(String text) {
        return printable(text).replace("\n", " | ");
    }

    /** The first few names, and how many more there are. */
    public static String list(Collection<String> names) {
        String first = names.stream().limit(LISTED).collect(joining(", "));
        return names.isEmpty()
                ? "none"
                : first + (names.size() > LISTED ? " and " + (names.size() - LISTED) + " more" : "");
    }

    public static String describe(Throwable failure) {
        Throwable cause =
                failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
        return oneLine(
                shorten(requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName()), 1000));
    }
}
