package dev.rekindle.cnpg.sidecar;

import static java.util.stream.Collectors.joining;

import dev.rekindle.kube.model.internal.ShellScript;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Variables that must reach a child process byte for byte. Java encodes a child's environment by the locale, which
 * turns every character that is not ASCII into a question mark. So the values travel escaped, and a shell decodes them.
 */
record ExactVariables(Map<String, byte[]> values) {
    static final ExactVariables NONE = new ExactVariables(Map.of());

    private static final ShellScript DECODE = ShellScript.load(ExactVariables.class, "decode-variables.sh");

    /** Sets the variables, and makes the builder's command run through the shell if there are any. */
    ProcessBuilder applyTo(ProcessBuilder builder) {
        if (values.isEmpty()) {
            return builder;
        }
        values.forEach((name, bytes) -> builder.environment().put(name, escaped(bytes)));
        builder.environment().put("REKINDLE_ESCAPED", String.join(" ", values.keySet()));
        return builder.command(
                Stream.concat(Stream.of("/bin/sh", "-c", DECODE.text(), "rekindle"), builder.command().stream())
                        .toList());
    }

    private static String escaped(byte[] bytes) {
        return IntStream.range(0, bytes.length)
                .mapToObj(index -> "\\0%03o".formatted(bytes[index]))
                .collect(joining());
    }
}
