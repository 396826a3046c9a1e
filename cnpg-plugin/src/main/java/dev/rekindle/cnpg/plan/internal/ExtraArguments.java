package dev.rekindle.cnpg.plan.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads options from the extra arguments that an Archive gives a pgBackRest command. */
public final class ExtraArguments {
    private ExtraArguments() {}

    /** An option's name, without its dashes, and its value. */
    public record Option(String name, String value) {
        public String argument() {
            return "--" + name + "=" + value;
        }
    }

    /** Gives the options whose names match the pattern. A value may follow an equals sign, or be the next argument. */
    public static List<Option> matching(List<String> arguments, String namePattern) {
        List<Option> options = new ArrayList<>();
        for (int index = 0; index < arguments.size(); index++) {
            List<String> parts = List.of(arguments.get(index).split("=", 2));
            boolean hasValue = parts.size() == 2 || index + 1 < arguments.size();
            if (parts.get(0).matches("--" + namePattern) && hasValue) {
                options.add(new Option(
                        parts.get(0).substring(2), parts.size() == 2 ? parts.get(1) : arguments.get(index + 1)));
            }
        }
        return options;
    }

    /** Gives the directory into which a restore with these arguments puts a tablespace. */
    public static String tablespacePath(List<String> restoreArguments, String name, String oid, String original) {
        Optional<String> mapped = matching(restoreArguments, "tablespace-map").stream()
                .map(option -> List.of(option.value().split("=", 2)))
                .filter(pair -> pair.size() == 2 && List.of(name, oid).contains(pair.get(0)))
                .map(pair -> pair.get(1))
                .findFirst();
        Optional<String> mappedWithAll = matching(restoreArguments, "tablespace-map-all").stream()
                .findFirst()
                .map(option -> option.value().replaceAll("/+$", "") + "/" + name);
        return mapped.or(() -> mappedWithAll).orElse(original);
    }
}
