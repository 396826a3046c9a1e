package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whether the Restores of a scale-out allow replicas to rise. */
public final class Readiness {
    private Readiness() {}

    /** The Restores, by name, once all are Completed from the Backups that the plan was made for. */
    public static Verdict<List<Restore>> of(ScaleOutPlan plan, Map<String, Restore> restores) {
        return Verdict.all(plan.parts().stream()
                        .map(part -> Verdict.all(part.instances().stream()
                                        .map(instance -> completed(
                                                instance.restoreName(),
                                                instance.restoreUid(),
                                                restores.get(instance.restoreName())))
                                        .toList())
                                .check(all -> mixed(part, all)))
                        .toList())
                .map(parts -> parts.stream().flatMap(List::stream).toList());
    }

    static Verdict<Restore> completed(String restoreName, @Nullable String uid, @Nullable Restore restore) {
        String name = "Restore " + restoreName;
        if (restore == null || !restore.uid().equals(uid) || Meta.terminating(restore)) {
            return refuse(
                    Reason.RestoreVanished,
                    name + " was deleted, so nothing vouches for its data. Create the request again.");
        }
        if (restore.status().phase() == RestorePhase.Completed) {
            return go(restore);
        }
        Problem problem = Conditions.find(restore.status().conditions(), Conditions.READY)
                .map(ready -> Stream.of(Reason.values())
                        .filter(reason -> reason.name().equals(ready.getReason()))
                        .findFirst()
                        .orElse(Reason.RestoreRunning)
                        .because(ready.getMessage()))
                .orElse(Reason.RestoreRunning.because("It has just been created."))
                .within(name);
        return restore.status().ended() ? new Verdict.Refuse<>(problem) : new Verdict.Wait<>(problem);
    }

    private static Optional<Problem> mixed(ScaleOutPlan.Part part, List<Restore> restores) {
        Set<List<RestorePlan.PinnedBackup>> chains = restores.stream()
                .map(restore -> requireNonNull(restore.status().plan()).backups())
                .collect(toSet());
        return chains.size() == 1
                        && chains.stream()
                                .allMatch(chain ->
                                        chain.get(chain.size() - 1).uid().equals(part.backupUid()))
                ? Optional.empty()
                : Optional.of(Reason.BackupChanged.because(
                        "The Restores of %s did not all read the Backups that the request began with: one was replaced, or a new base completed. Create the request again."
                                .formatted(part.name())));
    }

    /** Whether every claim is still the one that its Restore filled, and nothing but that Restore's Jobs has it. */
    public static Optional<Problem> tampered(
            List<Restore> restores, Map<String, PersistentVolumeClaim> claims, List<Pod> pods) {
        for (Restore restore : restores) {
            List<RestorePlan.PlannedClaim> planned =
                    requireNonNull(restore.status().plan()).claims();
            for (int index = 0; index < planned.size(); index++) {
                PersistentVolumeClaim claim = claims.get(planned.get(index).name());
                if (claim == null
                        || Meta.terminating(claim)
                        || !Meta.uid(claim).equals(restore.status().claimUids().get(index))) {
                    return Optional.of(Reason.ClaimChanged.because(
                            "Claim %s was deleted or replaced after it was filled, so its replica would start empty. Create the request again."
                                    .formatted(planned.get(index).name())));
                }
            }
        }
        return Optional.of(takenBy(
                        pods,
                        claims.keySet(),
                        restores.stream().map(Restore::uid).toList()))
                .filter(taken -> !taken.isEmpty())
                .map(taken -> Reason.ClaimInUse.because(
                        "Before its instance existed, another Pod took claim %s. Stop that Pod, then create the request again."
                                .formatted(Text.list(taken))));
    }

    /** Each of the claims that a Pod other than those of the request's own Restores mounts, with that Pod. */
    public static List<String> takenBy(List<Pod> pods, Collection<String> claims, List<String> restoreUids) {
        return pods.stream()
                .filter(pod -> Meta.label(pod, Labels.RESTORE_UID)
                                .filter(restoreUids::contains)
                                .isEmpty()
                        && !Pods.ended(pod))
                .flatMap(pod -> Pods.claimNames(pod.getSpec()).stream()
                        .filter(claims::contains)
                        .map(claim -> "%s (Pod %s)".formatted(claim, Meta.name(pod))))
                .sorted()
                .toList();
    }
}
