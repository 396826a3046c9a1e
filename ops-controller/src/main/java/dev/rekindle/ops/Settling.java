package dev.rekindle.ops;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.ClusterRestores;
import dev.rekindle.ops.plan.OpsReport;
import dev.rekindle.ops.plan.Running;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/** A request of type Restore, once its Cluster exists: await the instances, load the data, and await the Cluster. */
record Settling(Pass pass, OpsReport report, ScaleOutPlan instances, NewClusterPlan plan) {

    Uni<Verdict<OpsReport>> advance(Optional<GenericKubernetesResource> found) {
        Optional<GenericKubernetesResource> same = found.filter(
                cluster -> Meta.uid(cluster).equals(instances.workloadUid()) && !Meta.terminating(cluster));
        if (same.isEmpty()) {
            return just(
                    refuse(
                            Reason.WorkloadChanged,
                            report.request().getSpec().workload()
                                    + " was deleted or replaced before it was ready. Create the request again if it is still wanted."));
        }
        GenericKubernetesResource cluster = same.orElseThrow();
        return Arrivals.read(pass, report, instances).chain(arrivals -> {
            Verdict<?> up = arrivals.verdict();
            // A load can be what an instance waits for, so only a failed one holds it back.
            return up instanceof Verdict.Refuse<?>
                    ? just(go(arrivals.report().after(up.map(unused -> report))))
                    : each(plan.loads(), load -> load(load, cluster)).map(loads -> go(judge(arrivals, loads, cluster)));
        });
    }

    /** The load as it should now be recorded, and how far it is. */
    private record Loading(NewClusterPlan.Load load, Verdict<Restore> verdict) {}

    private Uni<Loading> load(NewClusterPlan.Load load, GenericKubernetesResource cluster) {
        if (load.restoreUid() != null) {
            return pass.fresh(Kind.RESTORE, load.restoreName())
                    .map(restore -> new Loading(
                            load,
                            ClusterRestores.completed(
                                    plan, load.restoreName(), load.restoreUid(), restore.orElse(null))));
        }
        boolean deferred = Boolean.TRUE.equals(
                requireNonNull(report.request().getSpec().restore()).deferPostReadyUntilClusterRunning());
        return pass.fresh(Kind.COMPONENT, Meta.name(cluster) + "-" + load.component())
                .map(component ->
                        (deferred ? Running.of(cluster) : go(cluster)).then(ready -> Running.toLoad(load, component)))
                .chain(ifGo(component -> Children.ensure(
                        pass, Kind.RESTORE, ClusterRestores.loading(report.request(), load, component))))
                .map(verdict -> verdict instanceof Verdict.Go<Restore> created
                        ? new Loading(
                                load.withRestoreUid(created.value().uid()),
                                waitFor(
                                        Reason.RestoreRunning,
                                        "Restore %s has just been created.".formatted(load.restoreName())))
                        : new Loading(load, verdict));
    }

    private OpsReport judge(Arrivals arrivals, List<Loading> loads, GenericKubernetesResource cluster) {
        OpsReport recorded = arrivals.report()
                .with(arrivals.report()
                        .status()
                        .withNewCluster(
                                plan.withLoads(loads.stream().map(Loading::load).toList())));
        Verdict<List<Restore>> loaded =
                Verdict.all(loads.stream().map(Loading::verdict).toList());
        // A Pod's own trouble says more than that its Component is not Running.
        boolean begun = loads.stream().anyMatch(progress -> progress.load().restoreUid() != null);
        return recorded.after((begun
                        ? loaded.then(all -> arrivals.verdict())
                        : arrivals.verdict().then(up -> loaded))
                .then(ready -> Running.of(cluster))
                .map(running -> recorded.succeeded("Cluster %s is Running on the data of Backup %s."
                        .formatted(Meta.name(cluster), ClusterRestores.backup(report.request())))));
    }
}
