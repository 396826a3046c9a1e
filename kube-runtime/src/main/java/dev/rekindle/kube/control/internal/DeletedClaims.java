package dev.rekindle.kube.control.internal;

import static dev.rekindle.kube.Async.each;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;

/** Kubernetes keeps a deleted claim for as long as a Pod names it, even a Pod that has ended. */
public final class DeletedClaims {
    private DeletedClaims() {}

    /** Whether the Job mounts a claim that is being deleted. The deletion of any of its claims wakes the pass. */
    public static boolean heldBy(Pass pass, Job job) {
        return Pods.claimNames(job.getSpec().getTemplate().getSpec()).stream()
                .anyMatch(name ->
                        pass.cached(Kind.CLAIM, name).filter(Meta::terminating).isPresent());
    }

    /** Deletes those of the owner's Jobs that hold such a claim. */
    @CheckReturnValue
    public static Uni<Void> release(Pass pass, HasMetadata owner) {
        List<Job> holding = pass.tagged(Kind.JOB, Watched.about(Meta.uid(owner))).stream()
                .filter(job -> heldBy(pass, job))
                .toList();
        return each(holding, job -> pass.api().delete(Kind.JOB, job)).replaceWithVoid();
    }
}
