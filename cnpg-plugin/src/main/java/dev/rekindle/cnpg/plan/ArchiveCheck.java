package dev.rekindle.cnpg.plan;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.ArchiveConfiguration.Repository;
import dev.rekindle.cnpg.plan.internal.Storage;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the mistakes in an Archive that its schema cannot catch. */
public final class ArchiveCheck {
    private static final int MAX_REPOSITORIES = 256;
    private static final String DROPS_WAL = "it reports WAL as archived after dropping it";
    private static final String SETS_TARGET = "the Cluster's recoveryTarget sets the target";

    /** The work that has settings of its own. A mistake in those settings stops only that work. */
    public enum Work {
        ARCHIVING,
        BACKUP,
        RESTORE
    }

    private ArchiveCheck() {}

    /** A message that names every fault of the Archive, or nothing if the Archive has none. */
    public static Optional<String> objection(Archive archive) {
        return objection(archive, Set.of());
    }

    /**
     * Like {@link #objection(Archive)}, for a sidecar that has more variables than the Archive gives it.
     *
     * @param variables the names of those variables
     */
    public static Optional<String> objection(Archive archive, Set<String> variables) {
        return describe(
                archive,
                Stream.concat(
                        repositoryFaults(archive, variables),
                        Stream.of(Work.values()).flatMap(work -> faultsOf(archive, work))));
    }

    /** Names the faults that stop all work with the Archive. */
    public static Optional<String> objectionToRepositories(Archive archive, Set<String> variables) {
        return describe(archive, repositoryFaults(archive, variables));
    }

    /** Names the faults that stop only this work. */
    public static Optional<String> objectionTo(Work work, Archive archive) {
        return describe(archive, faultsOf(archive, work));
    }

    /**
     * Objects to reading from one Archive beside another, if either is set up by variables. The sidecar has one set of
     * variables for all its Archives, so the reading could reach the other Archive's repository.
     */
    public static Optional<String> objectionToReadingBeside(Archive source, Archive other) {
        if (!(needsVariables(source) || needsVariables(other))
                || repositoryVariablesOf(source).equals(repositoryVariablesOf(other))) {
            return Optional.empty();
        }
        return Optional.of(
                "Archive %s cannot be read beside Archive %s: one of them is set up by PGBACKREST_REPO variables, which differ between the two, and the sidecar has one set of variables. Describe both repositories by their fields, or add the second Archive to the Cluster after the recovery."
                        .formatted(ObjectKey.of(source), Meta.name(other)));
    }

    private static boolean needsVariables(Archive archive) {
        return faultsOf(archive.configuration().repositories(), Set.of())
                .findAny()
                .isPresent();
    }

    private static Set<EnvVar> repositoryVariablesOf(Archive archive) {
        return archive.sidecar().env().stream()
                .filter(variable -> variable.getName().startsWith("PGBACKREST_REPO"))
                .collect(toSet());
    }

    private static Optional<String> describe(Archive archive, Stream<String> faults) {
        return Optional.of(faults.collect(joining("; ")))
                .filter(all -> !all.isEmpty())
                .map(all -> "Archive %s cannot be used: %s. Correct it.".formatted(ObjectKey.of(archive), all));
    }

    private static Stream<String> faultsOf(Archive archive, Work work) {
        ArchiveConfiguration configuration = archive.configuration();
        return switch (work) {
            case ARCHIVING ->
                Stream.concat(
                        forbidden(
                                configuration.walOrDefault().archiveAdditionalCommandArgs(),
                                "--(archive-push-q|archive-queue).*",
                                DROPS_WAL),
                        forbidden(variablesOf(archive), "PGBACKREST_ARCHIVE_(PUSH_)?QUEUE_MAX", DROPS_WAL));
            case BACKUP ->
                configuration.dataOrDefault().tags().keySet().stream()
                        .filter(Commands.NAME_ANNOTATION::equals)
                        .map(key -> "data.tags has the key " + key + ", which the plugin sets");
            case RESTORE ->
                forbidden(
                        configuration.restoreOrDefault().additionalCommandArgs(),
                        "--(type|target.*|recovery-o.*)",
                        SETS_TARGET);
        };
    }

    private static List<String> variablesOf(Archive archive) {
        return archive.sidecar().env().stream().map(EnvVar::getName).toList();
    }

    /** pgBackRest takes any setting from a variable too, so a setting is missing only if no variable gives it. */
    private static Stream<String> repositoryFaults(Archive archive, Set<String> otherVariables) {
        Set<String> variables = Stream.concat(variablesOf(archive).stream(), otherVariables.stream())
                .collect(toSet());
        return faultsOf(archive.configuration().repositories(), variables);
    }

    private static Stream<String> faultsOf(List<Repository> repositories, Set<String> variables) {
        boolean none =
                repositories.isEmpty() && variables.stream().noneMatch(name -> name.matches("PGBACKREST_REPO\\d+_.+"));
        if (none || repositories.size() > MAX_REPOSITORIES) {
            return Stream.of(
                    "it has %d repositories, and needs from 1 to %d".formatted(repositories.size(), MAX_REPOSITORIES));
        }
        return IntStream.rangeClosed(1, repositories.size())
                .boxed()
                .flatMap(number -> faultsOf(number, repositories.get(number - 1), variables));
    }

    private static Stream<String> faultsOf(int number, Repository repository, Set<String> variables) {
        long services = Stream.of(
                        repository.s3Credentials(), repository.azureCredentials(), repository.gcsCredentials())
                .filter(Objects::nonNull)
                .count();
        List<String> faults = new ArrayList<>();
        if (!repository.destinationPath().startsWith("/")) {
            faults.add("has a destinationPath that does not begin with /");
        }
        if (services > 1) {
            faults.add("has more than one of s3Credentials, azureCredentials and gcsCredentials");
        }
        Storage.of(repository)
                .faults(setting -> !variables.contains(Storage.variableName(number, setting)))
                .forEach(faults::add);
        if (repository.encryption() != null && repository.encryptionKey() == null) {
            faults.add("has encryption without an encryptionKey");
        }
        return faults.stream().map(fault -> "repository " + number + " " + fault);
    }

    // The patterns are open-ended, because pgBackRest accepts any unambiguous prefix of an option's name.
    private static Stream<String> forbidden(List<String> settings, String pattern, String why) {
        return settings.stream()
                .map(setting -> setting.split("=", 2)[0])
                .filter(name -> name.matches(pattern))
                .map(name -> name + " is refused, since " + why);
    }
}
