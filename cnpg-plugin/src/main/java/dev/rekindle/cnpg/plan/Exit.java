package dev.rekindle.cnpg.plan;

import dev.rekindle.kube.model.Text;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * The result of one pgBackRest command.
 *
 * @param output the standard output
 * @param log the end of the standard error, with credentials masked
 */
public record Exit(String command, int code, String output, String log) {
    /**
     * Matches a warning that a repository could not be asked. FileMissingError and ArchiveMismatchError are left out:
     * they mean that the repository answered, and does not hold this database's WAL.
     */
    private static final Pattern OUTAGE =
            Pattern.compile("WARN: repo\\d+: \\[(?!FileMissingError]|ArchiveMismatchError])");

    private static final Pattern REPOSITORY_ERROR = Pattern.compile("repo\\d+: \\[(\\w+)]");

    /** The errors of one repository that have advice of their own. */
    private static final Map<String, Integer> CODES_BY_NAME = Map.of(
            "ArchiveMismatchError",
            44,
            "ArchiveDuplicateError",
            45,
            "FileMissingError",
            55,
            "FormatError",
            29,
            "CryptoError",
            95);

    public boolean succeeded() {
        return code == 0;
    }

    /**
     * Whether every repository confirmed that it lacks the WAL file. The exit code is not enough: archive-get also
     * exits with 1 if one repository was unreachable and the others lack the file.
     */
    public boolean definitelyAbsent() {
        return code == 1 && !OUTAGE.matcher(log).find();
    }

    /** Returns the standard output, or throws {@link #failure} if the command failed. */
    public String orThrow() {
        if (!succeeded()) {
            throw failure();
        }
        return output;
    }

    public PluginException failure() {
        PluginException.Code status =
                switch (cause()) {
                    case 1, 39, 49, 82, 101, 103, 104 -> PluginException.Code.UNAVAILABLE;
                    case 50 -> PluginException.Code.ABORTED;
                    default -> PluginException.Code.FAILED_PRECONDITION;
                };
        return new PluginException(
                status,
                "pgbackrest %s ended with %d. %s pgBackRest said:\n%s"
                        .formatted(command, code, advice(), Text.tail(log.strip(), 2000)));
    }

    /**
     * Gives the code of the error behind the exit. The codes 103 (no repository is valid) and 104 (some repository
     * failed) only sum up, and the log names each repository's own error.
     */
    private int cause() {
        if (code != 103 && code != 104) {
            return code;
        }
        return REPOSITORY_ERROR
                .matcher(log)
                .results()
                .map(error -> CODES_BY_NAME.get(error.group(1)))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(code);
    }

    private String advice() {
        return switch (cause()) {
            case 1 ->
                "A repository that may hold the file did not answer. Bring it back, or remove it from the Archive.";
            case 28, 44, 51 ->
                "The stanza belongs to another database, or to this one before a major upgrade that the plugin cannot verify. Give this Cluster a stanza of its own.";
            case 29, 95 -> "The repository cannot be decoded. Check the Archive's encryption and encryptionKey.";
            case 31, 32, 37 ->
                "pgBackRest rejects an option. Check the Archive's additional arguments and the Backup's parameters.";
            case 39, 49, 101, 103 ->
                "No repository could be used. Check the endpoint, the credentials, the CA and the stanza.";
            case 104 ->
                "Not every repository could do the work. Mend the repository that pgBackRest names, or remove it from the Archive.";
            case 45 ->
                "The repository has a different file of this name. Check that no other Cluster writes to the stanza.";
            case 46 ->
                "The sidecar's pgBackRest does not support this version of PostgreSQL. Build the plugin's image with a newer one.";
            case 50 -> "Another backup of the stanza is running. Try again when it has ended.";
            case 55 ->
                "A file is missing, often the stanza's own. Check the stanza's name and the Archive's createStanza.";
            case 56 ->
                "No primary answers in this Pod. After a failover, take the backup again. A replica cluster has no primary, so back up its source instead.";
            case 137 ->
                "pgBackRest was killed, most likely for memory. Raise the limit in the Archive's instanceSidecarConfiguration.";
            default -> "pgBackRest's output gives the cause.";
        };
    }
}
