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

/** The next thing that a Restore must do, decided from its plan and the actions recorded in its status. */
public sealed interface Move {
    /**
     * Create the claims, or find the existing claims that may be overwritten. If a {@link Fill} comes next, the same
     * pass makes that move too.
     */
    record MakeClaims() implements Move {}

    /** Wait until the claims that are made from VolumeSnapshots have volumes. No Job fills these claims. */
    record AwaitSnapshots() implements Move {}

    /** Create the Jobs of a prepareData step that have the given indexes. */
    record Fill(PlanStep step, List<Integer> jobs) implements Move {}

    /** Choose the target Pods of a postReady step, and create its Jobs. */
    record Load(PlanStep step) implements Move {}

    /**
     * Release those Jobs of a step that are still suspended, and otherwise wait for its Jobs to end.
     *
     * @param running the actions that have not ended, including those whose Jobs have not been released yet
     */
    record AwaitJobs(PlanStep step, List<RestoreAction> running) implements Move {}

    /** End the Restore as Failed. The cause is the first action that failed. */
    record Fail(RestoreAction cause) implements Move {}

    /** End the Restore as Completed: every step has run, and no action has failed. */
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
            if (actions.stream().anyMatch(action -> stopsLaterJobs(step, action))) {
                break;
            }
            Optional<Move> start =
                    switch (step.kind()) {
                        case PrepareData -> startPrepareData(spec, plan, step, actions.size());
                        case PostReadyJob, PostReadyExec ->
                            actions.isEmpty() ? Optional.of(new Load(step)) : Optional.empty();
                    };
            if (start.isPresent()) {
                return start.get();
            }
        }
        return firstFailure(status).<Move>map(Fail::new).orElseGet(Complete::new);
    }

    /**
     * A Job that vanished may still have a running Pod, so it stops the Restore even under {@code onError: Continue}.
     */
    private static boolean stopsLaterJobs(PlanStep step, RestoreAction action) {
        return action.status() == RestoreAction.State.Failed
                && (!step.continueOnError() || Reason.JobVanished.name().equals(action.reason()));
    }

    private static Optional<Move> startPrepareData(RestoreSpec spec, RestorePlan plan, PlanStep step, int started) {
        if (started >= plan.jobsPerStep()) {
            return Optional.empty();
        }
        boolean serial =
                requireNonNull(spec.prepareDataConfig()).volumeClaimRestorePolicy() == PrepareDataConfig.Order.Serial;
        // The standbys need the result of the primary's Job.
        boolean primary = started == 0 && plan.promotionIn(step).isPresent();
        int end = serial || primary ? started + 1 : plan.jobsPerStep();
        return Optional.of(new Fill(step, plan.jobsInOrder(step).subList(started, end)));
    }

    static Optional<RestoreAction> firstFailure(RestoreStatus status) {
        return status.allActions().stream()
                .filter(action -> action.status() == RestoreAction.State.Failed)
                .findFirst();
    }
}
