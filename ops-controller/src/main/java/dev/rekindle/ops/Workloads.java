package dev.rekindle.ops;

import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.ops.internal.scaleout.WorkloadReader;
import dev.rekindle.ops.plan.Workload;
import io.smallrye.mutiny.Uni;

/**
 * Reads a request's workload afresh.
 *
 * @deprecated The operator no longer uses it. {@code Forecaster} plans a whole request as the operator does.
 */
@Deprecated
public final class Workloads {
    private Workloads() {}

    public static Uni<Verdict<Workload>> require(Pass pass, OpsRequest request) {
        return WorkloadReader.require(pass, request).verdict();
    }
}
