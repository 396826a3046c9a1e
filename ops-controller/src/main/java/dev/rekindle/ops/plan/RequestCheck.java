package dev.rekindle.ops.plan;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.ops.internal.Operations;
import java.util.Optional;

/** Finds what is wrong with a request, whatever the cluster holds. */
public final class RequestCheck {
    private RequestCheck() {}

    public static Optional<Problem> objection(OpsRequest request) {
        return Operations.validate(request).obstacle();
    }
}
