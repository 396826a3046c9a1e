package dev.rekindle.dp.restore;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.bus.ClusterQuestion;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.restore.internal.BackupReader;
import dev.rekindle.kube.control.Pass;
import io.smallrye.mutiny.Uni;

/**
 * Reads Backups for the pass's namespace, consent first.
 *
 * @deprecated The operator no longer uses it. Ask on the bus, at {@link Address#DESCRIBE_BACKUP} or {@link
 *     Address#DESCRIBE_CLUSTER}.
 */
@Deprecated
public record SourceReader(Pass pass) {
    public Uni<Verdict<BackupContents>> describe(ObjectKey key) {
        return new BackupReader(pass).describe(key).verdict();
    }

    public Uni<Verdict<ClusterBackup>> describeCluster(ClusterQuestion question) {
        return new BackupReader(pass).describeCluster(question).verdict();
    }
}
