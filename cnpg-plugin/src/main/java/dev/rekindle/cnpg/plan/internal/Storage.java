package dev.rekindle.cnpg.plan.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.ArchiveConfiguration.Repository;
import dev.rekindle.api.cnpg.ArchiveConfiguration.SecretKey;
import dev.rekindle.api.cnpg.AzureCredentials;
import dev.rekindle.api.cnpg.GcsCredentials;
import dev.rekindle.cnpg.plan.PluginException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.node.ObjectNode;

/**
 * The service that holds a repository, and the pgBackRest settings that are particular to that service. Settings are
 * named without their prefix {@code repoN-}.
 */
public sealed interface Storage {
    /** Reads the entries of Secrets. */
    record Secrets(Function<SecretKey, String> value, Function<SecretKey, String> file) {}

    /** A repository is in S3 unless it has the credentials of another service. */
    static Storage of(Repository repository) {
        if (repository.azureCredentials() != null) {
            return new Azure(repository, repository.azureCredentials());
        }
        return repository.gcsCredentials() == null
                ? new S3(repository)
                : new Gcs(repository, repository.gcsCredentials());
    }

    /** Gives the settings that may stand on a command line. A setting that is unset has the value null. */
    void options(BiConsumer<String, @Nullable Object> set);

    /** Gives the settings that are passed in the environment. */
    void variables(Secrets secrets, BiConsumer<String, String> set);

    /** What tells this repository's service and account from another's. */
    String address();

    /**
     * Describes each mistake, in words that follow "repository 1".
     *
     * @param unset whether none of the sidecar's own variables gives a setting
     */
    Stream<String> faults(Predicate<String> unset);

    private static Stream<String> when(boolean faulty, String fault) {
        return faulty ? Stream.of(fault) : Stream.of();
    }

    /** Amazon S3, or a server that speaks its protocol. */
    record S3(Repository repository) implements Storage {
        private static final List<String> KEY_TYPES = List.of("shared", "auto", "web-id", "pod-id", "process");

        @Override
        public void options(BiConsumer<String, @Nullable Object> set) {
            set.accept("type", "s3");
            set.accept("s3-endpoint", repository.endpointURL());
            set.accept("s3-bucket", repository.bucket());
            set.accept("s3-uri-style", repository.credentials().uriStyle());
        }

        /** What the Archive leaves out may come from the sidecar's own variables. */
        @Override
        public void variables(Secrets secrets, BiConsumer<String, String> set) {
            ArchiveConfiguration.Credentials credentials = repository.credentials();
            if (repository.s3Credentials() != null) {
                set.accept("s3-key-type", credentials.keyTypeOrDefault());
            }
            Optional.ofNullable(credentials.region()).ifPresent(region -> set.accept("s3-region", region));
            if (credentials.keyTypeOrDefault().equals("shared")) {
                Optional.ofNullable(credentials.accessKeyId())
                        .map(secrets.value())
                        .ifPresent(id -> set.accept("s3-key", id));
                Optional.ofNullable(credentials.secretAccessKey())
                        .map(secrets.value())
                        .ifPresent(key -> set.accept("s3-key-secret", key));
            }
        }

        @Override
        public String address() {
            return String.valueOf(repository.endpointURL());
        }

        @Override
        public Stream<String> faults(Predicate<String> unset) {
            ArchiveConfiguration.Credentials credentials = repository.credentials();
            String keyType = credentials.keyTypeOrDefault();
            boolean lacksEndpoint =
                    requireNonNullElse(repository.endpointURL(), "").isEmpty() && unset.test("s3-endpoint");
            boolean needsKeys =
                    keyType.equals("shared") && (repository.s3Credentials() != null || unset.test("s3-key-type"));
            boolean lacksAKey = (credentials.accessKeyId() == null && unset.test("s3-key"))
                    || (credentials.secretAccessKey() == null && unset.test("s3-key-secret"));
            boolean knownStyle = Set.of("", "host", "path").contains(requireNonNullElse(credentials.uriStyle(), ""));
            return Stream.of(
                            when(lacksEndpoint, "has no endpointURL"),
                            when(
                                    credentials.region() == null && unset.test("s3-region"),
                                    "has no s3Credentials.region"),
                            when(
                                    !KEY_TYPES.contains(keyType),
                                    "has a keyType other than " + String.join(", ", KEY_TYPES)),
                            when(
                                    needsKeys && lacksAKey,
                                    "has keyType shared without both accessKeyId and secretAccessKey"),
                            when(!knownStyle, "has a uriStyle other than host or path"),
                            when(
                                    needsKeys && lacksAKey && repository.s3Credentials() == null,
                                    "has no credentials at all (the Go plugin's CRD drops azureCredentials and gcsCredentials)"))
                    .flatMap(Function.identity());
        }
    }

