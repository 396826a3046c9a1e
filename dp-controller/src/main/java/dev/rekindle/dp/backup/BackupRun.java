package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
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
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.ExecAccess;
import dev.rekindle.kube.control.JobLaunch;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** One pass over a Full or Selective Backup that is Running. A task is on record as running before its Job exists. */
record BackupRun(Pass pass, Backup backup, Optional<BackupPolicy> policy, JobImages images) {

    Uni<Verdict<BackupStatus>> advance() {
        return Recipes.toContinue(pass, backup, policy, images)
                .chain(ifGo(jobs -> Course.of(backup, jobs.actionSet())
                        .map(course -> advance(jobs, course))
                        .orElseGet(() -> just(refuse(
                                Reason.ActionSetChanged,
                                "The steps of ActionSet %s changed while the Backup ran, so no further step of it can run. Undo its pre steps yourself, then create the Backup again."
                                        .formatted(jobs.actionSet().name()))))));
    }

    private Uni<Verdict<BackupStatus>> advance(BackupJobs jobs, Course course) {
        return each(course.running(), task -> follow(jobs, course, task)).map(all -> {
            Course next = course;
            for (Verdict<UnaryOperator<Course>> news : all) {
                next = news instanceof Verdict.Go<UnaryOperator<Course>> change
                        ? change.value().apply(next)
                        : next;
            }
            BackupStatus status = next.moved(backup.getSpec(), pass.now());
            return status.equals(backup.status()) ? all.get(0).map(unchanged -> status) : go(status);
        });
    }

    /** How the task's record changes, or what it waits for. */
    private Uni<Verdict<UnaryOperator<Course>>> follow(BackupJobs jobs, Course course, Task task) {
        ObjectReference recorded = course.action(task).objectRef();
        String name = task.jobName(backup);
        Predicate<Job> same = job -> recorded == null
                ? Meta.controlledBy(job, Meta.uid(backup))
                : Meta.uid(job).equals(recorded.getUid());
        return pass.confirmed(Kind.JOB, ObjectKey.of(backup).sibling(name), same)
                .chain(any -> {
                    Optional<Job> found = any.filter(same);
                    // A pre step may end first, so that the post step finds all of its work done.
                    boolean pointless = course.failure().isPresent()
                            && (task.stage() == Task.Stage.DATA || task.stage() == Task.Stage.RECORD);
                    Optional<String> stop = pointless
                            ? Optional.of("Job " + name + " was stopped.")
                            : outOfTime(task, course.action(task), found);
                    if (stop.isPresent() && found.filter(Jobs::ended).isEmpty()) {
                        return found.map(job -> pass.api().delete(Kind.JOB, job))
                                .orElseGet(Async::done)
                                .replaceWith(failed(task, stop.get()));
                    }
                    if (recorded == null) {
                        return found.map(job -> just(go(job)))
                                .orElseGet(() -> create(jobs, task))
                                .chain(ifGo(job -> permit(task, job)))
                                .onFailure(ApiException.namespaceTerminating())
                                .recoverWithItem(refuse(Reason.Deleted, "The namespace is being deleted."))
                                .map(created -> created.match(
                                        job -> go(next ->
                                                next.with(task, action -> action.withObjectRef(Meta.reference(job)))),
                                        Verdict.Wait::new,
                                        refusal -> failed(task, refusal.message())));
                    }
                    return found.map(job -> outcome(task, job))
                            .orElseGet(() -> just(failed(task, "Job %s was deleted before it ended.".formatted(name))));
                });
    }

    /** The steps after the data get a deadline of their own, and a post step waits that long for its Pod: it undoes a pre step. */
    private Optional<String> outOfTime(Task task, BackupAction action, Optional<Job> found) {
        Optional<Problem> state = found.map(job -> JobReports.progress(pass, job));
        boolean afterData = task.stage() == Task.Stage.POST || task.stage() == Task.Stage.RECORD;
        Instant began = requireNonNullElse(action.startTimestamp(), pass.now());
        Instant start = afterData ? began : requireNonNullElse(backup.status().startTimestamp(), began);
        return found.filter(job -> task.stage() != Task.Stage.POST)
                .flatMap(job -> Deadlines.notStarted(
                        began,
                        job,
                        pass.tagged(Kind.POD, Watched.about(Meta.uid(job))),
                        JobReports.surroundings(pass).warningsAbout(job),
                        state.orElseThrow(),
                        pass.now()))
                .or(() -> Deadlines.of(backup, policy)
                        .missed(
                                start,
                                pass.now(),
                                state.map(Problem::message)
                                        .orElse("Job %s could not be created. The Backup's Events say why."
                                                .formatted(task.jobName(backup)))));
    }

    private Uni<Verdict<Job>> create(BackupJobs jobs, Task task) {
        Uni<Verdict<Job>> rendered = task.stage() == Task.Stage.RECORD
                ? just(go(new Chores(jobs.repo(), images).recording(backup, task, pass.now())))
                : pass.fresh(Kind.POD, task.copy().pod())
                        .map(pod -> pod.filter(found -> found.getSpec().getNodeName() != null)
                                .map(found -> jobs.of(task, found))
                                .orElseGet(() -> refuse(
                                        Reason.TargetChanged,
                                        "Pod %s was chosen, but is gone or not on a node."
                                                .formatted(task.copy().pod()))));
        // An exec needs no repository, and must be able to undo a pre step when that has gone bad.
        return (task.step().exec() == null ? access(jobs, task) : just(go(jobs.repo())))
                .map(access -> Verdict.unless(access.obstacle(), task))
                .chain(ifGo(ready -> rendered))
                .chain(ifGo(job -> JobLaunch.ensure(pass, job, images)
                        .invoke(() -> jobs.skippedVolumes(task, job)
                                .ifPresent(warning -> Events.warning(pass, backup, "VolumeSkipped", warning)))));
    }

    /** A post step runs wherever the repository leads. The record that follows it then fails the Backup. */
    private Uni<Verdict<BackupRepo>> access(BackupJobs jobs, Task task) {
        return task.stage() == Task.Stage.POST
                ? RepoCopies.ensure(pass, jobs.repo())
                : RepoCopies.ensureFor(pass, jobs.repo(), backup);
    }

    private Uni<Verdict<Job>> permit(Task task, Job job) {
        return task.step().exec() == null
                ? just(go(job))
                : ExecAccess.grant(pass, job, task.copy().pod());
    }

    private Uni<Verdict<UnaryOperator<Course>>> outcome(Task task, Job job) {
        if (Jobs.failed(job)) {
            return (task.step().exec() == null
                            ? just(Optional.<Pod>empty())
                            : pass.fresh(Kind.POD, task.copy().pod()))
                    .chain(target -> JobReports.failure(pass, job, BackupJobs.SHOWN, target))
                    .map(details -> failed(task, "Job %s failed. %s".formatted(Meta.name(job), details)));
        }
        if (!Jobs.succeeded(job)) {
            return just(new Verdict.Wait<>(JobReports.progress(pass, job)));
        }
        return (task.stage() == Task.Stage.DATA
                        ? JobReports.lastPod(pass, job).map(ScriptReport::of)
                        : just(go(ScriptReport.NONE)))
                .map(report -> report instanceof Verdict.Go<ScriptReport> known
                        ? go(course -> course.completed(task, known.value(), pass.now()))
                        : failed(task, report.obstacle().orElseThrow().message()));
    }

    private Verdict<UnaryOperator<Course>> failed(Task task, String why) {
        return go(course -> course.failed(task, why, pass.now()));
    }
}
