package dev.rekindle.api.dataprotection;

import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.SecretKeySelector;

/** How datasafed encrypts a Backup's files. */
public record EncryptionConfig(
        @Default("AES-256-CFB") String algorithm, @Required SecretKeySelector passPhraseSecretKeyRef) {}
