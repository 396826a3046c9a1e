package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupActionBuilder;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.internal.ArchiverReports;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.BackupPlanner;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.backup.plan.ScriptReport;
import dev.rekindle.dp.backup.plan.Task;
import dev.rekindle.dp.backup.plan.Timetable;
import dev.rekindle.dp.backup.plan.internal.Needs;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.JobLaunch;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.DeletedClaims;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.kube.watch.Watches;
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
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a Continuous Backup that is Running: keep one Job for each copy, and record how far they have come.
 * Trouble goes into failureReason and leaves the phase alone, since what is archived can still be restored.
 */
record Archiving(Pass pass, Backup backup, Optional<BackupPolicy> policy, JobImages images) {
    /** An archiver that is stopping makes a last report, which can be read only for a few seconds. */
    private static final Next SOON = new Next.After(Duration.ofSeconds(1));
    /** A Pod that outlives its grace period by this much is on a node that does not answer. */
    private static final Duration STRANDED = Duration.ofSeconds(30);

    record Look(Verdict<BackupStatus> verdict, Next next) {}

    Uni<Look> advance() {
        return schedules().chain(schedules -> {
            Optional<BackupSchedule.Entry> entry = Timetable.keeping(backup, schedules);
            boolean stopBegun =
                    backup.status().actions().stream().anyMatch(action -> Backup.COMPLETED.equals(action.phase()));
            if (stopBegun
                    || Meta.terminating(backup)
                    || (Meta.label(backup, Labels.SCHEDULE).isPresent() && entry.isEmpty())) {
                return stop();
            }
            return entry.map(BackupSchedule.Entry::retentionPeriod)
                    .filter(period -> !period.equals(backup.getSpec().retentionPeriod()))
                    .map(this::followRetention)
                    .orElseGet(() -> archive(Timetable.interval(
                            entry.map(BackupSchedule.Entry::cronExpression).orElse(""))));
        });
    }

    /** A schedule that cannot be decoded must not pass for one that was deleted. */
    private Uni<List<BackupSchedule>> schedules() {
        return Meta.label(backup, Labels.SCHEDULE)
                .filter(name -> !Meta.terminating(backup))
                .map(name -> pass.freshListBeyondDoubt(
                        Kind.BACKUP_SCHEDULE,
                        Query.in(pass.namespace()),
                        schedule -> Names.fit(KubeApi.keyOf(schedule).name()).equals(name)))
                .orElseGet(() -> just(List.of()));
    }

    private Uni<Look> followRetention(String period) {
        return pass.api()
                .patch(Kind.BACKUP, backup, Map.of("spec", Map.of("retentionPeriod", period)))
                .replaceWith(new Look(
                        waitFor(Reason.Starting, "The retention period follows the schedule's."), Next.ON_CHANGE));
    }

    /** The Backup ends only after its archivers have, so that its range includes what they store last. */
    private Uni<Look> stop() {
        return deleteJobs(any -> true)
                .chain(this::pods)
                .chain(pods -> lastReports(pods).map(status -> {
                    List<Pod> stopping = pods.stream()
                            .filter(pod -> isOwnAndLive(pod) && !stranded(pod))
                            .toList();
                    BackupStatus marked = withActionsIn(Backup.COMPLETED, status);
                    return stopping.isEmpty()
                            ? new Look(go(ended(status)), Next.ON_CHANGE)
                            : awaitPods(marked, stillRunning(stopping), Duration.ZERO);
                }));
    }

    private boolean stranded(Pod pod) {
        return Meta.terminating(pod)
                && pass.now()
                        .isAfter(Instant.parse(pod.getMetadata().getDeletionTimestamp())
                                .plus(STRANDED));
    }

    /** Without a reported range, its start and end would pass for one. */
    private BackupStatus ended(BackupStatus status) {
        boolean archived = status.timeRange() != null;
        return Retention.ended(
                withActionsIn(archived ? Backup.COMPLETED : Backup.FAILED, status),
                backup.getSpec(),
                archived ? Optional.empty() : Optional.of("It was stopped before it had archived anything."),
                pass.now());
    }

    private static BackupStatus withActionsIn(String phase, BackupStatus status) {
        return status.withActions(
                status.actions().stream().map(action -> action.withPhase(phase)).toList());
    }

