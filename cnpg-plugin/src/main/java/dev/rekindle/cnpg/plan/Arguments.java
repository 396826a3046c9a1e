package dev.rekindle.cnpg.plan;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One command line. pgBackRest rejects most options that come twice, so each is kept once. */
final class Arguments {
    private final Map<String, String> options = new LinkedHashMap<>();
    private final List<String> repeatable = new ArrayList<>();

    /** Replaces any earlier value. Null leaves the option alone. */
    Arguments set(String option, @Nullable Object value) {
        if (value != null && !value.toString().isEmpty()) {
            options.put(option, value.toString());
        }
        return this;
    }

    void annotate(String key, String value) {
        repeatable.add("--annotation=" + key + "=" + value);
    }

    /** The whole line. An extra argument for an option that is already set is dropped, with its value if that follows. */
    List<String> line(List<String> extras, String... command) {
        List<String> line = new ArrayList<>();
        options.forEach((option, value) -> line.add("--" + option + "=" + value));
        line.addAll(repeatable);
        boolean valueOfDropped = false;
        for (String extra : extras) {
            String name = extra.split("=", 2)[0];
            boolean taken = name.startsWith("--") && options.containsKey(name.replaceFirst("^--(no-|reset-)?", ""));
            if (!taken && !name.isEmpty() && !(valueOfDropped && !extra.startsWith("--"))) {
                line.add(extra);
            }
            valueOfDropped = taken && !extra.contains("=");
        }
        line.addAll(List.of(command));
        return line;
    }
}
