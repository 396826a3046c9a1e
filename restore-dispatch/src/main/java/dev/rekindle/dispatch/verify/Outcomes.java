package dev.rekindle.dispatch.verify;

import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Pod;

/** Builds the refusal and the wait with which the verification of a target Pod can stop. */
final class Outcomes {
    private Outcomes() {}

    /** Refuses, because the Pod or one of its owners is not the object that it should be. */
    static <T> Verdict<T> unverified(Pod pod, String why) {
        return refuse(
                Reason.TargetUnverified,
                "Pod %s cannot be verified: %s. Its Job was not run. Check that the podSelector means this Pod, then create the request again."
                        .formatted(Meta.name(pod), why));
    }

    /** Waits, because an owner is missing or KubeBlocks has not caught up with it yet. */
    static <T> Verdict<T> notObserved(Pod pod, String why) {
        return waitFor(Reason.TargetNotObserved, "Waiting to verify Pod %s: %s.".formatted(Meta.name(pod), why));
    }
}
