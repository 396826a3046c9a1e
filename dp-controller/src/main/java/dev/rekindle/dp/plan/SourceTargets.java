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

/** Which target of a Backup is meant. */
final class SourceTargets {
    private SourceTargets() {}

    /** The selector is empty if none was given. A Backup with a singular target gives that one, whatever was asked. */
    static Verdict<BackupTarget> resolve(Backup backup, String selector, List<WantedClaim> claims) {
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
        List<BackupTarget> meant = targets.stream()
                .filter(target -> selector.isEmpty()
                        ? targets.size() == 1 || selects(target, claims)
                        : selector.equals(target.name()))
                .toList();
        if (meant.size() == 1) {
            return go(meant.get(0));
        }
        String names = Text.list(
                targets.stream().map(BackupTarget::nameOrEmpty).sorted().toList());
        return selector.isEmpty() || !meant.isEmpty()
                ? refuse(
                        Reason.SourceTargetAmbiguous,
                        "Backup %s has several targets, and nothing says which is meant. Set sourceTargetName to one of: %s."
                                .formatted(backup.name(), names))
                : refuse(
                        Reason.SourceTargetUnknown,
                        "Backup %s has no target named %s. Set sourceTargetName to one of: %s."
                                .formatted(backup.name(), selector, names));
    }

    private static boolean selects(BackupTarget target, List<WantedClaim> claims) {
        if (target.podSelector() == null || claims.isEmpty()) {
            return false;
        }
        // A role tells which replica was read, not whose data it is, and no claim has one.
        LabelSelector identity = target.podSelector()
                .labelSelector()
                .edit()
                .removeFromMatchLabels(Labels.ROLE)
                .build();
        return !Selectors.isEmpty(identity)
                && claims.stream().allMatch(claim -> Selectors.matches(identity, claim.labels()));
    }
}
