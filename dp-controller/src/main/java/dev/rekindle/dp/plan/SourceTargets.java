package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.LabelSelector;
import java.util.List;

/** Chooses the source target: which of the targets in a Backup is restored. */
final class SourceTargets {
    private SourceTargets() {}

    /**
     * Chooses by name, or else by the labels of the claims. A Backup with {@code status.target} has only that target,
     * which is chosen whatever the name.
     *
     * @param targetName the {@code sourceTargetName}, or empty if none was given
     */
    static Verdict<BackupTarget> resolve(Backup backup, String targetName, List<WantedClaim> claims) {
        BackupTarget singular = backup.status().target();
        List<BackupTarget> targets = backup.status().targets();
        if (singular != null) {
            return go(singular);
        }
        if (targets.isEmpty()) {
            return refuse(
                    Reason.BackupUnusable,
                    "Backup %s has neither status.target nor status.targets, so nothing says whose data it holds. Choose another Backup."
                            .formatted(backup.name()));
        }
        List<BackupTarget> matches = targets.stream()
                .filter(target -> targetName.isEmpty()
                        ? targets.size() == 1 || selectsClaims(target, claims)
                        : targetName.equals(target.name()))
                .toList();
        if (matches.size() == 1) {
            return go(matches.get(0));
        }
        String names = Text.list(
                targets.stream().map(BackupTarget::nameOrEmpty).sorted().toList());
        return targetName.isEmpty() || !matches.isEmpty()
                ? refuse(
                        Reason.SourceTargetAmbiguous,
                        "Backup %s has several targets, and nothing says which is meant. Set sourceTargetName to one of: %s."
                                .formatted(backup.name(), names))
                : refuse(
                        Reason.SourceTargetUnknown,
                        "Backup %s has no target named %s. Set sourceTargetName to one of: %s."
                                .formatted(backup.name(), targetName, names));
    }

    private static boolean selectsClaims(BackupTarget target, List<WantedClaim> claims) {
        if (target.podSelector() == null || claims.isEmpty()) {
            return false;
        }
        // The role label only says which replica the Backup read, and claims do not carry it.
        LabelSelector identity = target.podSelector()
                .labelSelector()
                .edit()
                .removeFromMatchLabels(Labels.ROLE)
                .build();
        return !Selectors.isEmpty(identity)
                && claims.stream().allMatch(claim -> Selectors.matches(identity, claim.labels()));
    }
}
