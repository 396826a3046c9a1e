package dev.rekindle.cnpg.plan;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.ArchiveConfiguration.Repository;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the mistakes in an Archive that its schema cannot catch. */
public final class ArchiveCheck {
    private static final int MAX_REPOSITORIES = 256;
    private static final String DROPS_WAL = "it reports WAL as archived after dropping it";
    private static final String SETS_TARGET = "the Cluster's recoveryTarget sets the target";

    private ArchiveCheck() {}

    /** A message that names every fault of the Archive, or nothing if the Archive is usable. */
    public static Optional<String> objection(Archive archive) {
        ArchiveConfiguration configuration = archive.configuration();
        List<Repository> repositories = configuration.repositories();
        List<String> faults = new ArrayList<>();
        if (repositories.isEmpty() || repositories.size() > MAX_REPOSITORIES) {
            faults.add(
                    "it has %d repositories, and needs from 1 to %d".formatted(repositories.size(), MAX_REPOSITORIES));
        }
        for (int index = 0; index < repositories.size(); index++) {
            String which = "repository " + (index + 1) + " ";
            faultsOf(repositories.get(index)).forEach(fault -> faults.add(which + fault));
        }
        if (configuration.dataOrDefault().tags().containsKey(Commands.NAME_ANNOTATION)) {
            faults.add("data.tags has the key " + Commands.NAME_ANNOTATION + ", which the plugin sets");
        }
        faults.addAll(forbiddenSettings(archive));
        if (faults.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of("Archive %s cannot be used: %s. Correct it."
                .formatted(ObjectKey.of(archive), String.join("; ", faults)));
    }

    private static List<String> forbiddenSettings(Archive archive) {
        List<String> push = archive.configuration().walOrDefault().archiveAdditionalCommandArgs();
        List<String> variables =
                archive.sidecar().env().stream().map(EnvVar::getName).toList();
        List<String> restore = archive.configuration().restoreOrDefault().additionalCommandArgs();
        return Stream.of(
                        forbidden(push, "--(archive-push-q|archive-queue).*", DROPS_WAL),
                        forbidden(variables, "PGBACKREST_ARCHIVE_(PUSH_)?QUEUE_MAX", DROPS_WAL),
                        forbidden(restore, "--(type|target.*|recovery-o.*)", SETS_TARGET))
                .flatMap(found -> found)
                .toList();
    }

    private static List<String> faultsOf(Repository repository) {
        ArchiveConfiguration.Credentials credentials = repository.credentials();
        String keyType = credentials.keyTypeOrDefault();
        Map<String, Boolean> faults = new LinkedHashMap<>();
        faults.put(
                "has a destinationPath that does not begin with /",
                !repository.destinationPath().startsWith("/"));
        faults.put(
                "has no endpointURL",
                requireNonNullElse(repository.endpointURL(), "").isEmpty());
        faults.put("has no s3Credentials.region", credentials.region() == null);
        faults.put(
                "has a keyType other than shared, auto or web-id",
                !Set.of("shared", "auto", "web-id").contains(keyType));
        faults.put(
                "has keyType shared without both accessKeyId and secretAccessKey",
                keyType.equals("shared")
                        && (credentials.accessKeyId() == null || credentials.secretAccessKey() == null));
        faults.put(
                "has a uriStyle other than host or path",
                !Set.of("", "host", "path").contains(requireNonNullElse(credentials.uriStyle(), "")));
        faults.put(
                "has encryption without an encryptionKey",
                repository.encryption() != null && repository.encryptionKey() == null);
        return faults.entrySet().stream()
                .filter(Map.Entry::getValue)
                .map(Map.Entry::getKey)
                .toList();
    }

    // The patterns are open-ended, because pgBackRest accepts any unambiguous prefix of an option's name.
    private static Stream<String> forbidden(List<String> settings, String pattern, String why) {
        return settings.stream()
                .map(setting -> setting.split("=", 2)[0])
                .filter(name -> name.matches(pattern))
                .map(name -> name + " is refused, since " + why);
    }
}
