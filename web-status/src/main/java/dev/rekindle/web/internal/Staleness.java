package dev.rekindle.web.internal;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Knows since when the caches have been cut off from the API server. It is safe from any thread. */
public final class Staleness {

    /** A watch that ends in an error is taken up again well within this time, if the API server is there. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final BooleanSupplier interrupted;
    private final Clock clock;
    private Optional<Instant> firstSeen = Optional.empty();

    public Staleness(BooleanSupplier interrupted, Clock clock) {
        this.interrupted = interrupted;
        this.clock = clock;
    }

    /** Looks at the caches, and gives the time at which they were first seen to be cut off. Call it several times a second. */
    public synchronized Optional<Instant> since() {
        Instant now = clock.instant();
        firstSeen = interrupted.getAsBoolean() ? Optional.of(firstSeen.orElse(now)) : Optional.empty();
        return firstSeen
                .filter(first -> now.isAfter(first.plus(PATIENCE)))
                .map(first -> first.truncatedTo(ChronoUnit.SECONDS));
    }

    public void register(MeterRegistry meters) {
        Gauge.builder(
                        "rekindle.cache.stale.seconds",
                        () -> since().map(first ->
                                        Duration.between(first, clock.instant()).toSeconds())
                                .orElse(0L))
                .description("How long this replica has been cut off from the API server")
                .register(meters);
    }
}
