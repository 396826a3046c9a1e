package dev.rekindle.cnpg.plan;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.ArchiveConfiguration.LogLevel;
import dev.rekindle.api.cnpg.ArchiveConfiguration.Repository;
import dev.rekindle.cnpg.plan.internal.ExtraArguments;
import dev.rekindle.cnpg.plan.internal.Storage;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Builds pgBackRest's command lines for one stanza of one Archive. Credentials are passed only in the environment. */
public record Commands(ArchiveConfiguration configuration, String stanza, String dataDirectory, String scratch) {
    public static final String NAME_ANNOTATION = "cnpg-backup-name";

    /**
     * The parameters that a Backup may set. They become options of a process that holds the repository's credentials,
     * so only harmless options are allowed.
     */
    private static final List<String> BACKUP_PARAMETERS = List.of(
            "type",
            "repo",
            "process-max",
            "start-fast",
            "compress-type",
            "compress-level",
            "checksum-page",
            "delta",
            "resume",
            "expire-auto",
            "buffer-size",
            "db-timeout",
            "protocol-timeout");

    /**
     * A digest that is the same for two configurations exactly when they name the same stanza in the same repositories.
     */
    public String identity() {
        List<List<String>> locations = configuration.repositories().stream()
                .map(repository ->
                        List.of(Storage.of(repository).address(), repository.bucket(), repository.destinationPath()))
                .toList();
        return Names.digest(Json.write(List.of(stanza, locations)));
    }

    public List<String> info() {
        return stanzaOptions().set("output", "json").line(List.of(), "info");
    }

    /** Describes one backup, including its tablespaces. */
    public List<String> info(Catalog.Entry backup) {
        return stanzaOptions()
                .set("output", "json")
                .set("repo", backup.repository())
                .set("set", backup.label())
                .line(List.of(), "info");
    }

    public List<String> infoOfAllStanzas() {
        return commonOptions().set("output", "json").line(List.of(), "info");
    }

    /** Creates the stanza without connecting to PostgreSQL, so that it works on a standby too. */
    public List<String> createStanza() {
        return databaseOptions().set("online", "n").line(List.of(), "stanza-create");
    }

    /** Makes the database in the data directory the stanza's current one. The earlier one's backups and WAL stay. */
    public List<String> upgradeStanza() {
        return databaseOptions().set("online", "n").line(List.of(), "stanza-upgrade");
    }

    public List<String> push(String file) {
        return databaseOptions()
                .set("compress-type", configuration.compression())
                .line(configuration.walOrDefault().archiveAdditionalCommandArgs(), "archive-push", file);
    }

    public List<String> fetch(String name, String destination) {
        return databaseOptions()
                .line(configuration.walOrDefault().restoreAdditionalCommandArgs(), "archive-get", name, destination);
    }

    /**
     * Lists the archived WAL files whose names begin with a prefix of sixteen digits. With an empty prefix, it lists
     * those prefixes and the history files.
     */
    public List<String> listWal(int repository, String archiveId, String prefix) {
        return commonOptions().set("repo", repository).line(List.of(), "repo-ls", walPath(archiveId, prefix));
    }

    /** Prints a history file. Unlike {@link #fetch}, it needs no data directory. */
    public List<String> readWal(int repository, String archiveId, String name) {
        return commonOptions().set("repo", repository).line(List.of(), "repo-get", walPath(archiveId, name));
    }

    /** Lists the manifests of one year's backups. pgBackRest keeps them after the backups have expired. */
    public List<String> listBackupHistory(int repository, String year) {
        return commonOptions()
                .set("repo", repository)
                .line(List.of(), "repo-ls", "backup/%s/backup.history/%s".formatted(stanza, year));
    }

    private String walPath(String archiveId, String name) {
        return "archive/%s/%s%s".formatted(stanza, archiveId, name.isEmpty() ? "" : "/" + name);
    }

    public List<String> backup(String name, Map<String, String> parameters) {
        requireAllowed(parameters);
        ArchiveConfiguration.Data data = configuration.dataOrDefault();
        Arguments arguments = databaseOptions()
                .set("pg1-user", "postgres")
                .set("pg1-socket-path", scratch + "/run")
                // pgBackRest's check would reject CloudNativePG's archive_command, which does not mention pgBackRest.
                // The sidecar checks the backup's WAL instead.
                .set("archive-check", "n")
                .set("compress-type", configuration.compression())
                .set("process-max", data.jobs())
                .set("start-fast", Boolean.TRUE.equals(data.immediateCheckpoint()) ? "y" : null);
        new TreeMap<>(parameters).forEach(arguments::set);
        // Older backups must stay until the new backup is known to be restorable.
        withRetention(arguments).set("expire-auto", "n");
        arguments.annotate(NAME_ANNOTATION, name);
        new TreeMap<>(data.tags()).forEach(arguments::annotate);
        return arguments.line(data.additionalCommandArgs(), "backup");
    }

    private static void requireAllowed(Map<String, String> parameters) {
        List<String> unknown = parameters.keySet().stream()
                .filter(key -> !BACKUP_PARAMETERS.contains(key))
                .sorted()
                .toList();
        if (!unknown.isEmpty()) {
            throw new PluginException(
                    PluginException.Code.INVALID_ARGUMENT,
                    "The Backup has parameters that are not allowed: %s. Allowed are %s. Put other options in the Archive's data.additionalCommandArgs."
                            .formatted(Text.list(unknown), String.join(", ", BACKUP_PARAMETERS)));
        }
    }

