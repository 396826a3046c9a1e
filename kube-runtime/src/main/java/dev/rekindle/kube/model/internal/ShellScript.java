package dev.rekindle.kube.model.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.joining;

import dev.rekindle.kube.model.Jobs;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A shell script that a Job runs. The source is a class-path resource, so that ShellCheck can read it. Load a script
 * into a constant, since reading it blocks.
 *
 * <p>The source differs from what the container gets in four ways:
 *
 * <ul>
 *   <li>The header, which is everything up to the first empty line, is left out. Other comments are kept.
 *   <li>Lines that begin with {@code # shellcheck} are left out.
 *   <li>A line {@code . ./name.sh} is replaced by that script.
 *   <li>A placeholder, a name in capitals between two at signs, is replaced by {@link #fill}.
 * </ul>
 *
 * @param text the script as the shell is to see it
 */
public record ShellScript(String text) {
    private static final String INCLUDE = ". ./";
    private static final Pattern PLACEHOLDER = Pattern.compile("@([A-Z_]+)@");

    /** Reads a script from the package of the given class. */
    public static ShellScript load(Class<?> beside, String name) {
        List<String> body = read(beside, name)
                .lines()
                .dropWhile(not(String::isEmpty))
                .skip(1)
                .toList();
        if (body.isEmpty()) {
            throw new IllegalArgumentException(
                    "Script %s has nothing after its header, which ends at the first empty line.".formatted(name));
        }
        return new ShellScript(body.stream()
                .filter(line -> !line.stripLeading().startsWith("# shellcheck "))
                .map(line -> line.startsWith(INCLUDE)
                        ? load(beside, line.substring(INCLUDE.length())).text()
                        : line + "\n")
                .collect(joining()));
    }

    private static String read(Class<?> beside, String name) {
        try (InputStream source = requireNonNull(beside.getResourceAsStream(name), name)) {
            return new String(source.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Replaces every placeholder, in one go, so that a value is never searched for placeholders. A value is shell code:
     * quote anything that comes from a user with {@link Jobs#quoted}.
     */
    public ShellScript fill(Map<String, ?> values) {
        return new ShellScript(PLACEHOLDER.matcher(text).replaceAll(placeholder -> {
            Object value = requireNonNull(values.get(placeholder.group(1)), placeholder.group());
            return Matcher.quoteReplacement(value.toString());
        }));
    }

    public ShellScript followedBy(ShellScript next) {
        return new ShellScript(text + next.text);
    }

    /** The container command that runs this script. The kubelet expands nothing in it. */
    public List<String> command() {
        return List.of("/bin/sh", "-c", Jobs.literal(text));
    }

    /** The same command with a name for {@code $0}, so that the container's arguments arrive whole in {@code "$@"}. */
    public List<String> commandWithArguments() {
        return Stream.concat(command().stream(), Stream.of("rekindle")).toList();
    }
}
