package dev.rekindle.kube;

import static java.util.stream.Collectors.joining;

import tools.jackson.core.JacksonException;

/** An object has a field that does not fit our model of it. */
public final class UndecodableException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    // The decoder's own message is left out, since it quotes the value.
    UndecodableException(Kind<?> kind, String name, JacksonException cause) {
        super("%s %s cannot be read: the value of %s has an unexpected form. Correct it, or create the object again."
                .formatted(kind.name(), name, field(cause)));
    }

    /** The path of the value that could not be read. */
    public static String field(JacksonException cause) {
        return cause.getPath().stream()
                .map(step ->
                        step.getPropertyName() == null ? "[" + step.getIndex() + "]" : "." + step.getPropertyName())
                .collect(joining());
    }
}
