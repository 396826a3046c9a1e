package dev.rekindle.kube;

import java.time.Duration;

/** A delay that doubles with each failure, up to a ceiling, and never gives up. */
public record Backoff(Duration first, Duration ceiling) {
    public Duration after(int failures) {
        Duration delay = first.multipliedBy(1L << Math.min(failures, 30));
        return delay.compareTo(ceiling) < 0 ? delay : ceiling;
    }
}
