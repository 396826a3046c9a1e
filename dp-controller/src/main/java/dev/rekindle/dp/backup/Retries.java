package dev.rekindle.dp.backup;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** For a Job that may simply run again. */
final class Retries {
    private Retries() {}

    /** Leaves the failed Job and its log for so long, and then deletes it, so that the next pass creates it anew. */
    static Uni<Next> after(Pass pass, Job failed, Duration delay) {
        Instant again = Jobs.failedAt(failed).orElse(Meta.created(failed)).plus(delay);
        return pass.now().isBefore(again)
                ? just(Next.atLatest(Optional.of(again), pass.now()))
                : pass.api().delete(Kind.JOB, failed).replaceWith(Next.ON_CHANGE);
    }
}
