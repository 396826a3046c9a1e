package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.each;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupActionBuilder;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.BackupPlanner;
import dev.rekindle.dp.backup.plan.ScriptReport;
import dev.rekindle.dp.backup.plan.Task;
import dev.rekindle.dp.backup.plan.internal.ArchiverLag;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.LogReaders;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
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
import org.jspecify.annotations.Nullable;

/**
 * Keeps one archiver Job running for each copy of a Continuous Backup, and reads how far each has come.
 *
 * @param interval how often an archiver stores the log
 * @param round the longest time that a healthy archiver takes from one report of progress to the next
 */
record Archivers(Pass pass, BackupJobs jobs, ArchiverPods pods, Duration interval, Duration round) {
    private static final Set<Reason> HEALTHY = Set.of(Reason.JobRunning, Reason.WaitingForPod);

    private record Wanted(Task task, Job job) {}

    private record Launched(Task task, ObservedJob job) {}

    /** Gives the Backup's next status. The source Pods are chosen anew in each pass, to follow a failover. */
    Step<BackupStatus> keepRunning() {
        BackupStatus before = backup().status();
        return Step.of(BackupPlanner.choose(before.allTargets(), pods.all()))
                .map(chosen -> before.target() == null ? before.withTargets(chosen) : before.withTarget(chosen.get(0)))
                .then(this::runFor);
    }

    private Step<BackupStatus> runFor(BackupStatus status) {
        return Step.of(render(status))
                .check(this::predecessorsAreGone)
                .then(wanted -> Step.each(wanted, this::launch))
                .thenAwait(launched -> each(launched, this::readProgress))
                .map(reports -> withProgress(
                        withIdentity(status, reports),
                        reports.stream().map(ArchiverReports.Reported::action).toList()));
    }

    private Backup backup() {
        return jobs.backup();
    }

    private Verdict<List<Wanted>> render(BackupStatus status) {
        Map<String, Pod> byName = pods.all().stream().collect(toMap(Meta::name, pod -> pod));
        Optional<Duration> kept = lengthToKeep();
        return Verdict.all(Task.of(status, jobs.actionSet()).stream()
                .filter(task -> task.stage() == Task.Stage.DATA)
                .map(task -> render(task, requireNonNull(byName.get(task.copy().pod())), kept))
                .toList());
    }

    private Verdict<Wanted> render(Task task, Pod source, Optional<Duration> kept) {
        return jobs.archiving(task, source, interval, kept).map(job -> new Wanted(task, job));
    }

    /** The archiver's script prunes the log by itself. A change of this length restarts the archiver. */
    private Optional<Duration> lengthToKeep() {
        Caches caches = new Caches(pass);
        BackupCatalog catalog = new BackupCatalog(Library.of(
                pass.namespace(),
                Trimmed.keptFieldsOf(caches.peekTagged(Kind.BACKUP, Watched.BASES)),
                Trimmed.keptFieldsOf(caches.peekAll(Kind.ACTION_SET))));
        LogReaders readers = new LogReaders(
                catalog,
                backup(),
                Trimmed.keptFieldsOf(caches.peekAll(Kind.RESTORE)),
                Trimmed.keptFieldsOf(caches.peekAll(Kind.OPS_REQUEST)),
                pass.now());
        return catalog.logLength(backup(), pass.now()).filter(readers::canDoWith);
    }

    /**
     * Deletes the Jobs that are outdated, and waits until their Pods are gone, so that two archivers never write the
     * same files.
     */
    private Step<?> predecessorsAreGone(List<Wanted> wanted) {
        Set<String> names =
                wanted.stream().map(archiver -> Meta.name(archiver.job())).collect(toSet());
        List<Pod> lingering = pods.live().stream()
                .filter(pod -> Meta.controller(pod)
                        .filter(owner -> names.contains(owner.getName()))
                        .isEmpty())
                .toList();
        Problem replacing =
                Reason.PodTerminating.because("The archiver is being replaced, since its Pod or its settings changed. "
                        + ArchiverPods.notStoppedYet(lingering));
        return Step.from(new JobRunner(pass)
                        .deleteOwned(Meta.uid(backup()), job -> !names.contains(job.name()) || job.ended()))
                .then(outdated ->
                        outdated.isEmpty() && lingering.isEmpty() ? Step.go(wanted) : Step.waitFor(replacing));
    }

