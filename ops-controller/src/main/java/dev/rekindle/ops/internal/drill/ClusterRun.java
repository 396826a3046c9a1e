package dev.rekindle.ops.internal.drill;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.ops.plan.internal.drill.ClusterDrill;
import dev.rekindle.ops.plan.internal.drill.ClusterProgress;
import dev.rekindle.ops.plan.internal.drill.DrillReport;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A run that has CloudNativePG recover one instance through the plugin. */
record ClusterRun(Pass pass, DrillReport report) implements RunFlow {
    /** The operator watches only its own Jobs, so no event tells it that one of CloudNativePG's has failed. */
    private static final Duration JOB_CHECK_INTERVAL = Duration.ofSeconds(10);

    @Override
    public Step<DrillReport> restore() {
        return Step.from(
                        Children.existing(pass, Kind.POSTGRES_CLUSTER, objects().name(), Meta.uid(report.drill())))
                .then(found -> found.map(Step::of).orElseGet(this::create))
                .then(cluster -> readyInstance(cluster)
                        .map(pod -> report.restored(List.of(Meta.uid(cluster), Meta.uid(pod)), readySince(pod))));
    }

    private Step<GenericKubernetesResource> create() {
        return RunPlanning.readSource(
                        pass, requireNonNull(report.plan().stanza()).clusterName())
                .then(source -> Step.of(Children.ensure(
                        pass, Kind.POSTGRES_CLUSTER, new ClusterDrill(objects()).cluster(source, report.plan()))));
    }

    private Step<Pod> readyInstance(GenericKubernetesResource cluster) {
        return ClusterProgress.readyInstanceOf(PostgresCluster.of(cluster))
                .map(Step::go)
                .orElseGet(() -> whyNotReady(cluster))
                .thenAwait(name -> pass.fresh(Kind.POD, name))
                .decide(found -> found.filter(Pods::available)
                        .map(Verdict::go)
                        .orElseGet(() -> Verdict.waitFor(
                                Reason.TargetPodNotReady,
                                "Waiting for the Pod of Cluster %s to be Ready.".formatted(Meta.name(cluster)))));
    }

    private Step<String> whyNotReady(GenericKubernetesResource cluster) {
        return progressOf(cluster)
                .invoke(progress -> progress.failedPod().ifPresent(any -> pass.wakeWithin(JOB_CHECK_INTERVAL)))
                .decide(ClusterProgress::whyNotReady);
    }

    private Step<ClusterProgress> progressOf(GenericKubernetesResource cluster) {
        List<Event> warnings =
                Trimmed.keptFieldsOf(new Caches(pass).tagged(Kind.EVENT, Watched.about(Meta.uid(cluster))));
        String name = Meta.name(cluster);
        Step<Boolean> jobFailed = Step.from(new JobRunner(pass).listLabelled(ClusterProgress.CLUSTER_LABEL, name))
                .map(jobs -> jobs.stream().anyMatch(ObservedJob::failed));
        Query itsPods = Query.in(pass.namespace()).labelled(ClusterProgress.CLUSTER_LABEL, name);
        return jobFailed.then(failed -> Step.from(pass.freshList(Kind.POD, itsPods))
                .map(pods -> new ClusterProgress(PostgresCluster.of(cluster), report.plan(), pods, failed, warnings)));
    }

    private Instant readySince(Pod pod) {
        return Pods.condition(pod, "Ready")
                .map(PodCondition::getLastTransitionTime)
                .map(Instant::parse)
                .orElse(pass.now());
    }

    @Override
    public Step<DrillQuestions.JobOrder> restoredData() {
        return Step.from(pass.fresh(Kind.POSTGRES_CLUSTER, objects().name()))
                .decide(found -> found.filter(this::isOnRecord)
                        .map(Verdict::go)
                        .orElseGet(() -> Verdict.refuse(
                                Reason.WorkloadChanged,
                                "Cluster %s was deleted or replaced after its recovery, so the check cannot judge the restored data. Run the drill again."
                                        .formatted(objects().name()))))
                .then(this::readyInstance)
                .decide(this::refuseReplacement)
                .map(pod -> new DrillQuestions.JobOrder(
                        pass.waiter(),
                        report.drill(),
                        objects().check(),
                        Optional.of(objects().name() + "-superuser"),
                        Optional.of(pod)));
    }

    /** A check fails when its instance goes away, and that failure says nothing about the data. */
    private Verdict<Pod> refuseReplacement(Pod pod) {
        return isOnRecord(pod)
                ? Verdict.go(pod)
                : Verdict.refuse(
                        Reason.WorkloadChanged,
                        "Pod %s was replaced after the recovery, so the check cannot judge the restored data. Run the drill again."
                                .formatted(Meta.name(pod)));
    }

    private boolean isOnRecord(HasMetadata object) {
        return report.run().restoredUids().contains(Meta.uid(object));
    }
}
