package dev.rekindle.kube.model.internal;

import dev.rekindle.kube.model.Names;
import java.time.Duration;
import java.time.Instant;

/** Picks one of many things by a number, so that a decision about a random point stays a pure function. */
public final class Draws {
    private Draws() {}

    /** A number that is not negative, and that is always the same for one text. */
    public static long of(String seed) {
        return Long.parseLong(Names.digest(seed), 16);
    }

    /** Picks a whole second of the span, both ends included. */
    public static Instant second(Instant start, Instant end, long draw) {
        return start.plusSeconds(draw % seconds(start, end));
    }

    /** How many whole seconds the span holds, both ends included. */
    public static long seconds(Instant start, Instant end) {
        return Math.max(0, Duration.between(start, end).toSeconds()) + 1;
    }
}
