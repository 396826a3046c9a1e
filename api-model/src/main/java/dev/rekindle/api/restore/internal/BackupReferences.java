package dev.rekindle.api.restore.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestoreSpec;
import java.util.Optional;

/** The rules that hold wherever a Backup or a policy is named. */
public final class BackupReferences {

    private BackupReferences() {}

    public static Optional<Problem> objection(RestoreSpec.BackupRef reference) {
        if ((reference.name() == null) == (reference.policyName() == null)) {
            return Optional.of(Reason.InvalidSpec.because(
                    "The request must name either a Backup or a policy, and it names %s. Give exactly one of the two."
                            .formatted(reference.name() == null ? "neither" : "both")));
        }
        if (reference.name() != null && (reference.method() != null || reference.databaseId() != null)) {
            return Optional.of(Reason.InvalidSpec.because(
                    "method and databaseId choose among the Backups of a policy, but Backup %s is named. Remove them, or name the policy instead."
                            .formatted(reference.name())));
        }
        return Optional.empty();
    }

    /** Whether the Backup or the moment is still to be chosen. */
    public static boolean needsChoice(RestoreSpec.BackupRef reference, RestoreTime time) {
        return reference.policy().isPresent() || time instanceof RestoreTime.Latest;
    }

    /** The Backup's name, or else the policy's name after the word "policy". */
    public static String describe(RestoreSpec.BackupRef reference) {
        return requireNonNullElse(reference.name(), "policy " + reference.policyName());
    }
}
