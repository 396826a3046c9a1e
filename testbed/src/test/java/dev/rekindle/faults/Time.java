package dev.rekindle.faults;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.TreeSet;

/** A clock that moves only when it is told to, and its timers. */
final class Time extends Clock {
    private static final Instant START = Instant.parse("2026-03-06T00:00:00Z");

    private record Timer(long due, int order, Runnable task) {}

    private final TreeSet<Timer> timers =
            new TreeSet<>(Comparator.comparingLong(Timer::due).thenComparingInt(Timer::order));
    private long elapsed;
    private int made;

    /** In milliseconds. */
    long elapsed() {
        return elapsed;
    }

    /** Gives a way to call it off. */
    Runnable after(long millis, Runnable task) {
        Timer timer = new Timer(elapsed + Math.max(0, millis), made++, task);
        timers.add(timer);
        return () -> timers.remove(timer);
    }

    /** Runs all that is due by then, and all that this makes due. */
    void pass(long millis) {
        elapsed += millis;
        while (!timers.isEmpty() && timers.first().due() <= elapsed) {
            timers.pollFirst().task().run();
        }
    }

    /** False if no timer comes before the limit. */
    boolean skipToNextTimer(long limit) {
        if (timers.isEmpty() || timers.first().due() > limit) {
            return false;
        }
        pass(timers.first().due() - elapsed);
        return true;
    }

    @Override
    public Instant instant() {
        return START.plusMillis(elapsed);
    }

    @Override
    public ZoneId getZone() {
        return ZoneOffset.UTC;
    }

    @Override
    public Clock withZone(ZoneId zone) {
        throw new UnsupportedOperationException();
    }
}
