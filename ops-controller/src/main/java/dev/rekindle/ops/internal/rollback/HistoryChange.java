package dev.rekindle.ops.internal.rollback;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;

/**
 * Starts the new history of a Rollback whose Pods have stopped, and follows the old history's logs to their end.
 *
 * <p>An archiver has received all of its log once its server has stopped, and takes some seconds to store it. The
 * database need not be down for that. It is enough that the archiver has been told to stop, and so never connects again.
 */
record HistoryChange(RollbackPass current) {
    /** An archiver stops within its Pod's grace period, unless its node is lost. */
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    History history() {
        return History.after(requireNonNull(current.rollback().stoppedAt()));
    }

    private boolean isOverdue() {
        return !Meta.within(PATIENCE, history().start(), current.report().now());
    }

    /** Records the history on every policy that does not have it yet. */
    Step<List<RollbackQuestions.OldLog>> start() {
        return Step.from(current.pass()
                .kube()
                .bus()
                .ask(
                        RollbackQuestions.START_HISTORY,
                        new RollbackQuestions.NewHistory(
                                current.pass().waiter(), current.rollback().policies(), history())));
    }

    /** Says whether the Pods may start. A failure is a wait too, since nothing here may keep the database down for long. */
    Uni<Verdict<Boolean>> archiversAreStopping() {
        return start().decide(logs ->
                        awaitAll(logs.stream().filter(log -> !log.stopping()).toList(), "to be told to stop"))
                .onFailure(
                        any -> true,
                        failure -> Verdict.waitFor(
                                Reason.ApiError, "The new history cannot be recorded. " + Text.describe(failure)))
                .onWait(blocker -> isOverdue() ? Step.go(true) : Step.waitFor(blocker))
                .verdict();
    }

    /** Goes ahead once the old logs have completed. The value holds a warning if they were given up on. */
    Step<List<String>> awaitOldLogs() {
        return start().decide(logs -> awaitAll(logs, "to store the last of its log, and to complete"))
                .replaceWith(List.<String>of())
                .onWait(blocker -> isOverdue()
                        ? Step.go(List.of(
                                "The abandoned history may lack its last seconds, which the volumes that were set aside have. "
                                        + blocker.message()))
                        : Step.waitFor(blocker));
    }

    private static Verdict<Boolean> awaitAll(List<RollbackQuestions.OldLog> logs, String what) {
        return logs.isEmpty()
                ? Verdict.go(true)
                : Verdict.waitFor(
                        Reason.ArchiverRunning,
                        "Waiting for Continuous Backup %s %s."
                                .formatted(logs.get(0).name(), what));
    }
}
