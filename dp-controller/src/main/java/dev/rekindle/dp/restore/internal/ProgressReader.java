package dev.rekindle.dp.restore.internal;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.restore.ScriptProgress;
import dev.rekindle.dp.plan.internal.Transfers;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.JobContainers;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/** Reads from the logs of running Jobs how far their scripts have come. Backups and Restores both use it. */
public record ProgressReader(Pass pass) {
    /** Each reading costs a request to a kubelet, so an object with more Jobs follows only the first. */
    private static final int MOST_JOBS = 16;

    /** Gives the records of the given Jobs, brought up to date if that is due. A log that cannot be read shows no movement. */
    @CheckReturnValue
    public Uni<List<ScriptProgress>> read(List<ObservedJob> running, List<ScriptProgress> recorded) {
        List<ObservedJob> followed = running.stream().limit(MOST_JOBS).toList();
        boolean due = Transfers.isDue(recorded, pass.now());
        return Reads.allFound(followed, job -> {
            Optional<ScriptProgress> before = recorded.stream()
                    .filter(entry -> entry.job().equals(job.name()))
                    .findFirst();
            return due && !Meta.within(Transfers.INTERVAL, job.created(), pass.now())
                    ? logOf(job).map(log -> Transfers.update(job.name(), before, log, pass.now()))
                    : Async.just(before);
        });
    }

    private Uni<String> logOf(ObservedJob job) {
        return Trimmed.keptFieldsOf(new Caches(pass).tagged(Kind.POD, Watched.about(job.uid()))).stream()
                .filter(pod -> "Running".equals(pod.getStatus().getPhase()))
                .flatMap(pod -> pod.getStatus().getContainerStatuses().stream()
                        .map(ContainerStatus::getName)
                        .filter(JobContainers.MAIN::contains)
                        .map(container -> pass.api().logTail(ObjectKey.of(pod), container, 20, 64 * 1024)))
                .findFirst()
                .map(log -> log.onFailure().recoverWithItem(""))
                .orElseGet(() -> Async.just(""));
    }
}
