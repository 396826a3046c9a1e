package dev.rekindle.cnpg.sidecar;

import static java.util.stream.Collectors.toMap;

import dev.rekindle.cnpg.plan.Catalog;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Chooses the form in which pgBackRest gets each encryption pass phrase that is not ASCII. That is the Secret's exact
 * bytes, as with the Go plugin. Release 77490fa lost such bytes on the way, and the stanzas that it encrypted open only
 * with that mangled form. They keep it, since a stanza's pass phrase cannot be changed.
 */
final class Passphrases {
    private static final Logger LOG = LoggerFactory.getLogger(Passphrases.class);

    /** For each stanza whose repositories have all been opened, the repositories that need the mangled form. */
    private final Map<String, Set<Integer>> mangledIn = new ConcurrentHashMap<>();

    /**
     * Sets pgBackRest up with the form of each pass phrase that opens its repository.
     *
     * @param passphrases the Secrets' bytes, by the number of the repository
     * @param setUp makes a pgBackRest that gets the given variables exactly, and all others as the release passed them
     */
    PgBackRest open(Map<Integer, byte[]> passphrases, Function<ExactVariables, PgBackRest> setUp)
            throws IOException, InterruptedException {
        Map<Integer, byte[]> special = new HashMap<>(passphrases);
        special.values().removeIf(Passphrases::isAscii);
        PgBackRest exact = setUp.apply(variablesOf(special));
        if (special.isEmpty()) {
            return exact;
        }
        Set<Integer> known = mangledIn.get(exact.commands().identity());
        special.keySet().removeAll(known == null ? findMangled(exact, setUp.apply(ExactVariables.NONE)) : known);
        return setUp.apply(variablesOf(special));
    }

    private Set<Integer> findMangled(PgBackRest exact, PgBackRest asReleased) throws IOException, InterruptedException {
        Catalog withExact = exact.catalog();
        Set<Integer> mangled = new HashSet<>(withExact.unreadableRepositories());
        if (!mangled.isEmpty()) {
            mangled.retainAll(asReleased.catalog().openedRepositories());
        }
        // A repository that is down, or that lacks the stanza so far, is asked again the next time.
        if (mangled.containsAll(withExact.unreadableRepositories()) && !withExact.incomplete()) {
            mangledIn.put(exact.commands().identity(), mangled);
            mangled.forEach(repository -> LOG.warn(
                    "In repository {}, the {} was encrypted with a mangled pass phrase by an earlier release. Only Rekindle can open it. See docs/cloudnativepg.md.",
                    repository,
                    exact));
        }
        return mangled;
    }

    private static boolean isAscii(byte[] bytes) {
        return IntStream.range(0, bytes.length).allMatch(index -> bytes[index] >= 0);
    }

    private static ExactVariables variablesOf(Map<Integer, byte[]> passphrases) {
        return new ExactVariables(passphrases.entrySet().stream()
                .collect(toMap(
                        repository -> "PGBACKREST_REPO" + repository.getKey() + "_CIPHER_PASS", Map.Entry::getValue)));
    }
}
