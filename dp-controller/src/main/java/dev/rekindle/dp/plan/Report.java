package dev.rekindle.dp.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.plan.internal.ScriptResults;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.GoDuration;
import java.time.Instant;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Builds the next status of a Restore. Beside Ready, it maintains the conditions that KubeBlocks' clients read. */
public record Report(Restore restore, RestoreStatus status, Instant now) {
    static final String PREPARE_DATA = "PrepareData";
    private static final String POST_READY = "PostReady";
    private static final String VALIDATION = "ValidationPassed";
    private static final String REPOSITORY = "CheckBackupRepo";

    public static Report on(Restore restore, Instant now) {
        RestoreStatus status = restore.status();
        return new Report(
                restore,
                status.withPhase(requireNonNullElse(status.phase(), RestorePhase.Pending))
                        .withObservedGeneration(restore.getMetadata().getGeneration()),
                now);
    }

    public Report with(RestoreStatus changed) {
        return new Report(restore, changed, now);
    }

    /** Records the plan, which never changes afterwards, and moves the Restore to Running. */
    public Report pinned(RestorePlan plan) {
        return with(status.withPlan(plan).withPhase(RestorePhase.Running).withStartTimestamp(now))
                .conditions(all -> all.met(REPOSITORY, "CheckBackupRepoSuccessfully", "The repository can be reached.")
                        .met(VALIDATION, "ValidateSuccessfully", "The plan is pinned."))
                .waiting(Reason.Starting.because("The plan is pinned, and its first step is starting."));
    }

    public Report waiting(Problem problem) {
        Report report = conditions(all -> all.blocked(Conditions.READY, problem));
        return status.plan() == null && problem.reason() == Reason.RepositoryNotReady
                ? report.conditions(all -> all.unmet(REPOSITORY, "WaitForBackupRepo", problem.message()))
                : report.withStageConditions("Processing", "The stage is under way.");
    }

    public Report snapshotsRestored(String message) {
        return conditions(all -> all.met(PREPARE_DATA, "Succeed", message));
    }

    public Report completed() {
        RestorePlan plan = requireNonNull(status.plan());
        String message = "Restored Backup %s%s%s.%s%s%s"
                .formatted(
                        plan.head(),
                        plan.choice() == null
                                ? ""
                                : RestoreTime.of(restore)
                                        .map(time -> " to " + time)
                                        .orElse(""),
                        plan.selectedTarget().isEmpty() ? "" : ", target " + plan.selectedTarget(),
                        status.results().stream()
                                .findFirst()
                                .map(ScriptResults::describe)
                                .orElse(""),
                        plan.notes().isEmpty() ? "" : " " + String.join(" ", plan.notes()),
                        plan.warnings().isEmpty() ? "" : " See status.plan.warnings.");
        return withStageConditions("Processing", "")
                .conditions(all -> all.met(Conditions.READY, Reason.Completed.name(), message))
                .ended(RestorePhase.Completed);
    }

    /** Ends the Restore as Failed or Cancelled, and marks every action that is still running as Failed. */
    public Report stopped(RestorePhase phase, Problem cause) {
        Problem problem = execIsRunning() ? withExecWarning(cause) : cause;
        List<RestoreAction> actions = status.allActions().stream()
                .map(action -> failIfRunning(action, cause))
                .toList();
        Report report = with(status.withAllActions(actions))
                .conditions(all -> all.blocked(Conditions.READY, problem))
                .ended(phase);
        if (status.plan() != null || phase == RestorePhase.Cancelled) {
            return report.withStageConditions("Failed", problem.message());
        }
        return problem.reason() == Reason.RepositoryNotFound
                ? report.conditions(all -> all.unmet(REPOSITORY, "CheckBackupRepoFailed", problem.message()))
                : report.conditions(all -> all.unmet(VALIDATION, "ValidateFailed", problem.message()));
    }

    private static Problem withExecWarning(Problem cause) {
        return cause.reason()
                .because(
                        cause.message()
                                + " An exec command had started. It cannot be stopped from outside, and may still be running in its Pod.");
    }

    private RestoreAction failIfRunning(RestoreAction action, Problem cause) {
        if (action.status() != RestoreAction.State.Processing) {
            return action;
        }
        return action.withStatus(RestoreAction.State.Failed)
                .withReason(cause.reason().name())
                .withMessage("Stopped with the Restore.")
                .withEndTime(now);
    }

    public Report conditions(UnaryOperator<Conditions> change) {
        return with(status.withConditions(
                change.apply(new Conditions(status.conditions(), restore, now)).list()));
    }

    private boolean execIsRunning() {
        return Stream.ofNullable(status.plan())
                .flatMap(plan -> plan.steps().stream())
                .filter(step -> step.kind() == PlanStep.Action.PostReadyExec)
                .flatMap(step -> status.actionsOf(step).stream())
                .anyMatch(action -> action.status() == RestoreAction.State.Processing);
    }

    private Report ended(RestorePhase phase) {
        return with(status.withPhase(phase)
                .withCompletionTimestamp(now)
                .withDuration(GoDuration.between(requireNonNullElse(status.startTimestamp(), now), now)));
    }

    /**
     * Sets the PrepareData and PostReady conditions: True for a finished stage, and False with the given reason for the
     * first unfinished stage.
     */
    private Report withStageConditions(String reason, String message) {
        RestorePlan plan = status.plan();
        if (plan == null) {
            return this;
        }
        if (!Filling.unfinished(plan, status).isEmpty()) {
            return conditions(all -> all.unmet(PREPARE_DATA, reason, message));
        }
        Report report = plan.prepareDataSteps().isEmpty()
                ? this
                : conditions(all -> all.met(PREPARE_DATA, "Succeed", "Every claim is filled."));
        if (plan.steps().size() == plan.prepareDataSteps().size()) {
            return report;
        }
        boolean postReadyDone = Move.next(restore.getSpec(), plan, status) instanceof Move.Complete;
        return report.conditions(all -> postReadyDone
                ? all.met(POST_READY, "Succeed", "Every postReady step has succeeded.")
                : all.unmet(POST_READY, reason, message));
    }
}
