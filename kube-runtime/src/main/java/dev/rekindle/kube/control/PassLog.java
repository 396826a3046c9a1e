package dev.rekindle.kube.control;

import dev.rekindle.api.bus.Waiter;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.spi.LoggingEventBuilder;

/**
 * Gives every pass a reconcile ID and puts it on the pass's log lines, so that one pass can be followed in a busy log.
 * An object has one pass at a time, so the ID is found by the object, even across the event bus. Safe from any thread.
 */
final class PassLog {
    private final AtomicLong lastId = new AtomicLong();
    private final Map<Waiter, Long> running = new ConcurrentHashMap<>();

    void begin(Waiter waiter) {
        running.put(waiter, lastId.incrementAndGet());
    }

    void end(Waiter waiter) {
        running.remove(waiter);
    }

    /** Adds the ID of the waiter's pass to a log line, if a pass is running. */
    LoggingEventBuilder tag(LoggingEventBuilder line, Waiter waiter) {
        Long id = running.get(waiter);
        return id == null ? line : line.addKeyValue("reconcileID", id);
    }
}
