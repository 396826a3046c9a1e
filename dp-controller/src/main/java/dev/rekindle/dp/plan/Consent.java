package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.ReferenceGrant;
import dev.rekindle.kube.model.Meta;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides whether a namespace may restore from a Backup. A Backup in another namespace needs an annotation or a
 * ReferenceGrant.
 */
public final class Consent {
    private Consent() {}

    /**
     * Returns the Backup if the namespace {@code asker} may use it. Without consent the refusal is the same whether or
     * not the Backup exists, so that it reveals nothing about the other namespace.
     */
    public static Verdict<Backup> toUse(
            ObjectKey key, Optional<Backup> backup, List<ReferenceGrant> grants, String asker) {
        boolean allowed = key.namespace().equals(asker)
                || granted(grants, key, asker)
                || backup.filter(found -> annotationAllows(found, asker)).isPresent();
        if (!allowed) {
            return refuse(
                    Reason.ConsentMissing,
                    "Namespace %s has no consent to restore from Backup %s. Its owner can annotate the Backup with %s=%s, or create a ReferenceGrant in %s from rekindle.dev Restore to dataprotection.kubeblocks.io Backup."
                            .formatted(asker, key, Labels.ALLOW_RESTORE_TO, asker, key.namespace()));
        }
        return backup.map(Verdict::go)
                .orElseGet(() -> refuse(
                        Reason.BackupNotFound,
                        "Backup %s does not exist. Check the name and the namespace with: kubectl get backups -n %s"
                                .formatted(key, key.namespace())));
    }

    /** Tells whether a ReferenceGrant lets Restores in the namespace {@code asker} refer to the Backup. */
    public static boolean granted(List<ReferenceGrant> grants, ObjectKey backup, String asker) {
        ReferenceGrant.From restores = new ReferenceGrant.From("rekindle.dev", "Restore", asker);
        return grants.stream()
                .filter(grant -> grant.from().contains(restores))
                .flatMap(grant -> grant.to().stream())
                .anyMatch(to -> "dataprotection.kubeblocks.io".equals(to.group())
                        && "Backup".equals(to.kind())
                        && (to.name() == null || to.name().equals(backup.name())));
    }

    private static boolean annotationAllows(Backup backup, String asker) {
        return Meta.annotation(backup, Labels.ALLOW_RESTORE_TO).stream()
                .flatMap(list -> Stream.of(list.split(",", -1)))
                .map(String::strip)
                .anyMatch(asker::equals);
    }
}
