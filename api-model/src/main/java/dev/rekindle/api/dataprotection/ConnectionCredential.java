package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import org.jspecify.annotations.Nullable;

/** The Secret, and the keys in it, that a Job logs in with. */
public record ConnectionCredential(
        @JsonPropertyDescription("The Secret, in the Job's namespace.") @Required
        String secretName,

        @JsonPropertyDescription("The key that holds the user's name.") @Default("username") @Nullable
        String usernameKey,

        @JsonPropertyDescription("The key that holds the password.") @Default("password") @Nullable
        String passwordKey,

        @JsonPropertyDescription(
                "The key that holds a host to use in place of the Pod's. A Restore into a KubeBlocks Pod refuses it.")
        @Nullable
        String hostKey,

        @JsonPropertyDescription("The key that holds a port to use in place of the Pod's.") @Nullable
        String portKey) {}
