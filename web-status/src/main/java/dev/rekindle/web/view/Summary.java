package dev.rekindle.web.view;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.api.restore.internal.BackupReferences;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.internal.Operations;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One line about a Restore, an OpsRequest or a CloudNativePG recovery.
 *
 * @param progress how many of a Restore's Jobs, or of a request's instances, are done
 */
public record Summary(
        String kind,
        String namespace,
        String name,
        String phase,
        String reason,
        String message,
        String sourceNamespace,
        String backupName,
        String target,
        String progress,
        String duration,
        String created,
        boolean ended) {

    public static Summary of(HasMetadata object, Instant now) {
        if (object instanceof Recovery recovery) {
            return recovery.summary(now);
        }
        return object instanceof Restore restore ? ofRestore(restore, now) : ofRequest((OpsRequest) object, now);
    }

    public static String phaseOf(HasMetadata object) {
        if (object instanceof Recovery recovery) {
            return recovery.phase().name();
        }
        return (object instanceof Restore restore
                        ? requireNonNullElse(restore.status().phase(), RestorePhase.Pending)
                        : requireNonNullElse(((OpsRequest) object).status().phase(), OpsPhase.Pending))
                .name();
    }

    public static Condition ready(HasMetadata object) {
        return Conditions.find(
                        object instanceof Restore restore
                                ? restore.status().conditions()
                                : ((OpsRequest) object).status().conditions(),
                        Conditions.READY)
                .orElseGet(() -> new ConditionBuilder()
                        .withReason("New")
                        .withMessage(
                                "No operator has looked at it yet. If this lasts, check that one serves this namespace.")
                        .build());
    }

    private static Summary ofRestore(Restore restore, Instant now) {
        RestoreStatus status = restore.status();
        RestorePlan plan = status.plan();
        int jobs = plan == null
                ? 0
                : plan.steps().stream()
                        .mapToInt(step -> jobsOf(step, plan, status))
                        .sum();
        long done = status.allActions().stream()
                .filter(action -> action.status() == RestoreAction.State.Completed)
                .count();
        return new Summary(
                Kind.RESTORE.name(),
                restore.namespace(),
                Meta.name(restore),
                phaseOf(restore),
                ready(restore).getReason(),
                ready(restore).getMessage(),
                restore.getSpec().backup().namespace(),
                plan == null || plan.choice() == null
                        ? BackupReferences.describe(restore.getSpec().backup())
                        : plan.head().name(),
                plan == null ? "-" : targetOf(plan),
                jobs == 0 ? "-" : done + "/" + jobs,
                duration(restore, status.startTimestamp(), status.completionTimestamp(), now),
                restore.getMetadata().getCreationTimestamp(),
                status.ended());
    }

    private static String targetOf(RestorePlan plan) {
        return plan.selectedTarget().isEmpty() ? "(only one)" : plan.selectedTarget();
    }

    /** A postReady step has at least one Job. How many it has shows only when it starts. */
    private static int jobsOf(PlanStep step, RestorePlan plan, RestoreStatus status) {
        return step.kind() == PlanStep.Action.PrepareData
                ? plan.jobsPerStep()
                : Math.max(1, status.actionsOf(step).size());
    }

    private static Summary ofRequest(OpsRequest request, Instant now) {
        OpsStatus status = request.status();
        String namespace = request.getMetadata().getNamespace();
        Optional<RestoreSpec.BackupRef> source = Operations.describe(request).source();
        return new Summary(
                Kind.OPS_REQUEST.name(),
                namespace,
                Meta.name(request),
                phaseOf(request),
                ready(request).getReason(),
                ready(request).getMessage(),
                source.map(RestoreSpec.BackupRef::namespace).orElse(namespace),
                source.map(BackupReferences::describe).orElse("-"),
                source.map(RestoreSpec.BackupRef::sourceTargetName).orElse("-"),
                status.plan() == null ? "-" : requireNonNullElse(status.progress(), "-"),
                duration(request, status.startTimestamp(), status.completionTimestamp(), now),
                request.getMetadata().getCreationTimestamp(),
                status.ended());
    }

    private static String duration(HasMetadata object, @Nullable Instant start, @Nullable Instant end, Instant now) {
        return GoDuration.between(start == null ? Meta.created(object) : start, requireNonNullElse(end, now));
    }

    /** The message's first line, without the words that announce the log below it. */
    public static String headline(String message) {
        return message.lines().findFirst().orElse("").replaceFirst(" ?Last log lines:$", "");
    }

    public String tone() {
        return toneOf(phase);
    }

    /** Gives the colour of any phase or state: good, bad, stopped or active. */
    public static String toneOf(String phase) {
        return switch (phase) {
            case "Completed", "Succeed" -> "good";
            case "Failed", "Aborted" -> "bad";
            case "Cancelled" -> "stopped";
            default -> "active";
        };
    }

    /** The path of the page with the details. */
    public String link() {
        String collection =
                switch (kind) {
                    case "Restore" -> "/restores/";
                    case Recovery.KIND -> "/recoveries/";
                    default -> "/requests/";
                };
        return collection + namespace + "/" + name;
    }
}
