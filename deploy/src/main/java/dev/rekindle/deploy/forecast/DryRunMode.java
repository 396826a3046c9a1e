package dev.rekindle.deploy.forecast;

import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.internal.Step;

/**
 * The mode in which {@code rekindle plan} runs a planning flow. It collects the waits, the refusals and the notes of
 * one request in a {@link Forecast}, and lets the flow go on where it can.
 */
final class DryRunMode implements PlanMode {
    private final boolean offline;
    private Forecast forecast;

    DryRunMode(Forecast start, boolean offline) {
        this.forecast = start;
        this.offline = offline;
    }

    /** The forecast with all that the flow has reported so far. */
    Forecast forecast() {
        return forecast;
    }

    /**
     * The forecast of a flow that has ended: its own, or what was collected before the wait or refusal that ended it.
     */
    Forecast conclude(Verdict<Forecast> last) {
        return last instanceof Verdict.Go<Forecast> complete ? complete.value() : forecast.given(last);
    }

    @Override
    public boolean isDryRun() {
        return true;
    }

    @Override
    public Step<?> require(Step<?> precondition) {
        return Step.after(precondition.verdict().invoke(verdict -> forecast = forecast.given(verdict)));
    }

    @Override
    public Step<?> requireOfCluster(String subject, Step<?> precondition) {
        return offline
                ? Step.after(precondition.verdict().invoke(verdict -> noteOnly(subject, verdict)))
                : require(precondition);
    }

    private void noteOnly(String subject, Verdict<?> verdict) {
        verdict.obstacle().ifPresent(problem -> decidedLater(subject + ". By the files alone: " + problem.message()));
    }

    @Override
    public void decidedLater(String note) {
        forecast = forecast.later(note);
    }
}
