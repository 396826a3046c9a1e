package dev.rekindle.dp.plan;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Checks on the claims of a Restore while its data is being written: which are unfinished, and whether anything else
 * has touched them.
 */
public final class Filling {
    private Filling() {}

    /** Returns the claims that do not hold all their data yet. */
    public static List<RestorePlan.PlannedClaim> unfinished(RestorePlan plan, RestoreStatus status) {
        List<PlanStep> steps = plan.prepareDataSteps();
        if (steps.isEmpty()) {
            return Conditions.isMet(status.conditions(), Report.PREPARE_DATA) ? List.of() : plan.claims();
        }
        Set<Integer> completedJobs = status.actionsOf(steps.get(steps.size() - 1)).stream()
                .filter(action -> action.status() == RestoreAction.State.Completed)
                .map(RestoreAction::index)
                .collect(toSet());
        int jobs = plan.jobsPerStep();
        return plan.claims().stream()
                .filter(claim ->
                        claim.job() == null ? completedJobs.size() < jobs : !completedJobs.contains(claim.job()))
                .toList();
    }

    /**
     * Tells whether a Pod that mounts an unfinished claim may have touched its data. That is any Pod but the Restore's
     * own, unless the Pod has ended and was created before the Restore started.
     */
    public static boolean intrudes(Pod pod, Restore restore) {
        Instant start = requireNonNullElse(restore.status().startTimestamp(), Instant.MAX);
        return !Meta.hasLabel(pod, Labels.RESTORE_UID, restore.uid())
                && (!Pods.ended(pod) || Meta.created(pod).isAfter(start));
    }

    /** Reports the first Pod, by name, that {@link #intrudes} on one of the unfinished claims. */
    public static Optional<Problem> intrusion(Restore restore, List<String> unfinished, List<Pod> pods) {
        return pods.stream()
                .filter(pod -> intrudes(pod, restore))
                .sorted(comparing(Meta::name))
                .flatMap(pod -> mountedWhileUnfinished(pod, unfinished))
                .findFirst();
    }

    private static Stream<Problem> mountedWhileUnfinished(Pod pod, List<String> unfinished) {
        return Pods.claimNames(pod.getSpec()).stream()
                .filter(unfinished::contains)
                .map(claim -> Reason.ClaimInUse.because(
                        "Pod %s mounted claim %s while it was half filled, so do not trust that claim's data. Stop the Pod, delete the claim, and restore again."
                                .formatted(Meta.name(pod), claim)));
    }

    /** Tells whether the claim still has the recorded UID and is not being deleted. */
    public static boolean isSame(PersistentVolumeClaim claim, String uid) {
        return Meta.uid(claim).equals(uid) && !Meta.terminating(claim);
    }

    public static Problem replaced(String claim) {
        return Reason.ClaimChanged.because(
                "Claim %s was deleted or replaced during the restore. Find out what did that, then restore again."
                        .formatted(claim));
    }
}
