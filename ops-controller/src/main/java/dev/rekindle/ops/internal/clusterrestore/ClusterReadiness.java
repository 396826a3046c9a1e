package dev.rekindle.ops.internal.clusterrestore;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.internal.NewInstances;
import dev.rekindle.ops.plan.Arrival;
import dev.rekindle.ops.plan.ClusterRestores;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Running;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/**
 * Takes a Cluster restore from a created Cluster to success. It waits for the instances, starts the Restores that load
 * data into running Pods, and waits until the Cluster is Running.
 */
record ClusterReadiness(Pass pass, OpsReport report, ScaleOutPlan instances, NewClusterPlan plan) {
    /** One component's load as it should now be recorded, and whether its Restore has completed. */
    record LoadProgress(NewClusterPlan.Load load, Verdict<Restore> completed) {}

    Step<OpsReport> advance(Optional<GenericKubernetesResource> found) {
        return Step.of(sameCluster(found))
                .thenAwait(cluster -> readInstances().chain(started -> load(started, cluster)));
    }

    /**
     * A failure that the InstanceSet reports is waited out, since giving up would let the new Cluster start without its
     * postReady steps.
     */
    private Uni<NewInstances> readInstances() {
        return NewInstances.read(pass, report, instances, Arrival.OnReportedFailure.KEEP_WAITING);
    }

    private Verdict<GenericKubernetesResource> sameCluster(Optional<GenericKubernetesResource> found) {
        String gone = report.request().getSpec().workload()
                + " was deleted or replaced before it was ready. Create the request again if it is still wanted.";
        return found.filter(cluster -> Meta.uid(cluster).equals(instances.workloadUid()) && !Meta.terminating(cluster))
                .map(Verdict::go)
                .orElseGet(() -> refuse(Reason.WorkloadChanged, gone));
    }

    /** An instance may need its load to become Ready, so only a failed instance holds the loads back. */
    private Uni<OpsReport> load(NewInstances started, GenericKubernetesResource cluster) {
        if (started.allReady() instanceof Verdict.Refuse<?> failed) {
            return just(started.report().stopped(OpsPhase.Failed, failed.problem()));
        }
        return each(plan.loads(), load -> load.restoreUid() == null ? startLoad(load, cluster) : followLoad(load))
                .map(loads -> judge(started, plan, loads, cluster));
    }

    private Uni<LoadProgress> followLoad(NewClusterPlan.Load load) {
        return pass.fresh(Kind.RESTORE, load.restoreName())
                .map(found ->
                        ClusterRestores.completed(plan, load.restoreName(), load.restoreUid(), found.orElse(null)))
                .map(completed -> new LoadProgress(load, completed));
    }

    private Uni<LoadProgress> startLoad(NewClusterPlan.Load load, GenericKubernetesResource cluster) {
        Verdict<Restore> justCreated =
                waitFor(Reason.RestoreRunning, "Restore %s has just been created.".formatted(load.restoreName()));
        return Step.from(pass.fresh(Kind.COMPONENT, Meta.name(cluster) + "-" + load.component()))
                .decide(component -> readyToLoad(load, cluster, component))
                .map(component -> ClusterRestores.loading(report.request(), load, component))
                .then(restore -> Step.of(Children.ensure(pass, Kind.RESTORE, restore)))
                .match(
                        restore -> new LoadProgress(load.withRestoreUid(restore.uid()), justCreated),
                        blocker -> new LoadProgress(load, new Verdict.Wait<>(blocker)),
                        refusal -> new LoadProgress(load, new Verdict.Refuse<>(refusal)));
    }

    private Verdict<GenericKubernetesResource> readyToLoad(
            NewClusterPlan.Load load,
            GenericKubernetesResource cluster,
            Optional<GenericKubernetesResource> component) {
        boolean deferred = Boolean.TRUE.equals(
                requireNonNull(report.request().getSpec().restore()).deferPostReadyUntilClusterRunning());
        return (deferred ? Running.of(cluster) : go(cluster)).then(ready -> Running.toLoad(load, component));
    }

    /** Records the loads, and succeeds once they are complete, every instance is Ready and the Cluster is Running. */
    static OpsReport judge(
            NewInstances started, NewClusterPlan plan, List<LoadProgress> loads, GenericKubernetesResource cluster) {
        NewClusterPlan recorded =
                plan.withLoads(loads.stream().map(LoadProgress::load).toList());
        OpsReport report = started.report().with(started.report().status().withNewCluster(recorded));
        Verdict<List<Restore>> loaded =
                Verdict.all(loads.stream().map(LoadProgress::completed).toList());
        // Until a load has begun, a Pod's own trouble is the better blocker to show than a Component that is not
        // Running.
        boolean begun = recorded.loads().stream().anyMatch(load -> load.restoreUid() != null);
        Verdict<?> ready = begun
                ? loaded.then(all -> started.allReady())
                : started.allReady().then(all -> loaded);
        String success = "Cluster %s is Running on the data of Backup %s."
                .formatted(Meta.name(cluster), ClusterRestores.backup(report.request()));
        return report.after(ready.then(all -> Running.of(cluster)).map(running -> report.succeeded(success)));
    }
}