    /** Azure Blob Storage. */
    record Azure(Repository repository, AzureCredentials credentials) implements Storage {
        @Override
        public void options(BiConsumer<String, @Nullable Object> set) {
            set.accept("type", "azure");
            set.accept("azure-container", repository.bucket());
            set.accept("azure-key-type", credentials.keyTypeOrDefault());
            set.accept("azure-uri-style", credentials.uriStyle());
        }

        /** pgBackRest refuses the account and the endpoint on a command line too, as it does the key. */
        @Override
        public void variables(Secrets secrets, BiConsumer<String, String> set) {
            set.accept("azure-account", credentials.account());
            Optional.ofNullable(repository.endpointURL())
                    .filter(endpoint -> !endpoint.isEmpty())
                    .ifPresent(endpoint -> set.accept("azure-endpoint", endpoint));
            if (needsKey() && credentials.key() != null) {
                // Neither kind of key has white space, but a Secret that was made from a file often ends in a line
                // break.
                set.accept("azure-key", secrets.value().apply(credentials.key()).strip());
            }
        }

        private boolean needsKey() {
            return credentials.keyTypeOrDefault() != AzureCredentials.KeyType.auto;
        }

        @Override
        public String address() {
            return "azure %s %s".formatted(credentials.account(), repository.endpointURL());
        }

        @Override
        public Stream<String> faults(Predicate<String> unset) {
            return when(
                    needsKey() && credentials.key() == null && unset.test("azure-key"), "has no azureCredentials.key");
        }
    }

    /** Google Cloud Storage. */
    record Gcs(Repository repository, GcsCredentials credentials) implements Storage {
        @Override
        public void options(BiConsumer<String, @Nullable Object> set) {
            set.accept("type", "gcs");
            set.accept("gcs-endpoint", repository.endpointURL());
            set.accept("gcs-bucket", repository.bucket());
            set.accept("gcs-key-type", credentials.keyTypeOrDefault());
        }

        @Override
        public void variables(Secrets secrets, BiConsumer<String, String> set) {
            if (needsKey() && credentials.key() != null) {
                requireJsonObject(credentials.key(), secrets.value().apply(credentials.key()));
                set.accept("gcs-key", secrets.file().apply(credentials.key()));
            }
        }

        /** pgBackRest would quote any other text in its error, and the parser's own message quotes it too. */
        private static void requireJsonObject(SecretKey entry, String key) {
            try {
                Json.read(key, ObjectNode.class);
            } catch (JacksonException unreadable) {
                throw PluginException.refusal(
                        "Secret %s has no JSON object under the key %s. Store the service account's key file as it was downloaded, without encoding it again."
                                .formatted(entry.name(), entry.key()));
            }
        }

        private boolean needsKey() {
            return credentials.keyTypeOrDefault() != GcsCredentials.KeyType.auto;
        }

        @Override
        public String address() {
            return "gcs " + repository.endpointURL();
        }

        @Override
        public Stream<String> faults(Predicate<String> unset) {
            return when(needsKey() && credentials.key() == null && unset.test("gcs-key"), "has no gcsCredentials.key");
        }
    }

    /** The name of the variable from which pgBackRest takes a setting of the repository with this number. */
    static String variableName(int repository, String setting) {
        return "PGBACKREST_REPO%d_%s"
                .formatted(repository, setting.toUpperCase(Locale.ROOT).replace('-', '_'));
    }
}
