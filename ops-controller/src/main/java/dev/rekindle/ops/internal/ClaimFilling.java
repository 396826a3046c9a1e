package dev.rekindle.ops.internal;

import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Readiness;
import io.smallrye.common.annotation.CheckReturnValue;
import java.util.List;

/** The steps by which a request has its new instances' claims filled, before any workload may use them. */
public record ClaimFilling(Pass pass, OpsReport report, ScaleOutPlan plan) {
    /** Creates the Restores and records their UIDs, so that a Restore that vanishes is never created again. */
    @CheckReturnValue
    public Step<OpsReport> createRestores(List<Restore> restores) {
        return Step.each(restores, restore -> Step.of(Children.ensure(pass, Kind.RESTORE, restore)))
                .map(created -> created.stream().collect(toMap(Meta::name, Restore::uid)))
                .map(uids -> report.with(report.status().withPlan(plan.withRestores(uids))));
    }

    /**
     * Refuses unless fresh reads show that each claim is still the one that its Restore filled, and that no other Pod
     * has it.
     */
    @CheckReturnValue
    public Step<?> claimsAreUntouched(List<Restore> restores) {
        return Step.unless(Reads.both(
                Async.found(plan.allClaims().stream(), name -> pass.fresh(Kind.CLAIM, name)),
                pass.freshPodsMounting(plan.allClaims()),
                (claims, pods) -> Readiness.tampered(restores, claims, pods)));
    }
}
