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
 * Which of a Backup's tasks come next. Each copy's tasks run in order, and copies run side by side. After a failure only
 * post steps start, and only for copies that had begun: they undo what a pre step did.
 *
 * @param abandoned whether the Backup is being deleted
 */
public record Course(BackupStatus status, List<Task> tasks, boolean abandoned) {

    /** Empty if the ActionSet's steps are no longer those that the Backup began with. */
    public static Optional<Course> of(Backup backup, ActionSet actionSet) {
        List<Task> tasks = Task.of(backup.status(), actionSet);
        return Optional.of(new Course(backup.status(), tasks, Meta.terminating(backup)))
                .filter(course -> tasks.stream()
                        .map(Task::name)
                        .toList()
                        .equals(backup.status().actions().stream()
                                .map(BackupAction::name)
                                .toList()));
    }

    public BackupAction action(Task task) {
        return status.actions().get(tasks.indexOf(task));
    }

    private boolean in(Task task, String phase) {
        return phase.equals(action(task).phase());
    }

    public List<Task> running() {
        return tasks.stream().filter(task -> in(task, Backup.RUNNING)).toList();
    }

    /** Why the Backup cannot complete any more. */
    public Optional<String> failure() {
        List<String> reasons = tasks.stream()
                .filter(task -> in(task, Backup.FAILED) && !task.mayFail())
                .sorted(comparing(task -> requireNonNullElse(action(task).completionTimestamp(), Instant.MAX)))
                .map(task -> requireNonNullElse(action(task).failureReason(), ""))
                .toList();
        return abandoned
                ? Optional.of("The Backup was deleted before it ended.")
                : Optional.of(Text.shorten(String.join("\n", reasons), 4000)).filter(text -> !reasons.isEmpty());
    }

    public List<Task> due() {
        boolean doomed = failure().isPresent();
        Map<Copy, List<Task>> lanes = tasks.stream()
                .filter(task -> task.stage() != Task.Stage.RECORD)
                .collect(groupingBy(Task::copy, LinkedHashMap::new, Collectors.toList()));
        List<Task> next = lanes.values().stream()
                .filter(lane -> lane.stream().noneMatch(task -> in(task, Backup.RUNNING))
                        && !(doomed && in(lane.get(0), Backup.NEW)))
                .flatMap(lane -> lane.stream()
                        .filter(task -> in(task, Backup.NEW) && (!doomed || task.stage() == Task.Stage.POST))
                        .limit(1))
                .toList();
        return next.isEmpty() && !doomed && running().isEmpty()
                ? tasks.stream().filter(task -> in(task, Backup.NEW)).toList()
                : next;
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
        return new Course(
                ScriptReport.summed(ended.status)
                        .withExtras(Stream.concat(status.extras().stream(), report.extras().stream())
                                .toList()),
                tasks,
                abandoned);
    }

    /** With the due tasks on record as running, before their Jobs exist; or ended, if nothing is left to do. */
    public BackupStatus moved(Backup.Spec spec, Instant now) {
        Course next = this;
        for (Task task : due()) {
            next = next.with(task, action -> action.withPhase(Backup.RUNNING).withStartTimestamp(now));
        }
        return next.running().isEmpty() ? Retention.ended(status, spec, failure(), now) : next.status;
    }
}
