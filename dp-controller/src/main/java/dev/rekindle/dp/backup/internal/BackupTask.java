package dev.rekindle.dp.backup.internal;

import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.Chores;
import dev.rekindle.dp.backup.plan.Course;
import dev.rekindle.dp.backup.plan.ScriptReport;
import dev.rekindle.dp.backup.plan.Task;
import dev.rekindle.dp.backup.plan.internal.Deadlines;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Follows one running task of a Backup: creates its Job, releases the Job once that is on record, stops the Job if it
 * must not go on, and learns how the Job has ended.
 */
record BackupTask(Pass pass, BackupJobs jobs, Deadlines deadlines, Course course, Task task) {
    /** Goes ahead with the change to the task's record, which may be its failure. It waits while the Job runs. */
    Step<UnaryOperator<Course>> follow() {
        return Step.from(runner().find(jobName(), this::isOwn))
                .then(found -> follow(found.filter(this::isOwn)))
                .onRefusal(failure -> Step.go(next -> next.failed(task, failure.message(), pass.now())));
    }

    private Step<UnaryOperator<Course>> follow(Optional<ObservedJob> job) {
        Optional<Problem> mustStop = pointless().or(() -> outOfTime(job));
        if (mustStop.isPresent() && job.filter(ObservedJob::ended).isEmpty()) {
            return Step.after(runner().delete(job.stream().toList())).then(() -> Step.refuse(mustStop.get()));
        }
        if (recordedJob() == null) {
            return start(job);
        }
        return job.map(found -> found.awaitsRelease() && !found.ended() ? release() : awaitEnd(found))
                .orElseGet(this::vanished);
    }

    private Step<UnaryOperator<Course>> vanished() {
        return Step.refuse(Reason.JobVanished.because("Job %s was deleted before it ended.".formatted(jobName())));
    }

    /**
     * Only the Job that is on record may run. A former leader can still create a namesake after the Backup has ended,
     * which would lock the database again, or overwrite the files.
     */
    private Step<UnaryOperator<Course>> release() {
        return Step.from(runner().read(jobName()))
                .map(found -> found.filter(job -> isOwn(ObservedJob.ofWhole(job))))
                .then(found -> found.map(this::releaseIfHeld).orElseGet(this::vanished));
    }

    private Step<UnaryOperator<Course>> releaseIfHeld(Job job) {
        return Step.from(Jobs.held(job) ? runner().release(job, Optional.empty()) : just(job))
                .then(released -> awaitEnd(runner().observe(released)));
    }

    private Backup backup() {
        return jobs.backup();
    }

    private JobRunner runner() {
        return new JobRunner(pass);
    }

    private String jobName() {
        return task.jobName(backup());
    }

    private boolean isExec() {
        return task.step().exec() != null;
    }

    private @Nullable ObjectReference recordedJob() {
        return course.action(task).objectRef();
    }

    private boolean isOwn(ObservedJob job) {
        ObjectReference recorded = recordedJob();
        return recorded == null
                ? job.controlledBy(Meta.uid(backup()))
                : job.uid().equals(recorded.getUid());
    }

    /**
     * Once the Backup has failed, copying data is pointless. A pre step may still end, so that its post step finds all
     * of its work done.
     */
    private Optional<Problem> pointless() {
        boolean storesData = task.stage() == Task.Stage.DATA || task.stage() == Task.Stage.RECORD;
        return course.failure()
                .filter(failure -> storesData)
                .map(failure -> Reason.Cancelled.because("Job " + jobName() + " was stopped."));
    }

    /**
     * Each step after the data gets the Backup's whole timeout anew. A post step waits that long even for its Pod to
     * start, since it undoes a pre step.
     */
    private Optional<Problem> outOfTime(Optional<ObservedJob> job) {
        Optional<Problem> progress = job.map(runner()::progress);
        Instant taskStart = requireNonNullElse(course.action(task).startTimestamp(), pass.now());
        boolean afterData = task.stage() == Task.Stage.POST || task.stage() == Task.Stage.RECORD;
        Instant clockStart =
                afterData ? taskStart : requireNonNullElse(backup().status().startTimestamp(), taskStart);
        String state = progress.map(Problem::message)
                .orElse("Job %s could not be created. The Backup's Events say why.".formatted(jobName()));
        return job.filter(found -> task.stage() != Task.Stage.POST)
                .flatMap(found -> podNotStarted(found, taskStart, progress.orElseThrow()))
                .or(() -> deadlines.missed(clockStart, pass.now(), state))
                .map(Reason.TimedOut::because);
    }

