package dev.rekindle.api.dataprotection;

import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import org.jspecify.annotations.Nullable;

/** The Secret, and the keys in it, that a Job logs in with. */
public record ConnectionCredential(
        @Required String secretName,
        @Default("username") @Nullable String usernameKey,
        @Default("password") @Nullable String passwordKey,
        @Nullable String hostKey,
        @Nullable String portKey) {}
