package dev.rekindle.api.bus.internal;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.History;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a Rollback asks of the controllers that read Backups and build Jobs. */
public final class RollbackQuestions {
    /** Ops to Restore: which policies back these Pods up? It waits while an archiver runs that Rekindle cannot stop. */
    public static final Address<Database, Verdict<List<String>>> POLICIES =
            new Address<>("rekindle.restore.policies-of");

    /** Ops to Restore: whose data does this Backup hold, and can its ActionSet restore a primary and standbys? */
    public static final Address<OriginQuestion, Verdict<Origin>> ORIGIN = new Address<>("rekindle.restore.origin-of");

    /** Ops to Restore: start this history for these policies. The answer gives the logs of earlier histories that still run. */
    public static final Address<NewHistory, List<OldLog>> START_HISTORY =
            new Address<>("rekindle.restore.start-history");

    /** Ops to dispatch: confirm the roles of these Pods by a Job. The value is false if no policy's ActionSet can. */
    public static final Address<RoleCheck, Verdict<Boolean>> CHECK_ROLES =
            new Address<>("rekindle.dispatch.check-roles");

    private RollbackQuestions() {}

    /**
     * A StatefulSet of the waiter's namespace.
     *
     * @param pods the labels of each of its Pods, by the Pod's name
     */
    public record Database(Waiter waiter, String statefulSet, Map<String, Map<String, String>> pods) {}

    public record OriginQuestion(Database database, RestoreSpec.BackupRef backup) {}

    /**
     * Where a Backup comes from.
     *
     * @param otherDatabase what shows that the Backup is of another database, in words that complete "Backup X ..."
     * @param endedAt the moment of the Backup's data, or of the end of its log
     * @param oneCopy whether every instance gets the same copy
     * @param archivedPod the Pod that a Continuous Backup was archived from
     */
    public record Origin(
            Optional<String> otherDatabase,
            Optional<Instant> endedAt,
            boolean oneCopy,
            boolean knowsRoles,
            Optional<String> archivedPod) {}

    public record NewHistory(Waiter waiter, List<String> policies, History history) {}

    /**
     * A Continuous Backup of an abandoned history that has not completed yet.
     *
     * @param stopping whether its archivers have been told to stop, so that they only store what they have already
     */
    public record OldLog(String name, boolean stopping) {}

    /** The request owns the Job. */
    public record RoleCheck(Waiter waiter, OpsRequest request, List<String> policies, List<Pod> pods) {}
}
