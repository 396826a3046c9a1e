package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.internal.RestoreOutcomes;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides whether the Restores of an OpsRequest have finished safely, so that replicas may be raised. */
public final class Readiness {
    private Readiness() {}

    /**
     * Returns the Restores once all of them are Completed from the Backups that the plan was made for.
     *
     * @param restores the plan's Restores that exist, by name
     */
    public static Verdict<List<Restore>> of(ScaleOutPlan plan, Map<String, Restore> restores) {
        return Verdict.all(plan.parts().stream()
                        .map(part -> ofPart(part, restores))
                        .toList())
                .map(parts -> parts.stream().flatMap(List::stream).toList());
    }

    private static Verdict<List<Restore>> ofPart(ScaleOutPlan.Part part, Map<String, Restore> restores) {
        List<Verdict<Restore>> each = part.instances().stream()
                .map(instance ->
                        completed(instance.restoreName(), instance.restoreUid(), restores.get(instance.restoreName())))
                .toList();
        return Verdict.all(each).check(all -> checkSameBackups(part, all));
    }

    static Verdict<Restore> completed(String restoreName, @Nullable String uid, @Nullable Restore restore) {
        String name = "Restore " + restoreName;
        if (restore == null || !restore.uid().equals(uid) || Meta.terminating(restore)) {
            return refuse(
                    Reason.RestoreVanished,
                    name + " was deleted, so its data cannot be trusted. Create the request again.");
        }
        return RestoreOutcomes.of(name, restore);
    }

    private static Optional<Problem> checkSameBackups(ScaleOutPlan.Part part, List<Restore> restores) {
        Set<List<RestorePlan.PinnedBackup>> chains = restores.stream()
                .map(restore -> requireNonNull(restore.status().plan()).backups())
                .collect(toSet());
        boolean endInThePlannedBackup = chains.stream()
                .map(chain -> chain.get(chain.size() - 1).uid())
                .allMatch(uid -> uid.equals(part.backupUid()));
        return chains.size() == 1 && endInThePlannedBackup
                ? Optional.empty()
                : Optional.of(Reason.BackupChanged.because(
                        "The Restores of %s did not all read the Backups that the request began with: one was replaced, or a new base completed. Create the request again."
                                .formatted(part.name())));
    }

    /**
     * Reports a claim that is no longer the claim that its Restore filled, or that a Pod other than a Restore's mounts.
     */
    public static Optional<Problem> tampered(
            List<Restore> restores, Map<String, PersistentVolumeClaim> claims, List<Pod> pods) {
        return restores.stream()
                .flatMap(restore -> checkClaimsAreUnchanged(restore, claims).stream())
                .findFirst()
                .or(() -> checkNoOtherPodMounts(restores, claims.keySet(), pods));
    }

    private static Optional<Problem> checkClaimsAreUnchanged(
            Restore restore, Map<String, PersistentVolumeClaim> claims) {
        List<RestorePlan.PlannedClaim> planned =
                requireNonNull(restore.status().plan()).claims();
        for (int index = 0; index < planned.size(); index++) {
            String name = planned.get(index).name();
            PersistentVolumeClaim claim = claims.get(name);
            if (claim == null
                    || Meta.terminating(claim)
                    || !Meta.uid(claim).equals(restore.status().claimUids().get(index))) {
                return Optional.of(Reason.ClaimChanged.because(
                        "Claim %s was deleted or replaced after it was filled, so its replica would start empty. Create the request again."
                                .formatted(name)));
            }
        }
        return Optional.empty();
    }

    private static Optional<Problem> checkNoOtherPodMounts(List<Restore> restores, Set<String> claims, List<Pod> pods) {
        List<String> taken =
                takenBy(pods, claims, restores.stream().map(Restore::uid).toList());
        if (taken.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(Reason.ClaimInUse.because(
                "Another Pod took claim %s before the new instance existed. Stop that Pod, then create the request again."
                        .formatted(Text.list(taken))));
    }

    /**
     * Lists each claim that a running Pod mounts, with that Pod's name. The Pods of the given Restores do not count.
     */
    public static List<String> takenBy(List<Pod> pods, Collection<String> claims, List<String> restoreUids) {
        return pods.stream()
                .filter(pod -> Meta.label(pod, Labels.RESTORE_UID)
                                .filter(restoreUids::contains)
                                .isEmpty()
                        && !Pods.ended(pod))
                .flatMap(pod -> describeMounts(pod, claims))
                .sorted()
                .toList();
    }

    private static Stream<String> describeMounts(Pod pod, Collection<String> claims) {
        return Pods.claimNames(pod.getSpec()).stream()
                .filter(claims::contains)
                .map(claim -> "%s (Pod %s)".formatted(claim, Meta.name(pod)));
    }
}
