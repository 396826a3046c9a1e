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
        @JsonPropertyDescription("WAL goes to all of them, and a backup to the first unless it names another.")
        @Required
        List<Repository> repositories,

        @JsonPropertyDescription("Unset: gz.") @Nullable Compression compression,

        @JsonPropertyDescription("Used where the Cluster has no stanza parameter. Unset: the Cluster's name.") @Nullable
        String stanza,

        @Default("OnFirstArchive") @Nullable StanzaCreation createStanza,
        @Nullable Log log,
        @Nullable Wal wal,
        @Nullable Data data,
        @Nullable Restoring restore) {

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

    /** From quietest to loudest. */
    public enum LogLevel {
        off,
        error,
        warn,
        info,
        detail,
        debug,
        trace
    }

    public record Log(@Nullable LogLevel levelStderr) {}

    public record Wal(
            @JsonPropertyDescription("Files pushed or fetched at a time. Unset: 1.") @Min(1) @Nullable
            Integer maxParallel,

            List<String> archiveAdditionalCommandArgs,
            List<String> restoreAdditionalCommandArgs) {}

    public record Data(
            @Min(1) @Nullable Integer jobs,
            @Nullable Boolean immediateCheckpoint,

            @JsonPropertyDescription("Annotations of each backup.")
            Map<String, String> tags,

            List<String> additionalCommandArgs) {}

    public record Restoring(@Min(1) @Nullable Integer jobs, List<String> additionalCommandArgs) {}

    /** An S3 bucket. */
    public record Repository(
            @Required @Size(min = 1) String bucket,
            @Required @Pattern("(/[a-zA-Z]*)+") String destinationPath,
            @Nullable String endpointURL,
            @Nullable SecretKey endpointCA,
            @Nullable Boolean disableVerifyTLS,
            @Pattern("^aes-256-cbc$") @Nullable String encryption,
            @Nullable SecretKey encryptionKey,
            @Nullable Credentials s3Credentials,
            @Nullable Retention retention) {

        public Credentials credentials() {
            return requireNonNullElse(s3Credentials, new Credentials(null, null, null, null, null));
        }

        /** Every Secret entry that it names. */
        public Stream<SecretKey> secrets() {
            return Stream.of(credentials().accessKeyId(), credentials().secretAccessKey(), endpointCA, encryptionKey)
                    .filter(Objects::nonNull);
        }
    }

    public record SecretKey(@Required String name, @Required String key) {}

    public record Credentials(
            @JsonPropertyDescription("shared, auto or web-id.") @Default("shared") @Nullable
            String keyType,

            @Nullable SecretKey accessKeyId,
            @Nullable SecretKey secretAccessKey,
            @Size(min = 1) @Nullable String region,

            @JsonPropertyDescription("host or path.") @Nullable
            String uriStyle) {

        public String keyTypeOrDefault() {
            return keyType == null || keyType.isEmpty() ? "shared" : keyType;
        }
    }

    public record Retention(
            @Min(1) @Max(9_999_999) @Nullable Integer full,
            @Nullable FullType fullType,
            @Min(1) @Max(9_999_999) @Nullable Integer diff,
            @Min(1) @Max(9_999_999) @Nullable Integer archive,
            @Nullable BackupKind archiveType,
            @Min(0) @Max(9_999_999) @Nullable Integer history) {}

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
