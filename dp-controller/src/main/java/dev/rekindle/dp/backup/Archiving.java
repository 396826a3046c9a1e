package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupActionBuilder;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.BackupPlanner;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.backup.plan.ScriptReport;
import dev.rekindle.dp.backup.plan.Task;
import dev.rekindle.dp.backup.plan.Timetable;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.JobLaunch;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * One pass over a Continuous Backup that is Running: keep one Job for each copy, and record how far they have come.
 * Trouble goes into failureReason and leaves the phase alone, since what is archived can still be restored.
 */
record Archiving(Pass pass, Backup backup, JobImages images) {

    record Look(Verdict<BackupStatus> verdict, Next next) {}

    Uni<Look> advance() {
        boolean scheduled = Meta.label(backup, Labels.SCHEDULE).isPresent();
        return (scheduled
                        ? pass.freshList(Kind.BACKUP_SCHEDULE, Query.in(pass.namespace()))
                        : just(List.<BackupSchedule>of()))
                .chain(schedules -> {
                    Optional<BackupSchedule.Entry> entry = Timetable.keeping(backup, schedules);
                    if (Meta.terminating(backup) || (scheduled && entry.isEmpty())) {
                        return just(new Look(go(ended()), Next.ON_CHANGE));
                    }
                    Optional<String> retention = entry.map(BackupSchedule.Entry::retentionPeriod)
                            .filter(period -> !period.equals(backup.getSpec().retentionPeriod()));
                    if (retention.isPresent()) {
                        return pass.api()
                                .patch(
                                        Kind.BACKUP,
                                        backup,
                                        Map.of("spec", Map.of("retentionPeriod", retention.orElseThrow())))
                                .replaceWith(new Look(
                                        waitFor(Reason.Starting, "The retention period follows the schedule's."),
                                        Next.ON_CHANGE));
                    }
                    Duration interval = Timetable.interval(
                            entry.map(BackupSchedule.Entry::cronExpression).orElse(""));
                    return Recipes.toContinue(pass, backup, images)
                            .chain(recipe -> just(recipe)
                                    .chain(ifGo(jobs -> keepRunning(jobs, interval)))
                                    .map(verdict -> new Look(
                                            go(
                                                    verdict instanceof Verdict.Go<BackupStatus> status
                                                            ? status.value()
                                                            : backup.status()
                                                                    .withFailureReason(verdict.obstacle()
                                                                            .orElseThrow()
                                                                            .message())),
                                            new Next.After(
                                                    recipe instanceof Verdict.Go<BackupJobs> jobs
                                                            ? syncInterval(
                                                                    jobs.value().actionSet())
                                                            : Duration.ofMinutes(1)))));
                });
    }

    /** Without a reported range, its start and end would pass for one. */
    private BackupStatus ended() {
        BackupStatus status = backup.status();
        return Retention.ended(
                status.withActions(status.actions().stream()
                        .map(action -> action.withPhase(status.timeRange() == null ? Backup.FAILED : Backup.COMPLETED))
                        .toList()),
                backup.getSpec(),
                status.timeRange() == null
                        ? Optional.of("It was stopped before it had archived anything.")
                        : Optional.empty(),
                pass.now());
    }

    private static Duration syncInterval(ActionSet actionSet) {
        return Duration.ofSeconds(Math.max(
                1,
                Optional.ofNullable(actionSet.backupSteps().backupData())
                        .map(ActionSet.JobStep::syncProgress)
                        .map(ActionSet.SyncProgress::intervalSeconds)
                        .orElse(60)));
    }

