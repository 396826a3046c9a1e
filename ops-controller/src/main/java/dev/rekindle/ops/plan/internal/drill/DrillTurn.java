package dev.rekindle.ops.plan.internal.drill;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.CurrentRun;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Decides whether a drill's run may use the cluster and the repository now.
 *
 * @param restores the Restores that are Running and are not a drill's
 */
public record DrillTurn(RestoreDrill drill, List<Restore> restores) {
    /** A run that waits for anything else, such as a Backup, must not hold up those behind it. */
    private static final Set<String> IN_THE_QUEUE =
            Set.of(Reason.Starting.name(), Reason.Queued.name(), Reason.Yielding.name());

    /** A Restore of another namespace is not named, since the drill's owner may have no right to know of it. */
    public Optional<Problem> realRestore() {
        String which = restores.stream()
                .filter(restore -> restore.namespace().equals(drill.namespace()))
                .map(restore -> "Restore " + Meta.name(restore))
                .min(String::compareTo)
                .orElse("a Restore of another namespace");
        return Optional.of(Reason.Yielding.because(
                        "Drills yield to real Restores, and %s is Running. If this lasts, see what it waits for with: rekindle status -A"
                                .formatted(which)))
                .filter(any -> !restores.isEmpty());
    }

    /** Runs start in the order in which they began to wait. */
    public Optional<Problem> blocker(CurrentRun run, List<RestoreDrill> drills, int limit) {
        long ahead = drills.stream()
                .filter(other -> !Meta.uid(other).equals(Meta.uid(drill)) && isAhead(other, run))
                .count();
        return realRestore()
                .or(() -> Optional.of(Reason.Queued.because(
                                "Other drills come first. The operator's --max-drills lets %d run at once."
                                        .formatted(limit)))
                        .filter(any -> ahead >= limit));
    }

    private boolean isAhead(RestoreDrill other, CurrentRun own) {
        CurrentRun theirs = other.status().current();
        if (theirs == null || theirs.started()) {
            return theirs != null;
        }
        int order = theirs.queueTime().compareTo(own.queueTime());
        return isInTheQueue(other)
                && (order < 0 || (order == 0 && Meta.uid(other).compareTo(Meta.uid(drill)) < 0));
    }

    private static boolean isInTheQueue(RestoreDrill drill) {
        return !Meta.terminating(drill)
                && Conditions.find(drill.status().conditions(), Conditions.READY)
                        .filter(ready -> IN_THE_QUEUE.contains(ready.getReason()))
                        .isPresent();
    }
}
