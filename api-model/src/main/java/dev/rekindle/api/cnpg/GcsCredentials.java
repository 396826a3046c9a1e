package dev.rekindle.api.cnpg;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** How pgBackRest logs in to Google Cloud Storage. */
public record GcsCredentials(
        @JsonPropertyDescription(
                "Whether to log in with a service account's key (service), or as the Pod's workload identity (auto). Unset: service.")
        @Nullable
        KeyType keyType,

        @JsonPropertyDescription("The service account's key, in JSON. It is needed unless keyType is auto.")
        ArchiveConfiguration.@Nullable SecretKey key) {

    public enum KeyType {
        service,
        auto
    }

    public KeyType keyTypeOrDefault() {
        return requireNonNullElse(keyType, KeyType.service);
    }
}
