package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.ReferenceGrant;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides whether a namespace may restore from a Backup. A Backup in another namespace needs an annotation, on itself or on its BackupPolicy, or a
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
        return toUse(key, backup, Optional.empty(), grants, asker);
    }

    /** Like {@link #toUse(ObjectKey, Optional, List, String)}, where the Backup's policy may give the consent too. */
    public static Verdict<Backup> toUse(
            ObjectKey key,
            Optional<Backup> backup,
            Optional<BackupPolicy> policy,
            List<ReferenceGrant> grants,
            String asker) {
        boolean allowed = key.namespace().equals(asker)
                || granted(grants, key, asker)
                || annotationAllows(backup, asker)
                || annotationAllows(policy, asker);
        if (!allowed) {
            return refuse(
                    Reason.ConsentMissing,
                    "Namespace %s has no consent to restore from Backup %s. Its owner can annotate the Backup or its BackupPolicy with %s=%s, or create a ReferenceGrant in %s from rekindle.dev Restore to dataprotection.kubeblocks.io Backup."
                            .formatted(asker, key, Labels.ALLOW_RESTORE_TO, asker, key.namespace()));
        }
        return backup.map(Verdict::go)
                .orElseGet(() -> refuse(
                        Reason.BackupNotFound,
                        "Backup %s does not exist. Check the name and the namespace with: kubectl get backups -n %s"
                                .formatted(key, key.namespace())));
    }

    /**
     * Objects unless the namespace {@code asker} may use every Backup of the policy. The consent of single Backups does not
     * count, since a choice among those alone could give old data unnoticed. The refusal is the same whether or not the
     * policy exists.
     */
    public static Optional<Problem> toChooseFrom(
            ObjectKey key, Optional<BackupPolicy> policy, List<ReferenceGrant> grants, String asker) {
        boolean allowed = key.namespace().equals(asker)
                || annotationAllows(policy, asker)
                || grantedBackups(grants, asker).anyMatch(to -> to.name() == null);
        return allowed
                ? Optional.empty()
                : Optional.of(Reason.ConsentMissing.because(
                        "Namespace %s has no consent to restore from policy %s. Its owner can annotate the BackupPolicy with %s=%s, or create a ReferenceGrant in %s from rekindle.dev Restore to every dataprotection.kubeblocks.io Backup."
                                .formatted(asker, key, Labels.ALLOW_RESTORE_TO, asker, key.namespace())));
    }

    /** Tells whether a ReferenceGrant lets Restores in the namespace {@code asker} refer to the Backup. */
    public static boolean granted(List<ReferenceGrant> grants, ObjectKey backup, String asker) {
        return grantedBackups(grants, asker)
                .anyMatch(to -> to.name() == null || to.name().equals(backup.name()));
    }

    private static Stream<ReferenceGrant.To> grantedBackups(List<ReferenceGrant> grants, String asker) {
        ReferenceGrant.From restores = new ReferenceGrant.From("rekindle.dev", "Restore", asker);
        return grants.stream()
                .filter(grant -> grant.from().contains(restores))
                .flatMap(grant -> grant.to().stream())
                .filter(to -> "dataprotection.kubeblocks.io".equals(to.group()) && "Backup".equals(to.kind()));
    }

    private static boolean annotationAllows(Optional<? extends HasMetadata> object, String asker) {
        return object.flatMap(found -> Meta.annotation(found, Labels.ALLOW_RESTORE_TO)).stream()
                .flatMap(list -> Stream.of(list.split(",", -1)))
                .map(String::strip)
                .anyMatch(asker::equals);
    }
}
