package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** A variable that was offered to a Job, and the layer that it came from. */
public record EnvReceipt(
        @JsonPropertyDescription("The variable's name.") String name,

        @JsonPropertyDescription("The variable's value. It is absent if it may be a credential.") @Nullable
        String value,

        @JsonPropertyDescription("The layer that the variable came from, such as plan or verified.")
        String source,

        @JsonPropertyDescription("True if the layer offered the variable and the Job did not get it.") @Nullable
        Boolean dropped) {}
