package dev.rekindle.dp.backup.plan;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The progress of a running Backup, which decides the tasks that start next.
 *
 * <p>The tasks of one copy run in order, and the copies run in parallel. After a failure only postBackup steps start,
 * and only for copies that had begun, because those steps undo what a preBackup step did.
 *
 * @param abandoned whether the Backup is being deleted
 */
public record Course(BackupStatus status, List<Task> tasks, boolean abandoned) {

    /** Returns the Backup's progress, or empty if the ActionSet's steps have changed since the Backup began. */
    public static Optional<Course> of(Backup backup, ActionSet actionSet) {
        List<Task> tasks = Task.of(backup.status(), actionSet);
        List<String> recorded =
                backup.status().actions().stream().map(BackupAction::name).toList();
        return tasks.stream().map(Task::name).toList().equals(recorded)
                ? Optional.of(new Course(backup.status(), tasks, Meta.terminating(backup)))
                : Optional.empty();
    }

    public BackupAction action(Task task) {
        return status.actions().get(tasks.indexOf(task));
    }

    private boolean inPhase(Task task, String phase) {
        return phase.equals(action(task).phase());
    }

    public List<Task> running() {
        return tasks.stream().filter(task -> inPhase(task, Backup.RUNNING)).toList();
    }

    /** Returns why the Backup can no longer complete, with the earliest failure first. */
    public Optional<String> failure() {
        if (abandoned) {
            return Optional.of("The Backup was deleted before it ended.");
        }
        List<String> reasons = tasks.stream()
                .filter(task -> inPhase(task, Backup.FAILED) && !task.mayFail())
                .sorted(comparing(task -> requireNonNullElse(action(task).completionTimestamp(), Instant.MAX)))
                .map(task -> requireNonNullElse(action(task).failureReason(), ""))
                .toList();
        return reasons.isEmpty() ? Optional.empty() : Optional.of(Text.shorten(String.join("\n", reasons), 4000));
    }

    /** Returns the tasks that can start now. */
    public List<Task> due() {
        boolean failed = failure().isPresent();
        Map<Copy, List<Task>> tasksByCopy = tasks.stream()
                .filter(task -> task.stage() != Task.Stage.RECORD)
                .collect(groupingBy(Task::copy, LinkedHashMap::new, Collectors.toList()));
        List<Task> next = tasksByCopy.values().stream()
                .flatMap(tasksOfCopy -> nextTaskOfCopy(tasksOfCopy, failed).stream())
                .toList();
        boolean everyCopySucceeded = next.isEmpty() && !failed && running().isEmpty();
        // The only task that can be left then is the one that stores the Backup object in the repository.
        return everyCopySucceeded
                ? tasks.stream().filter(task -> inPhase(task, Backup.NEW)).toList()
                : next;
    }

    private Optional<Task> nextTaskOfCopy(List<Task> tasksOfCopy, boolean failed) {
        boolean busy = tasksOfCopy.stream().anyMatch(task -> inPhase(task, Backup.RUNNING));
        boolean begun = !inPhase(tasksOfCopy.get(0), Backup.NEW);
        if (busy || (failed && !begun)) {
            return Optional.empty();
        }
        return tasksOfCopy.stream()
                .filter(task -> inPhase(task, Backup.NEW) && (!failed || task.stage() == Task.Stage.POST))
                .findFirst();
    }

    public Course with(Task task, UnaryOperator<BackupAction> change) {
        List<BackupAction> actions = new ArrayList<>(status.actions());
        actions.set(tasks.indexOf(task), change.apply(action(task)));
        return new Course(status.withActions(actions), tasks, abandoned);
    }

    public Course failed(Task task, String why, Instant now) {
        return with(
                task,
                action -> action.withPhase(Backup.FAILED)
                        .withFailureReason(Text.shorten(why, 1500))
                        .withCompletionTimestamp(now));
    }

    public Course completed(Task task, ScriptReport report, Instant now) {
        Course ended = with(
                task, action -> report.into(action).withPhase(Backup.COMPLETED).withCompletionTimestamp(now));
        List<Map<String, String>> extras = Stream.concat(status.extras().stream(), report.extras().stream())
                .toList();
        return new Course(ScriptReport.summed(ended.status).withExtras(extras), tasks, abandoned);
    }

    /**
     * Returns the next status. The due tasks are marked Running, which is recorded before their Jobs are created. If
     * nothing is running or due, the Backup is ended.
     */
    public BackupStatus moved(Backup.Spec spec, Instant now) {
        Course next = this;
        for (Task task : due()) {
            next = next.with(task, action -> action.withPhase(Backup.RUNNING).withStartTimestamp(now));
        }
        return next.running().isEmpty() ? Retention.ended(status, spec, failure(), now) : next.status;
    }
}
