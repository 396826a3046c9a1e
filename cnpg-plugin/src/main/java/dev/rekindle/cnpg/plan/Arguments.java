package dev.rekindle.cnpg.plan;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds one pgBackRest command line. pgBackRest rejects most options that are given twice, so each is kept once. */
final class Arguments {
    private final Map<String, String> options = new LinkedHashMap<>();
    private final List<String> repeatable = new ArrayList<>();

    /** Sets an option, replacing any earlier value. A null or empty value changes nothing. */
    Arguments set(String option, @Nullable Object value) {
        if (value != null && !value.toString().isEmpty()) {
            options.put(option, value.toString());
        }
        return this;
    }

    void annotate(String key, String value) {
        repeatable.add("--annotation=" + key + "=" + value);
    }

    /**
     * Returns the options, the user's extra arguments and the command. An extra argument for an option that is already
     * set is dropped, together with its value if that is the next argument.
     */
    List<String> line(List<String> extras, String... command) {
        List<String> line = new ArrayList<>();
        options.forEach((option, value) -> line.add("--" + option + "=" + value));
        line.addAll(repeatable);
        boolean droppedValueMayFollow = false;
        for (String extra : extras) {
            String name = extra.split("=", 2)[0];
            boolean alreadySet =
                    name.startsWith("--") && options.containsKey(name.replaceFirst("^--(no-|reset-)?", ""));
            if (!alreadySet && !name.isEmpty() && !(droppedValueMayFollow && !extra.startsWith("--"))) {
                line.add(extra);
            }
            droppedValueMayFollow = alreadySet && !extra.contains("=");
        }
        line.addAll(List.of(command));
        return line;
    }
}
