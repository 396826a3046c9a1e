package dev.rekindle.ops.internal;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.internal.RequestedBackups;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.kube.control.internal.PlanMode;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.ops.plan.OpsReport;
import io.smallrye.common.annotation.CheckReturnValue;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * One type of OpsRequest. The reconciler, the dry run and the dashboard know a type only through this interface, and
 * find it in {@link Operations}.
 *
 * <p>The reconciler does what all types share: the queue for each workload, cancelling, timeouts, the finalizer, the
 * status write and Events. The process may die between any two calls, so an operation keeps its progress in the report
 * that it returns, and acts only on what an earlier report has put on record.
 */
public interface Operation {
    /** The value of {@code spec.type}. */
    String type();

    /** The type in plain words, for the dashboard. */
    String title();

    /** The field of the spec that holds this type's settings. A request of another type that sets it is refused. */
    String specField();

    /** Finds what is wrong with the spec, whatever the cluster holds. */
    Optional<Problem> validate(OpsSpec spec);

    /**
     * Works out what a valid request will do, and changes nothing. The dry run calls this too. The plan is pinned when
     * its report is saved.
     */
    @CheckReturnValue
    Step<Plan> plan(RequestPass pass, PlanMode mode);

    /**
     * Takes the next step of a request whose plan is pinned. A wait shows in the Ready condition, and a refusal fails
     * the request.
     */
    @CheckReturnValue
    Step<OpsReport> advance(RequestPass pass);

    /**
     * Takes the next step of the clean-up of a request that had a plan, and has ended or is being cancelled. The value
     * is the message of the CleanedUp condition, and a wait shows in that condition.
     */
    @CheckReturnValue
    Step<String> cleanUp(RequestPass pass);

    /** Whether a cancel, a timeout or a deletion may end the request now. If not, it takes effect as soon as it may. */
    default boolean mayStop(OpsStatus status) {
        return true;
    }

    /** When the request needs its next pass, if it waits for something that no watch shows. */
    default Optional<Duration> pollAfter(OpsReport report) {
        return Optional.empty();
    }

    /** The reason of an Event for what is new in the saved status, if that is particular to this type. */
    default Optional<String> news(OpsStatus before, OpsStatus saved) {
        return Optional.empty();
    }

    /** Says what the dashboard and {@code rekindle status} show of a request, which may be invalid. */
    Description describe(OpsRequest request);

    /**
     * A plan that is not pinned yet.
     *
     * @param report the request's status with the plan in it
     * @param restores the Restores that the request will create, for the dry run to show
     */
    record Plan(OpsReport report, List<Restore> restores) {}

    /**
     * What people are shown of a request, beside its phase and its instances.
     *
     *
     * @param secrets the Secrets that the request creates
     * @param loads the Restores that load data into running Pods
     */
    record Description(Optional<RestoreSpec.BackupRef> source, List<String> secrets, List<NewClusterPlan.Load> loads) {
        /** Describes a request by the first Backup that it names, and by nothing else. */
        public static Description sourceOnly(OpsRequest request) {
            return new Description(RequestedBackups.named(request).stream().findFirst(), List.of(), List.of());
        }
    }
}
