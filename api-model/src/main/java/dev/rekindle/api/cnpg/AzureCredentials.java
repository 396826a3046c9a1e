package dev.rekindle.api.cnpg;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import org.jspecify.annotations.Nullable;

/** How pgBackRest logs in to Azure Blob Storage. */
public record AzureCredentials(
        @JsonPropertyDescription("The storage account's name.") @Required @Size(min = 1)
        String account,

        @JsonPropertyDescription(
                "Whether key is the account's key (shared) or a shared access signature (sas). With auto, the node's managed identity is used. Unset: shared.")
        @Nullable
        KeyType keyType,

        @JsonPropertyDescription("The key or signature. It is needed unless keyType is auto.")
        ArchiveConfiguration.@Nullable SecretKey key,

        @JsonPropertyDescription("Whether the account's name is part of the host or of the path. Unset: host.")
        @Nullable
        UriStyle uriStyle) {

    public enum KeyType {
        shared,
        sas,
        auto
    }

    public enum UriStyle {
        host,
        path
    }

    public KeyType keyTypeOrDefault() {
        return requireNonNullElse(keyType, KeyType.shared);
    }
}
