package dev.rekindle.dp.backup.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.kube.Async.each;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.ScriptProgress;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.Course;
import dev.rekindle.dp.backup.plan.Task;
import dev.rekindle.dp.backup.plan.internal.Deadlines;
import dev.rekindle.dp.backup.plan.internal.Succession;
import dev.rekindle.dp.plan.internal.Transfers;
import dev.rekindle.dp.restore.internal.ProgressReader;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One pass over a Full or Selective Backup that is Running. It follows each running {@link Task}, and records the tasks
 * that are due next. A task is on record as running before its Job exists.
 */
record BackupExecutor(Pass pass, Backup backup, Optional<BackupPolicy> policy, JobImages images) {
    Step<BackupStatus> advance() {
        return new RecipeReader(pass, backup.getSpec())
                .toContinue(backup, policy, images)
                .then(this::followTasks);
    }

    private Step<BackupStatus> followTasks(BackupJobs jobs) {
        Optional<Course> unchanged = Course.of(backup, jobs.actionSet());
        if (unchanged.isEmpty()) {
            return Step.refuse(Reason.ActionSetChanged.because(
                    "The steps of ActionSet %s changed while the Backup ran, so no further step of it can run. Undo its pre steps yourself, then create the Backup again."
                            .formatted(jobs.actionSet().name())));
        }
        Course course = failedIfSuperseded(unchanged.get());
        Deadlines deadlines = Deadlines.of(backup, policy);
        Function<Task, Uni<Verdict<UnaryOperator<Course>>>> follow = task ->
                new BackupTask(pass, jobs, deadlines, course, task).follow().verdict();
        return Step.from(deleteJobsThatOutliveTheirScripts())
                .thenAwait(deleted -> each(course.running(), follow))
                .then(news -> Step.from(readProgress(course)).decide(progress -> merge(course, news, progress)));
    }

    /** A Job that is retried after a Rollback would store the new history's data in a Backup of the old one. */
    private Course failedIfSuperseded(Course course) {
        return Succession.supersededBy(backup, policy)
                .flatMap(history -> course.tasks().stream()
                        .filter(task -> task.stage() == Task.Stage.DATA
                                && course.action(task).completionTimestamp() == null)
                        .findFirst())
                .filter(task -> course.failure().isEmpty())
                .map(task -> course.failed(
                        task, "The database was rolled back while this Backup was being taken.", pass.now()))
                .orElse(course);
    }

    private Uni<List<ScriptProgress>> readProgress(Course course) {
        List<ObservedJob> storing = course.running().stream()
                .filter(task -> task.stage() == Task.Stage.DATA)
                .flatMap(task -> new JobRunner(pass).cached(task.jobName(backup)).stream())
                .filter(job -> !job.ended())
                .toList();
        return new ProgressReader(pass).read(storing, Transfers.of(backup.status()));
    }

    private Uni<List<ObservedJob>> deleteJobsThatOutliveTheirScripts() {
        Set<String> recordedAsEnded = backup.status().actions().stream()
                .filter(action -> !Backup.RUNNING.equals(action.phase()))
                .flatMap(action -> Stream.ofNullable(action.objectRef()))
                .map(ObjectReference::getUid)
                .collect(toSet());
        return new JobRunner(pass).deleteOutlivingScripts(Meta.uid(backup), recordedAsEnded);
    }

    /** Applies the news of every task. If nothing has changed, the Backup waits for what its first task waits for. */
    private Verdict<BackupStatus> merge(
            Course course, List<Verdict<UnaryOperator<Course>>> news, List<ScriptProgress> progress) {
        Course next = course;
        for (Verdict<UnaryOperator<Course>> ofTask : news) {
            if (ofTask instanceof Verdict.Go<UnaryOperator<Course>> change) {
                next = change.value().apply(next);
            }
        }
        BackupStatus moved = next.moved(backup.getSpec(), pass.now());
        BackupStatus status = Backup.RUNNING.equals(moved.phase()) ? Transfers.into(moved, progress) : moved;
        if (!status.equals(backup.status())) {
            return go(status);
        }
        Optional<Problem> stall = Transfers.stall(progress, pass.now());
        return stall.isPresent() ? new Verdict.Wait<>(stall.get()) : news.get(0).map(nothing -> status);
    }
}
