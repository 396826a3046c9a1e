package dev.rekindle.api.cnpg;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How pgBackRest is run. */
public record ArchiveConfiguration(
        @JsonPropertyDescription(
                "The buckets or containers. WAL goes to every repository, and a backup goes to the first unless it names another.")
        @Required
        List<Repository> repositories,

        @JsonPropertyDescription("How WAL and backups are compressed. Unset: gz.") @Nullable
        Compression compression,

        @JsonPropertyDescription("The stanza of a Cluster that has no stanza parameter. Unset: the Cluster's name.")
        @Nullable
        String stanza,

        @JsonPropertyDescription(
                "When the plugin creates a missing stanza: with the first WAL file or backup, only with a backup, or never.")
        @Default("OnFirstArchive")
        @Nullable
        StanzaCreation createStanza,

        @JsonPropertyDescription("Settings of pgBackRest's log.") @Nullable
        Log log,

        @JsonPropertyDescription("Settings for archiving and fetching WAL.") @Nullable
        Wal wal,

        @JsonPropertyDescription("Settings for backups.") @Nullable
        Data data,

        @JsonPropertyDescription("Settings for restores.") @Nullable
        Restoring restore) {

    public enum Compression {
        gz,
        bz2,
        lz4,
        zst
    }

    public enum StanzaCreation {
        OnFirstArchive,
        OnBackup,
        Disabled
    }

    /** pgBackRest's log levels, from quietest to loudest. */
    public enum LogLevel {
        off,
        error,
        warn,
        info,
        detail,
        debug,
        trace
    }

    public record Log(
            @JsonPropertyDescription("How much pgBackRest logs. Unset: warn, which is also the least that is used.")
            @Nullable
            LogLevel levelStderr) {}

    public record Wal(
            @JsonPropertyDescription("How many WAL files are pushed or fetched at a time. Unset: 1.") @Min(1) @Nullable
            Integer maxParallel,

            @JsonPropertyDescription("More arguments for pgbackrest archive-push.")
            List<String> archiveAdditionalCommandArgs,

            @JsonPropertyDescription("More arguments for pgbackrest archive-get.")
            List<String> restoreAdditionalCommandArgs) {}

    public record Data(
            @JsonPropertyDescription("The number of parallel processes: pgBackRest's process-max.") @Min(1) @Nullable
            Integer jobs,

            @JsonPropertyDescription("Starts a backup with an immediate checkpoint: pgBackRest's start-fast.") @Nullable
            Boolean immediateCheckpoint,

            @JsonPropertyDescription("Annotations of each backup.")
            Map<String, String> tags,

            @JsonPropertyDescription("More arguments for pgbackrest backup.")
            List<String> additionalCommandArgs) {}

    public record Restoring(
            @JsonPropertyDescription("The number of parallel processes: pgBackRest's process-max.") @Min(1) @Nullable
            Integer jobs,

            @JsonPropertyDescription(
                    "More arguments for pgbackrest restore. Those that set a recovery target are refused.")
            List<String> additionalCommandArgs) {}

    /** An S3 bucket, a container of Azure Blob Storage or a bucket of Google Cloud Storage. */
    public record Repository(
            @JsonPropertyDescription("The name of the bucket, or of the Azure container.") @Required @Size(min = 1)
            String bucket,

            @JsonPropertyDescription("The folder in the bucket. It must start with a slash.")
            @Required
            @Pattern("(/[a-zA-Z]*)+")
            String destinationPath,

            @JsonPropertyDescription(
                    "The server's address. S3 needs it, unless a variable of the sidecar gives it. For Azure, leave out the account's name. Unset for Azure or GCS: the public service.")
            @Nullable
            String endpointURL,

            @JsonPropertyDescription("The certificate of the authority that signed the server's certificate.") @Nullable
            SecretKey endpointCA,

            @JsonPropertyDescription("Accepts any certificate from the server.") @Nullable
            Boolean disableVerifyTLS,

            @JsonPropertyDescription("The cipher with which pgBackRest encrypts the files. Unset: none.")
            @Pattern("^aes-256-cbc$")
            @Nullable
            String encryption,

            @JsonPropertyDescription("The pass phrase for that cipher.") @Nullable
            SecretKey encryptionKey,

            @JsonPropertyDescription("How to log in to an S3 server.") @Nullable
            Credentials s3Credentials,

            @JsonPropertyDescription(
                    "How long backups and WAL are kept. Retention is applied after each backup into this repository.")
            @Nullable
            Retention retention,

            @JsonPropertyDescription("Makes this a repository in Azure Blob Storage, and says how to log in.") @Nullable
            AzureCredentials azureCredentials,

            @JsonPropertyDescription("Makes this a repository in Google Cloud Storage, and says how to log in.")
            @Nullable
            GcsCredentials gcsCredentials) {

        /** An S3 repository. */
        public Repository(
                String bucket,
                String destinationPath,
                @Nullable String endpointURL,
                @Nullable SecretKey endpointCA,
                @Nullable Boolean disableVerifyTLS,
                @Nullable String encryption,
                @Nullable SecretKey encryptionKey,
                @Nullable Credentials s3Credentials,
                @Nullable Retention retention) {
            this(
                    bucket,
                    destinationPath,
                    endpointURL,
                    endpointCA,
                    disableVerifyTLS,
                    encryption,
                    encryptionKey,
                    s3Credentials,
                    retention,
                    null,
                    null);
        }

        public Credentials credentials() {
            return requireNonNullElse(s3Credentials, new Credentials(null, null, null, null, null));
        }

        /** Every Secret entry that this repository names. */
        public Stream<SecretKey> secrets() {
            return Stream.of(
                            credentials().accessKeyId(),
                            credentials().secretAccessKey(),
                            endpointCA,
                            encryptionKey,
                            azureCredentials == null ? null : azureCredentials.key(),
                            gcsCredentials == null ? null : gcsCredentials.key())
                    .filter(Objects::nonNull);
        }
    }

    public record SecretKey(
            @JsonPropertyDescription("The name of a Secret in the Archive's namespace.") @Required
            String name,

            @JsonPropertyDescription("The key in that Secret.") @Required
            String key) {}

    public record Credentials(
            @JsonPropertyDescription("pgBackRest's repo-s3-key-type: shared, auto, web-id, pod-id or process.")
            @Default("shared")
            @Nullable
            String keyType,

            @JsonPropertyDescription("The access key's ID. It is needed with keyType shared.") @Nullable
            SecretKey accessKeyId,

            @JsonPropertyDescription("The secret access key. It is needed with keyType shared.") @Nullable
            SecretKey secretAccessKey,

            @JsonPropertyDescription("The bucket's region. It is needed unless a variable of the sidecar gives it.")
            @Size(min = 1)
            @Nullable
            String region,

            @JsonPropertyDescription("How the bucket is addressed: host or path.") @Nullable
            String uriStyle) {

        public String keyTypeOrDefault() {
            return keyType == null || keyType.isEmpty() ? "shared" : keyType;
        }
    }

    public record Retention(
            @JsonPropertyDescription(
                    "pgBackRest's repo-retention-full: how many full backups to keep, or for how many days.")
            @Min(1)
            @Max(9_999_999)
            @Nullable
            Integer full,

            @JsonPropertyDescription("Whether full is a count of backups or a time in days.") @Nullable
            FullType fullType,

            @JsonPropertyDescription("pgBackRest's repo-retention-diff: how many differential backups to keep.")
            @Min(1)
            @Max(9_999_999)
            @Nullable
            Integer diff,

            @JsonPropertyDescription(
                    "pgBackRest's repo-retention-archive: for how many backups to keep continuous WAL.")
            @Min(1)
            @Max(9_999_999)
            @Nullable
            Integer archive,

            @JsonPropertyDescription("The type of backup that archive counts.") @Nullable
            BackupKind archiveType,

            @JsonPropertyDescription(
                    "pgBackRest's repo-retention-history: for how many days to keep the manifests of expired backups.")
            @Min(0)
            @Max(9_999_999)
            @Nullable
            Integer history) {}

    public enum FullType {
        count,
        time
    }

    public enum BackupKind {
        full,
        diff,
        incr
    }

    public Wal walOrDefault() {
        return requireNonNullElse(wal, new Wal(null, List.of(), List.of()));
    }

    public Data dataOrDefault() {
        return requireNonNullElse(data, new Data(null, null, Map.of(), List.of()));
    }

    public Restoring restoreOrDefault() {
        return requireNonNullElse(restore, new Restoring(null, List.of()));
    }

    public int parallelism() {
        return requireNonNullElse(walOrDefault().maxParallel(), 1);
    }

    public LogLevel logLevel() {
        return Optional.ofNullable(log).map(Log::levelStderr).orElse(LogLevel.warn);
    }

    public StanzaCreation stanzaCreation() {
        return requireNonNullElse(createStanza, StanzaCreation.OnFirstArchive);
    }
}