    /**
     * Applies retention after a good backup. There is no command if the Backup or the Archive turns expire-auto off.
     */
    public Optional<List<String>> expire(Catalog.Entry backup, Map<String, String> parameters) {
        List<String> extras = configuration.dataOrDefault().additionalCommandArgs();
        boolean wanted = parameters.containsKey("expire-auto")
                ? !"n".equals(parameters.get("expire-auto"))
                : Collections.disjoint(extras, List.of("--no-expire-auto", "--expire-auto=n"));
        if (!wanted) {
            return Optional.empty();
        }
        List<String> retentionExtras = ExtraArguments.matching(extras, "(repo\\d*-)?retention-.*").stream()
                .map(ExtraArguments.Option::argument)
                .toList();
        return Optional.of(
                withRetention(lockOptions()).set("repo", backup.repository()).line(retentionExtras, "expire"));
    }

    /** Deletes this backup and no other. */
    public List<String> discard(Catalog.Entry backup) {
        return lockOptions()
                .set("repo", backup.repository())
                .set("set", backup.label())
                .line(List.of(), "expire");
    }

    private Arguments withRetention(Arguments arguments) {
        eachRepository((prefix, repository) -> Optional.ofNullable(repository.retention())
                .ifPresent(keep -> arguments
                        .set(prefix + "retention-full", keep.full())
                        .set(prefix + "retention-full-type", keep.fullType())
                        .set(prefix + "retention-diff", keep.diff())
                        .set(prefix + "retention-archive", keep.archive())
                        .set(prefix + "retention-archive-type", keep.archiveType())
                        .set(prefix + "retention-history", keep.history())));
        return arguments;
    }

    /**
     * Restores a backup. The timeline is passed only so that pgBackRest checks the backup against it: CloudNativePG
     * sets the recovery target itself.
     */
    public List<String> restore(Catalog.Entry backup, String timeline) {
        return databaseOptions()
                .set("repo", backup.repository())
                .set("set", backup.label())
                .set("target-timeline", timeline)
                .set("process-max", configuration.restoreOrDefault().jobs())
                .line(configuration.restoreOrDefault().additionalCommandArgs(), "restore");
    }

    private Arguments databaseOptions() {
        return lockOptions().set("pg1-path", dataDirectory);
    }

    private Arguments lockOptions() {
        return stanzaOptions().set("lock-path", scratch + "/tmp/pgbackrest");
    }

    private Arguments stanzaOptions() {
        return commonOptions().set("stanza", stanza);
    }

    private Arguments commonOptions() {
        // The level is never below warn: only a warning tells an unreachable repository from an absent file.
        LogLevel level = Collections.max(List.of(configuration.logLevel(), LogLevel.warn));
        Arguments arguments = new Arguments()
                .set("log-level-stderr", level)
                .set("log-level-console", "off")
                .set("log-level-file", "off")
                .set("log-timestamp", "n");
        eachRepository((prefix, repository) -> {
            Storage.of(repository).options((option, value) -> arguments.set(prefix + option, value));
            arguments
                    .set(prefix + "path", repository.destinationPath())
                    .set(
                            prefix + "storage-verify-tls",
                            Boolean.TRUE.equals(repository.disableVerifyTLS()) ? "n" : null);
        });
        return arguments;
    }

    private void eachRepository(BiConsumer<String, Repository> action) {
        for (int index = 0; index < configuration.repositories().size(); index++) {
            action.accept(
                    "repo" + (index + 1) + "-", configuration.repositories().get(index));
        }
    }

    /**
     * Builds the environment variables that give pgBackRest access to the repositories.
     *
     * @param secret gives the value of a Secret's entry
     * @param file gives the path of a file that holds such a value
     */
    public Map<String, String> environment(
            Function<ArchiveConfiguration.SecretKey, String> secret,
            Function<ArchiveConfiguration.SecretKey, String> file) {
        // The spool path is set by a variable, because only some commands accept the option. A restore clears that
        // directory.
        Map<String, String> variables = new HashMap<>(Map.of("PGBACKREST_SPOOL_PATH", scratch + "/pgbackrest-spool"));
        for (int index = 0; index < configuration.repositories().size(); index++) {
            int number = index + 1;
            Repository repository = configuration.repositories().get(index);
            BiConsumer<String, String> set =
                    (setting, value) -> variables.put(Storage.variableName(number, setting), value);
            Storage.of(repository).variables(new Storage.Secrets(secret, file), set);
            if (repository.encryption() != null) {
                set.accept("cipher-type", repository.encryption());
                set.accept("cipher-pass", secret.apply(requireNonNull(repository.encryptionKey())));
            }
            if (repository.endpointCA() != null) {
                set.accept("storage-ca-file", file.apply(repository.endpointCA()));
            }
        }
        return variables;
    }

    /**
     * Whether Kubernetes set this variable for a Service whose name begins with pgbackrest. pgBackRest would take such
     * a variable for an option.
     */
    public static boolean isServiceLink(String name, String value) {
        return name.matches("PGBACKREST_(.*_)?(SERVICE_HOST|SERVICE_PORT(_.*)?|PORT_\\d+_(TCP|UDP|SCTP)(_.*)?)")
                || (name.matches("PGBACKREST_(.*_)?PORT") && value.contains("://"));
    }
}
