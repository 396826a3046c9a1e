package dev.rekindle.kube.control.internal;

import dev.rekindle.kube.internal.Step;
import io.smallrye.common.annotation.CheckReturnValue;

/**
 * Whether a plan is made by the operator, which will pin it, or by {@code rekindle plan}, which only shows it. Both run
 * the same planning flow. The flow asks its mode at the few places where a dry run must differ.
 */
public interface PlanMode {
    /** The operator's mode: the first wait or refusal ends the plan. */
    PlanMode LIVE = new PlanMode() {};

    /** Whether the flow must do without writes, even those that the API server would only judge. */
    default boolean isDryRun() {
        return false;
    }

    /**
     * For a precondition that the rest of the plan can be worked out without. A dry run reports a wait or a refusal and
     * goes on, so that it can still show the plan.
     */
    @CheckReturnValue
    default Step<?> require(Step<?> precondition) {
        return precondition;
    }

    /**
     * Like {@link #require}, for a precondition that only a live cluster can show, such as that a repository's Secret
     * exists. An offline dry run does not count it as failed, and adds a note that begins with the subject.
     */
    @CheckReturnValue
    default Step<?> requireOfCluster(String subject, Step<?> precondition) {
        return require(precondition);
    }

    /** Tells the user of a dry run what cannot be known yet. */
    default void decidedLater(String note) {}
}
