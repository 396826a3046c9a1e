package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static java.util.Comparator.comparing;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.kube.model.Meta;
import java.util.Comparator;
import java.util.List;

/** The queue of a workload: its requests run one at a time, oldest first. */
public final class Turn {
    private static final Comparator<OpsRequest> ORDER =
            comparing((OpsRequest request) -> Meta.created(request)).thenComparing(Meta::name);

    private Turn() {}

    public static Verdict<OpsRequest> of(OpsRequest request, List<OpsRequest> all) {
        return all.stream()
                .filter(other -> !other.uid().equals(request.uid())
                        && other.getSpec().workload().equals(request.getSpec().workload())
                        && !settled(other))
                .filter(other -> other.status().startTimestamp() != null
                        || (ORDER.compare(other, request) < 0 && !other.status().ended()))
                .min(ORDER)
                .map(ahead -> Verdict.<OpsRequest>waitFor(
                        Reason.Queued,
                        "Waiting for OpsRequest %s, which is ahead on %s."
                                .formatted(Meta.name(ahead), request.getSpec().workload())))
                .orElseGet(() -> go(request));
    }

    /** Whether the request has ended and cleaned up, so that nothing of it is in the way of the next request. */
    public static boolean settled(OpsRequest request) {
        return Meta.settled(request, request.status().ended());
    }
}
