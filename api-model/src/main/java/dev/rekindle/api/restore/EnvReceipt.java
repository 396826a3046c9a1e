package dev.rekindle.api.restore;

import org.jspecify.annotations.Nullable;

/**
 * A variable given to a Job, and the layer it came from.
 *
 * @param value absent where it may be a credential
 * @param dropped set when the layer offered the variable and the Job did not get it
 */
public record EnvReceipt(
        String name,
        @Nullable String value,
        String source,
        @Nullable Boolean dropped) {}
