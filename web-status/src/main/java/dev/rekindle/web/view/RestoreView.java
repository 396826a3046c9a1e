package dev.rekindle.web.view;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.Receipts;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.ScriptResult;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Variables;
import dev.rekindle.web.view.internal.Transfer;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.OwnerReference;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The details of a Restore. Values of environment variables come only from the receipts in the status, never
 * from the spec.
 *
 * @param request the name of the OpsRequest that the Restore belongs to, if any
 * @param removedClaims for the page alone: the claims of a Restore that stopped, which no longer exist
 * @param nearestNames for the page alone: the names that are nearest to that of a missing Backup or policy
 */
public record RestoreView(
        String kind,
        String namespace,
        String name,
        String phase,
        String reason,
        String message,
        String sourceNamespace,
        String backupName,
        String selectedTarget,
        @Nullable String restoreTime,
        String progress,
        String created,
        String duration,
        @Nullable String request,
        String cleanUp,
        List<RestorePlan.PinnedBackup> chain,
        List<RestorePlan.PlannedClaim> claims,
        List<String> warnings,
        List<ActionView> actions,
        @Nullable ChosenBackup choice,
        List<Transfer> transfers,
        List<ScriptResult> results,
        @Nullable String primaryClaim,
        @JsonIgnore Set<String> removedClaims,
        @JsonIgnore List<String> nearestNames) {

    /** The view of a Restore that names its Backup and its time. */
    public RestoreView(
            String kind,
            String namespace,
            String name,
            String phase,
            String reason,
            String message,
            String sourceNamespace,
            String backupName,
            String selectedTarget,
            @Nullable String restoreTime,
            String progress,
            String created,
            String duration,
            @Nullable String request,
            String cleanUp,
            List<RestorePlan.PinnedBackup> chain,
            List<RestorePlan.PlannedClaim> claims,
            List<String> warnings,
            List<ActionView> actions) {
        this(
                kind,
                namespace,
                name,
                phase,
                reason,
                message,
                sourceNamespace,
                backupName,
                selectedTarget,
                restoreTime,
                progress,
                created,
                duration,
                request,
                cleanUp,
                chain,
                claims,
                warnings,
                actions,
                null,
                List.of(),
                List.of(),
                null,
                Set.of(),
                List.of());
    }

    /** One Job, with the receipt of every environment variable that it was given. */
    public record ActionView(
            String name,
            String job,
            String status,
            String message,
            RestoreAction.@Nullable TargetPod target,
            List<String> checked,
            List<EnvReceipt> env,
            boolean envOmitted) {

        /**
         * The variables in display order: first the verified facts about the target Pod and the dropped variables, and
         * then the rest in the script's order.
         */
        public List<EnvReceipt> envForgeriesFirst() {
            return env.stream()
                    .sorted(comparing(
                            variable -> variable.dropped() == null && !Variables.isTargetFact(variable.name())))
                    .toList();
        }

        public long dropped() {
            return env.stream().filter(variable -> variable.dropped() != null).count();
        }
    }

    public static RestoreView of(Restore restore, Instant now) {
        return of(restore, now, Set.of(), List.of());
    }

    /** The view for a page, with what only the caches can tell. */
    public static RestoreView of(Restore restore, Instant now, Set<String> removedClaims, List<String> nearestNames) {
        Summary row = Summary.of(restore, now);
        Optional<RestorePlan> plan = Optional.ofNullable(restore.status().plan());
        List<RestoreAction> actions = restore.status().allActions();
        return new RestoreView(
                row.kind(),
                row.namespace(),
                row.name(),
                row.phase(),
                row.reason(),
                row.message(),
                row.sourceNamespace(),
                row.backupName(),
                plan.map(RestorePlan::selectedTarget).orElse(""),
                RestoreTime.of(restore)
                        .map(Instant::toString)
                        .orElse(restore.getSpec().restoreTime()),
                row.progress(),
                row.created(),
                row.duration(),
                owningRequest(restore).orElse(null),
                cleanUp(restore.status().conditions()),
                plan.map(RestorePlan::backups).orElse(List.of()),
                plan.map(RestorePlan::claims).orElse(List.of()),
                plan.map(RestorePlan::warnings).orElse(List.of()),
                actions.stream().map(action -> actionView(action, actions)).toList(),
                plan.map(RestorePlan::choice).orElse(null),
                Transfer.of(restore, now),
                restore.status().results(),
                restore.getSpec().primaryClaim(),
                removedClaims,
                nearestNames);
    }

    private static Optional<String> owningRequest(Restore restore) {
        return Meta.controller(restore)
                .filter(owner -> owner.getKind().equals(Kind.OPS_REQUEST.name()))
                .map(OwnerReference::getName);
    }

    private static ActionView actionView(RestoreAction action, List<RestoreAction> all) {
        return new ActionView(
                action.name(),
                action.jobName(),
                stateOf(action),
                requireNonNullElse(action.message(), ""),
                action.target(),
                action.checked(),
                Receipts.of(action, all),
                Boolean.TRUE.equals(action.envOmitted()));
    }

    /** The status records a Job that was stopped by a cancellation as Failed, since KubeBlocks' clients know no other word. */
    static String stateOf(RestoreAction action) {
        boolean cancelled = Reason.Cancelled.name().equals(action.reason())
                || Reason.Deleted.name().equals(action.reason());
        return cancelled ? RestorePhase.Cancelled.name() : action.status().name();
    }

    public String fateOf(RestorePlan.PlannedClaim claim) {
        if (claim.existingUid() != null) {
            return "overwritten claim";
        }
        return removedClaims.contains(claim.name()) ? "removed" : "new claim";
    }

    /** What to do about a Restore that has failed. It is empty for any other Restore. */
    public String nextStep() {
        if (!phase.equals(RestorePhase.Failed.name())) {
            return "";
        }
        String cause = reason.equals(Reason.JobFailed.name())
                ? "Find the cause in the Job's log, and mend it. Usual causes are missing or damaged files in the repository, a claim that is too small, and a wrong login. "
                : "";
        return cause
                + (request == null
                        ? "A Restore never runs again. To retry, create a new Restore: under another name, or after deleting this one."
                        : "A Restore never runs again. To retry, create a new OpsRequest, which creates a new Restore.");
    }

    static String cleanUp(List<Condition> conditions) {
        return Conditions.find(conditions, Conditions.CLEANED_UP)
                .map(Condition::getMessage)
                .orElse("");
    }

    public List<String> targetPods() {
        return actions.stream()
                .map(ActionView::target)
                .filter(Objects::nonNull)
                .map(RestoreAction.TargetPod::name)
                .distinct()
                .toList();
    }
}