    private Uni<Look> archive(Duration interval) {
        return Uni.combine()
                .all()
                .unis(Recipes.toContinue(pass, backup, policy, images), pods())
                .withUni((recipe, pods) -> {
                    Duration sync = recipe instanceof Verdict.Go<BackupJobs> jobs
                            ? syncInterval(jobs.value().actionSet())
                            : Duration.ofMinutes(1);
                    Duration round = interval.plus(sync);
                    Next next =
                            pods.stream().anyMatch(pod -> isOwnAndLive(pod) && Meta.terminating(pod) && !stranded(pod))
                                    ? SOON
                                    : new Next.After(sync);
                    return just(recipe)
                            .chain(ifGo(jobs -> RepoCopies.ensureFor(pass, jobs.repo(), backup)
                                    .map(access -> access.map(repo -> jobs))))
                            .chain(ifGo(jobs -> keepRunning(jobs, pods, interval, round)))
                            .chain(verdict -> verdict instanceof Verdict.Go<BackupStatus>
                                    ? just(new Look(verdict, next))
                                    : blocked(verdict.obstacle().orElseThrow(), pods, next, round));
                });
    }

    private static Duration syncInterval(ActionSet actionSet) {
        return Duration.ofSeconds(Math.max(
                1,
                Optional.ofNullable(actionSet.backupSteps().backupData())
                        .map(ActionSet.JobStep::syncProgress)
                        .map(ActionSet.SyncProgress::intervalSeconds)
                        .orElse(60)));
    }

    /** An archiver outlives its database to store what it has received, so its report is read whatever is wrong. */
    private Uni<Look> blocked(Problem problem, List<Pod> pods, Next next, Duration round) {
        if (problem.reason() == Reason.PodTerminating) {
            return lastReports(pods).map(status -> awaitPods(status, problem.message(), round));
        }
        // The kubelet would hand a running archiver the settings of a repository that has moved.
        boolean moved = problem.reason() == Reason.BackupUnusable;
        return deleteJobs(job -> moved || DeletedClaims.heldBy(pass, job))
                .chain(() -> lastReports(pods))
                .map(status -> new Look(go(status.withFailureReason(problem.message())), next));
    }

    /** A change of archivers is routine, and counts as trouble only once it lasts. */
    private Look awaitPods(BackupStatus status, String why, Duration round) {
        Optional<String> trouble =
                overdue(status.timeRange(), requireNonNullElse(status.startTimestamp(), pass.now()), round, why);
        return trouble.map(text -> new Look(go(status.withFailureReason(text)), new Next.After(Duration.ofSeconds(10))))
                .orElseGet(() -> new Look(go(status), SOON));
    }

    private Uni<BackupStatus> lastReports(List<Pod> pods) {
        return each(backup.status().actions(), new ArchiverReports(pass, pods)::withReport)
                .map(actions -> actions.equals(backup.status().actions())
                        ? backup.status()
                        : ScriptReport.overlapped(backup.status().withActions(actions)));
    }

    /** The Pods are chosen anew each time, to follow a failover. */
    private Uni<Verdict<BackupStatus>> keepRunning(BackupJobs jobs, List<Pod> pods, Duration interval, Duration round) {
        BackupStatus before = backup.status();
        return just(BackupPlanner.choose(before.allTargets(), pods)).chain(ifGo(chosen -> {
            BackupStatus status =
                    before.target() == null ? before.withTargets(chosen) : before.withTarget(chosen.get(0));
            List<Task> tasks = Task.of(status, jobs.actionSet()).stream()
                    .filter(task -> task.stage() == Task.Stage.DATA)
                    .toList();
            return just(archivers(jobs, tasks, pods, interval))
                    .chain(ifGo(wanted -> replace(jobs, wanted, pods)))
                    .chain(ifGo(running -> each(running, archiver -> progress(archiver, pods, round))
                            .map(actions -> go(reported(status, actions)))));
        }));
    }

    private record Archiver(Task task, Job job) {}

    private Verdict<List<Archiver>> archivers(BackupJobs jobs, List<Task> tasks, List<Pod> pods, Duration interval) {
        Map<String, Pod> byName = pods.stream().collect(toMap(Meta::name, pod -> pod));
        Optional<Duration> kept = lengthToKeep();
        return Verdict.all(tasks.stream()
                .map(task -> jobs.archiving(
                                task, requireNonNull(byName.get(task.copy().pod())), interval, kept)
                        .map(job -> new Archiver(task, job)))
                .toList());
    }

    /** The script prunes by itself, so it is told to keep everything while something reads. */
    private Optional<Duration> lengthToKeep() {
        Watches caches = pass.kube().watches();
        Needs needs = new Needs(Library.of(
                pass.namespace(),
                caches.cache(Kind.BACKUP).tagged(pass.namespace(), Watched.BASES),
                caches.cache(Kind.ACTION_SET).all()));
        return needs.reader(
                                backup,
                                caches.cache(Kind.RESTORE).all(),
                                caches.cache(Kind.OPS_REQUEST).all())
                        .isPresent()
                ? Optional.empty()
                : needs.logLength(backup, pass.now());
    }

