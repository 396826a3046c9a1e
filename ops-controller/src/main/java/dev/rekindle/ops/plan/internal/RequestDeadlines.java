package dev.rekindle.ops.plan.internal;

import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.kube.model.Meta;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The deadlines of a request. They count from the moment at which it left the queue, and zero means none. */
public record RequestDeadlines(OpsSpec spec, OpsStatus status) {
    /** Whether {@code timeoutSeconds} has passed. */
    public boolean timedOut(Instant now) {
        return passed(spec.timeoutSeconds(), now);
    }

    /** Whether {@code preConditionDeadlineSeconds} has passed. */
    public boolean preconditionOverdue(Instant now) {
        return passed(spec.preConditionDeadlineSeconds(), now);
    }

    /** The next deadline, at which the request needs a pass even if nothing changes. */
    public Optional<Instant> nextAfter(Instant now) {
        Optional<Instant> ofPrecondition =
                afterStart(spec.preConditionDeadlineSeconds()).filter(deadline -> status.plan() == null);
        return Stream.concat(afterStart(spec.timeoutSeconds()).stream(), ofPrecondition.stream())
                .filter(deadline -> !status.ended() && deadline.isAfter(now))
                .min(Instant::compareTo);
    }

    /** When an ended request is deleted, if it has a time to live for its result. */
    public Optional<Instant> expiry() {
        Long ttl = status.phase() == OpsPhase.Succeed
                ? spec.ttlSecondsAfterSucceed()
                : spec.ttlSecondsAfterUnsuccessfulCompletion();
        return after(status.completionTimestamp(), ttl);
    }

    private boolean passed(@Nullable Long seconds, Instant now) {
        return afterStart(seconds).filter(deadline -> !now.isBefore(deadline)).isPresent();
    }

    private Optional<Instant> afterStart(@Nullable Long seconds) {
        return after(status.startTimestamp(), seconds);
    }

    private static Optional<Instant> after(@Nullable Instant start, @Nullable Long seconds) {
        return start == null || seconds == null || seconds <= 0
                ? Optional.empty()
                : Optional.of(Meta.after(start, seconds));
    }
}