    /** The Pods are chosen anew each time, to follow a failover. */
    private Uni<Verdict<BackupStatus>> keepRunning(BackupJobs jobs, Duration interval) {
        BackupStatus before = backup.status();
        // The script prunes by itself, so it is told to keep everything while something reads.
        boolean mayPrune = Retention.reader(
                        backup,
                        List.of(),
                        pass.kube().watches().cache(Kind.RESTORE).all(),
                        pass.kube().watches().cache(Kind.OPS_REQUEST).all())
                .isEmpty();
        return RepoCopies.ensure(pass, jobs.repo())
                .chain(ifGo(repo -> pass.api()
                        .list(Kind.POD, Query.in(pass.namespace()))
                        .chain(pods -> just(BackupPlanner.choose(before.allTargets(), pods))
                                .chain(ifGo(chosen -> {
                                    BackupStatus status = before.target() == null
                                            ? before.withTargets(chosen)
                                            : before.withTarget(chosen.get(0));
                                    List<Task> tasks = Task.of(status, jobs.actionSet()).stream()
                                            .filter(task -> task.stage() == Task.Stage.DATA)
                                            .toList();
                                    Map<String, Pod> byName = pods.stream().collect(toMap(Meta::name, pod -> pod));
                                    return just(Verdict.all(tasks.stream()
                                                    .map(task -> jobs.archiving(
                                                            task,
                                                            requireNonNull(byName.get(
                                                                    task.copy().pod())),
                                                            interval,
                                                            mayPrune))
                                                    .toList()))
                                            .chain(ifGo(wanted -> replace(wanted, pods)))
                                            .chain(ifGo(running -> each(
                                                            IntStream.range(0, tasks.size())
                                                                    .boxed()
                                                                    .toList(),
                                                            index -> progress(
                                                                            tasks.get(index), running.get(index), pods)
                                                                    .map(action -> overdue(
                                                                            action,
                                                                            running.get(index),
                                                                            interval.plus(
                                                                                    syncInterval(jobs.actionSet())))))
                                                    .map(actions ->
                                                            go(ScriptReport.overlapped(status.withActions(actions))
                                                                    .withFailureReason(actions.stream()
                                                                            .map(BackupAction::failureReason)
                                                                            .filter(Objects::nonNull)
                                                                            .findFirst()
                                                                            .orElse(null))))));
                                })))));
    }

    /** A successor starts only when its predecessor's Pod is gone, so that two never write the same files. */
    private Uni<Verdict<List<Job>>> replace(List<Job> wanted, List<Pod> pods) {
        Set<String> names = wanted.stream().map(Meta::name).collect(toSet());
        List<Job> outdated = pass.tagged(Kind.JOB, Watched.about(Meta.uid(backup))).stream()
                .filter(job -> !names.contains(Meta.name(job)) || Jobs.ended(job))
                .toList();
        List<Pod> lingering = pods.stream()
                .filter(pod -> Meta.hasLabel(pod, Labels.BACKUP_UID, Meta.uid(backup))
                        && !Pods.ended(pod)
                        && Meta.controller(pod)
                                .filter(owner -> names.contains(owner.getName()))
                                .isEmpty())
                .toList();
        return each(outdated, job -> pass.api().delete(Kind.JOB, job))
                .chain(() -> outdated.isEmpty() && lingering.isEmpty()
                        ? each(
                                        wanted,
                                        job -> pass.cached(Kind.JOB, Meta.name(job))
                                                .map(cached -> just(go(cached)))
                                                .orElseGet(() -> JobLaunch.ensure(pass, job, images)))
                                .map(Verdict::all)
                        : just(waitFor(
                                Reason.PodTerminating,
                                "The archiver is being replaced, since its Pod or its settings changed.")));
    }

    /** A Job that runs, or that never gets a Pod, is no proof that anything is stored. */
    private BackupAction overdue(BackupAction action, Job job, Duration round) {
        Instant last = Optional.ofNullable(action.timeRange())
                .map(BackupStatus.TimeRange::end)
                .orElse(Meta.created(job));
        return action.failureReason() != null
                        || pass.now().isBefore(last.plus(round.multipliedBy(3)).plus(Duration.ofMinutes(5)))
                ? action
                : action.withFailureReason("Nothing has been reported as archived since %s. %s"
                        .formatted(last, JobReports.progress(pass, job).message()));
    }

    private Uni<BackupAction> progress(Task task, Job job, List<Pod> pods) {
        BackupAction known = backup.status().actions().stream()
                .filter(action -> task.name().equals(action.name()))
                .findFirst()
                .orElseGet(() -> BackupActionBuilder.builder()
                        .name(task.name())
                        .actionType("Job")
                        .build())
                .withPhase(Backup.RUNNING)
                .withTargetPodName(task.copy().pod())
                .withObjectRef(Meta.reference(job));
        Problem state = JobReports.progress(pass, job);
        BackupAction action = known.withFailureReason(
                Set.of(Reason.JobRunning, Reason.WaitingForPod).contains(state.reason())
                        ? null
                        : state.message() + " See its log.");
        return Pods.newest(pods.stream()
                        .filter(pod -> Meta.controlledBy(pod, Meta.uid(job)))
                        .toList())
                .map(pod -> pass.api()
                        .logTail(ObjectKey.of(pod), BackupJobs.PROGRESS_CONTAINER, 1, 8192)
                        .onFailure(ApiException.withCode(400, 404, 500))
                        .recoverWithItem("")
                        .map(line -> ScriptReport.parse(line)
                                .map(report -> report.into(action))
                                .orElse(action)))
                .orElseGet(() -> just(action));
    }
}
