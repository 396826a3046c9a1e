package dev.rekindle.kube.control.internal;

import static dev.rekindle.kube.Async.done;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Decides when a failed pass is shown on its object. Showing it is a write, which brings the next pass at once, so an
 * error that never reads the same twice would defeat the backoff. Use it from one verticle's thread.
 */
public final class FailureReports {
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private final Map<ObjectKey, Instant> recent = new HashMap<>();

    public static Problem problem(Throwable failure) {
        String cause = Text.describe(failure);
        return (cause.contains("quota") ? Reason.QuotaExceeded : Reason.ApiError)
                .because("Trying again after: " + cause);
    }

    /**
     * Does the write unless a failure of this object was shown a moment ago; a later try then shows the failure, if it
     * lasts. A conflict is never shown. The result never fails.
     */
    @CheckReturnValue
    public Uni<Void> show(Pass pass, Throwable failure, Supplier<Uni<?>> write) {
        Instant now = pass.kube().clock().instant();
        recent.values().removeIf(shown -> !Meta.within(PAUSE, shown, now));
        return ApiException.withCode(409).test(failure)
                        || recent.putIfAbsent(pass.waiter().key(), now) != null
                ? done()
                : write.get().replaceWithVoid().onFailure().recoverWithNull();
    }
}
