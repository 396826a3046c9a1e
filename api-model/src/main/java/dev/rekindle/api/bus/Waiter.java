package dev.rekindle.api.bus;

import dev.rekindle.api.ObjectKey;

/** On whose behalf something is read: when it changes, this controller looks at this object again. */
public record Waiter(String controller, ObjectKey key) {
    public static final String RESTORE = "restore";
    public static final String OPS = "ops";
}