    private Step<Launched> launch(Wanted wanted) {
        return new JobRunner(pass)
                .cached(Meta.name(wanted.job()))
                .map(Step::go)
                .orElseGet(() -> create(wanted))
                .map(job -> new Launched(wanted.task(), job));
    }

    private Step<ObservedJob> create(Wanted wanted) {
        Optional<String> skipped = jobs.skippedVolumes(wanted.task(), wanted.job());
        return new JobRunner(pass)
                .create(wanted.job(), jobs.images())
                .invoke(created ->
                        skipped.ifPresent(warning -> Events.warning(pass, backup(), "VolumeSkipped", warning)))
                .invoke(created -> new JobRunner(pass).warnOfUnknownPort(backup(), created))
                .map(ObservedJob::ofWhole);
    }

    private Uni<ArchiverReports.Reported> readProgress(Launched archiver) {
        Problem jobState = new JobRunner(pass).progress(archiver.job());
        ArchiverReports reports = new ArchiverReports(pass, pods.all());
        return reports.read(runningAction(archiver))
                .chain(reported -> reports.crash(reported.action())
                        .map(crash -> crash.or(() -> stall(reported.action(), archiver.job(), jobState)))
                        .map(failure -> new ArchiverReports.Reported(
                                reported.action().withFailureReason(failure.orElse(null)), reported.identity())));
    }

    private BackupAction runningAction(Launched archiver) {
        Task task = archiver.task();
        BackupAction recorded = backup().status().actions().stream()
                .filter(action -> task.name().equals(action.name()))
                .findFirst()
                .orElseGet(() -> BackupActionBuilder.builder()
                        .name(task.name())
                        .actionType("Job")
                        .build());
        return recorded.withPhase(Backup.RUNNING)
                .withFailureReason(null)
                .withTargetPodName(task.copy().pod())
                .withObjectRef(archiver.job().reference());
    }

    /** A blocked Job is a failure at once. A Job that looks healthy is one only when its reports are overdue. */
    private Optional<String> stall(BackupAction action, ObservedJob job, Problem jobState) {
        if (!HEALTHY.contains(jobState.reason())) {
            return Optional.of(jobState.message());
        }
        return overdue(
                action.timeRange(),
                job.created(),
                round,
                requireNonNullElse(action.failureReason(), jobState.message()),
                pass.now());
    }

    /**
     * Objects if nothing has been reported as archived for three rounds and five minutes. A Job that runs, or that
     * waits for its Pod, is no proof that anything is stored.
     */
    static Optional<String> overdue(
            BackupStatus.@Nullable TimeRange range, Instant began, Duration round, String state, Instant now) {
        Instant last =
                Optional.ofNullable(range).map(BackupStatus.TimeRange::end).orElse(began);
        return now.isBefore(last.plus(ArchiverLag.allowed(round)))
                ? Optional.empty()
                : Optional.of("Nothing has been reported as archived since %s. %s".formatted(last, state));
    }

    /** The identity on record stays until every archiver has reported one. */
    private static BackupStatus withIdentity(BackupStatus status, List<ArchiverReports.Reported> reports) {
        return reports.stream().anyMatch(report -> report.identity().isEmpty())
                ? status
                : status.withExtras(reports.stream()
                        .flatMap(report -> report.identity().stream())
                        .toList());
    }

    private static BackupStatus withProgress(BackupStatus status, List<BackupAction> actions) {
        return ScriptReport.overlapped(status.withActions(actions))
                .withFailureReason(actions.stream()
                        .map(BackupAction::failureReason)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null));
    }
}
