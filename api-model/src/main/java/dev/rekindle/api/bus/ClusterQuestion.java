package dev.rekindle.api.bus;

import dev.rekindle.api.ObjectKey;
import java.time.Instant;
import java.util.Optional;

/** Asks what it takes to bring back the Cluster that a Backup was taken of, in the waiter's namespace. */
public record ClusterQuestion(Waiter waiter, ObjectKey backup, Optional<Instant> time) {}
