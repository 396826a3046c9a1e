package dev.rekindle.api.bus;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import java.util.List;

/** An event-bus address that takes a {@code Q} and answers with an {@code A}. */
@SuppressWarnings("UnusedTypeParameter") // They type both ends of the exchange.
public record Address<Q, A>(String name) {
    /** Ops to Restore: which volumes does this Backup hold? */
    public static final Address<BackupQuestion, Verdict<BackupContents>> DESCRIBE_BACKUP =
            new Address<>("rekindle.restore.describe-backup");

    /** Ops to Restore: what does it take to bring back this Backup's Cluster? */
    public static final Address<ClusterQuestion, Verdict<ClusterBackup>> DESCRIBE_CLUSTER =
            new Address<>("rekindle.restore.describe-cluster");

    /** Ops to Restore: what plan would this Restore get? */
    public static final Address<RestoreQuestion, Verdict<RestorePlan>> REHEARSE_RESTORE =
            new Address<>("rekindle.restore.rehearse");

    /** Ops to Restore: will every Backup that this Restore has read still be there for another try? */
    public static final Address<RestoreQuestion, Boolean> SOURCE_REMAINS =
            new Address<>("rekindle.restore.source-remains");

    /**
     * Restore to dispatch: create these Jobs of a step, suspended. None is created unless all can be rendered. If a
     * creation fails, the same order may be sent again.
     */
    public static final Address<StepOrder, Verdict<List<RestoreAction>>> CREATE_JOBS =
            new Address<>("rekindle.dispatch.create");

    /** Restore to dispatch: these Jobs are on record; verify their targets again and let them run. */
    public static final Address<StepOrder, Verdict<List<String>>> RELEASE_JOBS =
            new Address<>("rekindle.dispatch.release");

    /** To one controller: look at this object again. Nothing answers. */
    public static Address<ObjectKey, Void> wake(String controller) {
        return new Address<>("rekindle.wake." + controller);
    }
}
