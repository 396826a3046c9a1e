package dev.rekindle.api.bus;

import dev.rekindle.api.ObjectKey;

/**
 * The object on whose behalf something is read, and its controller. When the thing that was read changes, this object
 * gets another pass.
 */
public record Waiter(String controller, ObjectKey key) {
    public static final String RESTORE = "restore";
    public static final String OPS = "ops";
}
