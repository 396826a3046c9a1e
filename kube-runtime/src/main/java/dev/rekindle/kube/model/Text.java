package dev.rekindle.kube.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.concurrent.CompletionException;

/** Text for messages: bounded, and free of control characters. */
public final class Text {
    private static final int LISTED = 12;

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
        return text.replaceAll("\\e\\[[0-9;]*[A-Za-z]|[\\p{Cc}&&[^\\n\\t]]", "");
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
