package dev.rekindle.dp.plan.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.kube.model.Meta;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The rules for which history a Backup belongs to. A Backup that KubeBlocks took has no label, and is placed by its start. */
public final class Histories {
    private Histories() {}

    /** The history that a Rollback has recorded on the policy. */
    public static Optional<History> declaredOn(BackupPolicy policy) {
        return Meta.annotation(policy, Labels.HISTORY).flatMap(History::parse);
    }

    private static Optional<History> labelOf(Backup backup) {
        return Meta.label(backup, Labels.HISTORY).flatMap(History::parse);
    }

    /**
     * Gives the newest history that a policy or any of its Backups knows of. The Backups outlive the policy, and the
     * policy knows of a history before that has a Backup. The result is empty if there has been no Rollback.
     */
    public static Optional<History> current(Optional<History> declared, List<Backup> backups) {
        return Stream.concat(declared.stream(), backups.stream().flatMap(backup -> labelOf(backup).stream()))
                .max(History::compareTo);
    }

    /** Whether the Backup is of a history before the given one. A Backup that has not started is of none yet. */
    public static boolean abandoned(Backup backup, Optional<History> current) {
        if (current.isEmpty()) {
            return false;
        }
        return Optional.ofNullable(backup.status().startTimestamp())
                .or(backup::start)
                .or(backup::end)
                .map(started -> labelOf(backup).map(History::start).orElse(started))
                .filter(current.get().start()::isAfter)
                .isPresent();
    }

    /** Whether a Rollback is known to lie between the two Backups. */
    static boolean differ(Backup one, Backup other) {
        Optional<History> later = current(labelOf(one), List.of(other));
        return abandoned(one, later) != abandoned(other, later);
    }
}
