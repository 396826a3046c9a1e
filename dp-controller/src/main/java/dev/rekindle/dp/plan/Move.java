package dev.rekindle.dp.plan;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.RestoreStatus;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** What a Restore with a plan does next, judged from all its recorded actions. */
public sealed interface Move {
    /** Create the claims, or find those that may be overwritten. */
    record MakeClaims() implements Move {}

    /** No Job fills the claims: they are done when their snapshots have given them volumes. */
    record AwaitSnapshots() implements Move {}

    record Fill(PlanStep step, List<Integer> jobs) implements Move {}

    /** Choose the Pods of a postReady step, and create its Jobs. */
    record Load(PlanStep step) implements Move {}

    record AwaitJobs(PlanStep step, List<RestoreAction> running) implements Move {}

    record Fail(RestoreAction cause) implements Move {}

    record Complete() implements Move {}

    static Move next(RestoreSpec spec, RestorePlan plan, RestoreStatus status) {
        if (status.claimUids().size() < plan.claims().size()) {
            return new MakeClaims();
        }
        if (plan.prepareDataSteps().isEmpty()
                && !Filling.unfinished(plan, status).isEmpty()) {
            return new AwaitSnapshots();
        }
        for (PlanStep step : plan.steps()) {
            List<RestoreAction> actions = status.actionsOf(step);
            List<RestoreAction> running = actions.stream()
                    .filter(action -> action.status() == RestoreAction.State.Processing)
                    .toList();
            if (!running.isEmpty()) {
                return new AwaitJobs(step, running);
            }
            // A Job that vanished may still have a Pod at work, so nothing may follow it.
            if (actions.stream()
                    .anyMatch(action -> action.status() == RestoreAction.State.Failed
                            && (!step.continueOnError()
                                    || Reason.JobVanished.name().equals(action.reason())))) {
                break;
            }
            if (step.kind() == PlanStep.Action.PrepareData && actions.size() < plan.jobsPerStep()) {
                boolean serial = requireNonNull(spec.prepareDataConfig()).volumeClaimRestorePolicy()
                        == PrepareDataConfig.Order.Serial;
                return new Fill(
                        step,
                        IntStream.range(actions.size(), serial ? actions.size() + 1 : plan.jobsPerStep())
                                .boxed()
                                .toList());
            }
            if (actions.isEmpty()) {
                return new Load(step);
            }
        }
        return firstFailure(status).<Move>map(Fail::new).orElseGet(Complete::new);
    }

    static Optional<RestoreAction> firstFailure(RestoreStatus status) {
        return status.allActions().stream()
                .filter(action -> action.status() == RestoreAction.State.Failed)
                .findFirst();
    }
}
