package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.SecretKeySelector;

/** How datasafed encrypts a Backup's files. */
public record EncryptionConfig(
        @JsonPropertyDescription("The algorithm, by datasafed's name for it.") @Default("AES-256-CFB")
        String algorithm,

        @JsonPropertyDescription("The Secret entry that holds the pass phrase.") @Required
        SecretKeySelector passPhraseSecretKeyRef) {}
