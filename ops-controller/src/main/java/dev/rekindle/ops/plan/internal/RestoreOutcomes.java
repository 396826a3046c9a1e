package dev.rekindle.ops.plan.internal;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.stream.Stream;

/** Reads a Restore's status as the verdict of whoever waits for it. */
public final class RestoreOutcomes {
    private RestoreOutcomes() {}

    /** Goes ahead once the Restore is Completed. Otherwise it gives the Restore's own blocker or failure. */
    public static Verdict<Restore> of(Restore restore) {
        return of("Restore " + Meta.name(restore), restore);
    }

    /** The same, with this subject before the Restore's message. */
    public static Verdict<Restore> of(String subject, Restore restore) {
        if (restore.status().phase() == RestorePhase.Completed) {
            return Verdict.go(restore);
        }
        Problem problem = Conditions.find(restore.status().conditions(), Conditions.READY)
                .map(RestoreOutcomes::problemOf)
                .orElse(Reason.RestoreRunning.because("It has just been created."))
                .within(subject);
        return restore.status().ended() ? new Verdict.Refuse<>(problem) : new Verdict.Wait<>(problem);
    }

    private static Problem problemOf(Condition ready) {
        return Stream.of(Reason.values())
                .filter(reason -> reason.name().equals(ready.getReason()))
                .findFirst()
                .orElse(Reason.RestoreRunning)
                .because(ready.getMessage());
    }
}
