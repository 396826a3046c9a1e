package dev.rekindle.kube;

import io.vertx.core.Context;
import java.time.Duration;

/**
 * One thread and its timers. The controllers and watches need nothing else of Vert.x, so a test can play time itself.
 */
@FunctionalInterface
public interface Loop {
    /** Runs the task later, never within this call, and returns a way to call it off. */
    Runnable schedule(Duration delay, Runnable task);

    default void soon(Runnable task) {
        schedule(Duration.ZERO, task);
    }

    /**
     * The loop of a Vert.x context. Schedule tasks only from that context. A delay of more than a day is cut to a day.
     */
    static Loop on(Context context) {
        return (delay, task) -> {
            if (delay.isNegative() || delay.isZero()) {
                context.runOnContext(ignored -> task.run());
                return () -> {};
            }
            long timer = context.owner()
                    .setTimer(
                            delay.toDays() > 0 ? Duration.ofDays(1).toMillis() : Math.max(1, delay.toMillis()),
                            id -> task.run());
            return () -> context.owner().cancelTimer(timer);
        };
    }
}