    private Optional<String> podNotStarted(ObservedJob job, Instant taskStart, Problem progress) {
        Caches caches = new Caches(pass);
        List<Pod> pods = Trimmed.keptFieldsOf(caches.tagged(Kind.POD, Watched.about(job.uid())));
        List<Event> warnings = Trimmed.keptFieldsOf(caches.tagged(Kind.EVENT, Watched.about(job.uid())));
        return Deadlines.notStarted(taskStart, job.trimmed().keptFields(), pods, warnings, progress, pass.now());
    }

    /** The Job may exist already, if the operator died before it could record the Job. */
    private Step<UnaryOperator<Course>> start(Optional<ObservedJob> existing) {
        return existing.map(Step::go)
                .orElseGet(this::create)
                .check(job -> isExec() ? runner().allowExec(job, task.copy().pod()) : Step.proceed())
                .onFailure(
                        ApiException.namespaceTerminating(),
                        terminating -> refuse(Reason.Deleted, "The namespace is being deleted."))
                .map(job -> next -> next.with(task, action -> action.withObjectRef(job.reference())));
    }

    private Step<ObservedJob> create() {
        return repositoryIsReachable().then(this::render).then(this::launch).map(ObservedJob::ofWhole);
    }

    /**
     * An exec needs no repository, and must be able to undo a pre step when the repository has gone bad. A post step
     * runs wherever the repository leads now, and the record that follows it then fails the Backup.
     */
    private Step<?> repositoryIsReachable() {
        if (isExec()) {
            return Step.proceed();
        }
        RepositoryCopies copies = new RepositoryCopies(pass, jobs.repo());
        return (task.stage() == Task.Stage.POST ? copies.ensure() : copies.ensureFor(backup())).onWait(Step::refuse);
    }

    private Step<Job> render() {
        if (task.stage() == Task.Stage.RECORD) {
            return Step.of(Chores.of(backup(), Optional.of(jobs.actionSet()), jobs.repo(), jobs.images()))
                    .map(chores -> chores.recording(backup(), task, pass.now()));
        }
        Verdict<Job> gone = refuse(
                Reason.TargetChanged,
                "Pod %s was chosen, but is gone or not on a node."
                        .formatted(task.copy().pod()));
        return Step.from(readTargetPod())
                .map(pod -> pod.filter(found -> found.getSpec().getNodeName() != null))
                .decide(pod -> pod.map(found -> jobs.of(task, found)).orElse(gone));
    }

    private Uni<Optional<Pod>> readTargetPod() {
        return pass.fresh(Kind.POD, task.copy().pod());
    }

    private Step<Job> launch(Job job) {
        return runner().create(job, jobs.images())
                .invoke(created -> runner().warnOfUnknownPort(backup(), created))
                .invoke(created -> jobs.skippedVolumes(task, job)
                        .ifPresent(warning -> Events.warning(pass, backup(), "VolumeSkipped", warning)));
    }

    private Step<UnaryOperator<Course>> awaitEnd(ObservedJob job) {
        return runner().outcome(job, BackupJobs.SHOWN, () -> isExec() ? readTargetPod() : Reads.nothing())
                .onRefusal(failure -> Step.refuse(
                        Reason.JobFailed.because("Job %s failed. %s".formatted(job.name(), failure.message()))))
                .then(this::readScriptReport)
                .map(report -> next -> next.completed(task, report, pass.now()));
    }

    /** Only the script that stores the data reports anything, such as the Backup's size and time range. */
    private Step<ScriptReport> readScriptReport(ObservedJob succeeded) {
        return task.stage() == Task.Stage.DATA
                ? Step.from(runner().lastPod(succeeded))
                        .decide(ScriptReport::of)
                        .onWait(Step::refuse)
                : Step.go(ScriptReport.NONE);
    }
}
