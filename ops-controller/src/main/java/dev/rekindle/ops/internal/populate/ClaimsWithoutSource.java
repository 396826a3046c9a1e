package dev.rekindle.ops.internal.populate;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.SourceClaims;
import dev.rekindle.ops.plan.internal.claims.MissingSources;
import dev.rekindle.ops.plan.internal.claims.PodClaims;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Looks after a claim whose BackupSource does not exist. It creates the one for a Cluster that names a Backup, and otherwise tells the claim. */
final class ClaimsWithoutSource extends ControllerVerticle {
    /** The claims that have been told, by key, with their UIDs. Forgetting an entry costs only one more Event. */
    private final Map<ObjectKey, String> told = new HashMap<>();

    ClaimsWithoutSource(Kube kube) {
        super(kube, "claim", Kind.CLAIM);
    }

    @Override
    protected Uni<Next> reconcile(Pass pass) {
        Caches caches = new Caches(pass);
        Optional<PersistentVolumeClaim> orphan = caches.peekOwn(Kind.CLAIM)
                .map(Trimmed::keptFields)
                .filter(claim -> SourceClaims.namedBy(claim).isPresent() && !Meta.terminating(claim))
                .filter(claim -> !PodClaims.hasVolume(claim) || !ClusterReports.isReported(claim))
                .filter(claim -> SourceClaims.sourceOf(claim)
                        .flatMap(name -> caches.get(Kind.BACKUP_SOURCE, name))
                        .isEmpty());
        if (orphan.isEmpty()) {
            told.remove(pass.waiter().key());
            return just(Next.ON_CHANGE);
        }
        return createSource(pass, orphan.get())
                .orElseAwait(problem -> tell(pass, orphan.get(), problem))
                .replaceWith(Next.ON_CHANGE);
    }

    private Step<Boolean> createSource(Pass pass, PersistentVolumeClaim claim) {
        return Step.of(MissingSources.clusterOf(claim))
                .thenAwait(name -> pass.fresh(Kind.CLUSTER, name))
                .then(cluster -> Step.each(
                        cluster.filter(found -> !Meta.terminating(found)).stream()
                                .toList(),
                        found -> Step.of(Children.ensure(
                                pass,
                                Kind.BACKUP_SOURCE,
                                MissingSources.forCluster(found, claim),
                                existing -> true,
                                Reason.NameTaken))))
                .replaceWith(true)
                .onFailure(
                        ApiException.withCode(403, 404),
                        denial -> Verdict.waitFor(
                                Reason.AccessDenied,
                                "The operator cannot create a BackupSource for the Cluster. Upgrade its chart and its CRDs. "
                                        + Text.describe(denial)));
    }

    private Uni<Boolean> tell(Pass pass, PersistentVolumeClaim claim, Problem problem) {
        if (!Meta.uid(claim).equals(told.put(ObjectKey.of(claim), Meta.uid(claim)))) {
            Events.warning(pass, claim, problem.reason().name(), problem.message());
        }
        return just(true);
    }
}