    /** A successor starts only when its predecessor's Pod is gone, so that two never write the same files. */
    private Uni<Verdict<List<Archiver>>> replace(BackupJobs jobs, List<Archiver> wanted, List<Pod> pods) {
        Set<String> names =
                wanted.stream().map(archiver -> Meta.name(archiver.job())).collect(toSet());
        List<Pod> lingering = pods.stream()
                .filter(pod -> isOwnAndLive(pod)
                        && Meta.controller(pod)
                                .filter(owner -> names.contains(owner.getName()))
                                .isEmpty())
                .toList();
        return deleteJobs(job -> !names.contains(Meta.name(job)) || Jobs.ended(job))
                .chain(outdated -> outdated.isEmpty() && lingering.isEmpty()
                        ? each(wanted, archiver -> launch(jobs, archiver)).map(Verdict::all)
                        : just(waitFor(
                                Reason.PodTerminating,
                                "The archiver is being replaced, since its Pod or its settings changed. "
                                        + stillRunning(lingering))));
    }

    private Uni<Verdict<Archiver>> launch(BackupJobs jobs, Archiver wanted) {
        return pass.cached(Kind.JOB, Meta.name(wanted.job()))
                .map(cached -> just(go(cached)))
                .orElseGet(() -> JobLaunch.ensure(pass, wanted.job(), images)
                        .invoke(() -> jobs.skippedVolumes(wanted.task(), wanted.job())
                                .ifPresent(warning -> Events.warning(pass, backup, "VolumeSkipped", warning))))
                .map(verdict -> verdict.map(job -> new Archiver(wanted.task(), job)));
    }

    private Uni<BackupAction> progress(Archiver archiver, List<Pod> pods, Duration round) {
        BackupAction known = backup.status().actions().stream()
                .filter(action -> archiver.task().name().equals(action.name()))
                .findFirst()
                .orElseGet(() -> BackupActionBuilder.builder()
                        .name(archiver.task().name())
                        .actionType("Job")
                        .build())
                .withPhase(Backup.RUNNING)
                .withFailureReason(null)
                .withTargetPodName(archiver.task().copy().pod())
                .withObjectRef(Meta.reference(archiver.job()));
        Problem state = JobReports.progress(pass, archiver.job());
        boolean routine = Set.of(Reason.JobRunning, Reason.WaitingForPod).contains(state.reason());
        ArchiverReports reports = new ArchiverReports(pass, pods);
        return reports.withReport(known)
                .chain(action -> reports.crash(action)
                        .map(crash -> action.withFailureReason(crash.or(() -> routine
                                        ? overdue(
                                                action.timeRange(),
                                                Meta.created(archiver.job()),
                                                round,
                                                requireNonNullElse(action.failureReason(), state.message()))
                                        : Optional.of(state.message()))
                                .orElse(null))));
    }

    private static BackupStatus reported(BackupStatus status, List<BackupAction> actions) {
        return ScriptReport.overlapped(status.withActions(actions))
                .withFailureReason(actions.stream()
                        .map(BackupAction::failureReason)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null));
    }

    /** A Job that runs, or that never gets a Pod, is no proof that anything is stored. */
    private Optional<String> overdue(
            BackupStatus.@Nullable TimeRange range, Instant began, Duration round, String state) {
        Instant last =
                Optional.ofNullable(range).map(BackupStatus.TimeRange::end).orElse(began);
        return pass.now().isBefore(last.plus(round.multipliedBy(3)).plus(Duration.ofMinutes(5)))
                ? Optional.empty()
                : Optional.of("Nothing has been reported as archived since %s. %s".formatted(last, state));
    }

    private Uni<List<Pod>> pods() {
        return pass.api()
                .listBeyondDoubt(
                        Kind.POD,
                        Query.in(pass.namespace()),
                        pod -> pod.at("/metadata/labels")
                                .path(Labels.BACKUP_UID)
                                .asString("")
                                .equals(Meta.uid(backup)));
    }

    private boolean isOwnAndLive(Pod pod) {
        return Meta.hasLabel(pod, Labels.BACKUP_UID, Meta.uid(backup)) && !Pods.ended(pod);
    }

    /** Gives the Jobs that it deleted. */
    private Uni<List<Job>> deleteJobs(Predicate<Job> unwanted) {
        List<Job> jobs = pass.tagged(Kind.JOB, Watched.about(Meta.uid(backup))).stream()
                .filter(unwanted)
                .toList();
        return each(jobs, job -> pass.api().delete(Kind.JOB, job)).replaceWith(jobs);
    }

    /** For a wait on Pods that should stop. */
    static String stillRunning(List<Pod> pods) {
        return pods.stream()
                .limit(3)
                .map(pod -> "Pod %s has not stopped yet; if this lasts, check node %s."
                        .formatted(Meta.name(pod), pod.getSpec().getNodeName()))
                .collect(joining(" "));
    }
}
