package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.ScriptReport;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateRunning;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads from the archivers' Pods how far a Continuous Backup has come, and why a script has stopped. */
record ArchiverReports(Pass pass, List<Pod> pods) {
    /** A restarted script that has reported nothing new is taken to be still failing for so long. */
    private static final Duration PROBATION = Duration.ofMinutes(1);

    /**
     * Gives the action with its script's last report. The report on record stays if the Pod is gone or its log cannot
     * be read. For a log that cannot be read, the action's failureReason says so.
     */
    @CheckReturnValue
    Uni<BackupAction> withReport(BackupAction action) {
        return read(action).map(Reported::action);
    }

    /** An action with its script's last report in it, and the entries of that report that identify the database. */
    record Reported(BackupAction action, List<Map<String, String>> identity) {}

    /** Like {@link #withReport}, with the database's identity. */
    @CheckReturnValue
    Uni<Reported> read(BackupAction action) {
        return podOf(action)
                .map(pod -> pass.api()
                        .logTail(ObjectKey.of(pod), BackupJobs.PROGRESS_CONTAINER, 1, 8192)
                        .onFailure(ApiException.withCode(400, 404))
                        .recoverWithItem("")
                        .map(line -> reported(action, line))
                        .onFailure()
                        .recoverWithItem(
                                failure -> new Reported(action.withFailureReason(unreadable(pod, failure)), List.of())))
                .orElseGet(() -> just(new Reported(action, List.of())));
    }

    private static Reported reported(BackupAction action, String line) {
        return ScriptReport.parse(line)
                .map(report -> new Reported(
                        report.into(action),
                        report.extras().stream()
                                .filter(extra -> extra != null && extra.containsKey(Labels.DATABASE_ID))
                                .toList()))
                .orElse(new Reported(action, List.of()));
    }

    /**
     * Leaves out the kubelet's error text, which can differ at each try and would turn each try into a status write.
     */
    private static String unreadable(Pod pod, Throwable failure) {
        return "The report of Pod %s on node %s cannot be read: %s."
                .formatted(
                        Meta.name(pod),
                        pod.getSpec().getNodeName(),
                        Text.describe(failure).replaceFirst("(was answered \\d+).*", "$1"));
    }

    /**
     * Gives the exit code and the last log lines of the archiver's script, if it has exited with an error and has not
     * recovered since.
     */
    @CheckReturnValue
    Uni<Optional<String>> crash(BackupAction action) {
        return just(podOf(action).filter(pod -> !Meta.terminating(pod)))
                .chain(Reads.ifFound(pod -> crashIn(pod, action)));
    }

    private Uni<Optional<String>> crashIn(Pod pod, BackupAction action) {
        Optional<ContainerStatus> script = Pods.containers(pod)
                .filter(container ->
                        !container.getName().equals(BackupJobs.PROGRESS_CONTAINER) && failing(container, action))
                .findFirst();
        if (script.isEmpty()) {
            return Reads.nothing();
        }
        return JobReports.lastRun(pass, pod, script.get(), BackupJobs.SHOWN)
                .map(details -> Optional.of("The archiver in Pod %s has stopped, and is being restarted. %s"
                        .formatted(Meta.name(pod), details)));
    }

    private boolean failing(ContainerStatus container, BackupAction action) {
        if (Pods.lastEnd(container).filter(end -> end.getExitCode() != 0).isEmpty()) {
            return false;
        }
        Instant reported = Optional.ofNullable(action.timeRange())
                .map(BackupStatus.TimeRange::end)
                .orElse(Instant.MIN);
        return Optional.ofNullable(container.getState())
                .map(ContainerState::getRunning)
                .map(ContainerStateRunning::getStartedAt)
                .map(Instant::parse)
                .map(restarted -> reported.isBefore(restarted) && pass.now().isBefore(restarted.plus(PROBATION)))
                .orElse(true);
    }

    /**
     * Finds the newest Pod of the action's Job. A change of that Pod wakes the pass, since its last report can be read
     * only for a few seconds.
     */
    private Optional<Pod> podOf(BackupAction action) {
        Optional.ofNullable(action.objectRef())
                .ifPresent(job -> pass.note(new Topic(Kind.POD, pass.namespace(), Watched.about(job.getUid()))));
        return Optional.ofNullable(action.objectRef())
                .flatMap(job -> Pods.newest(pods.stream()
                        .filter(pod -> Meta.controlledBy(pod, job.getUid()))
                        .toList()));
    }
}
