package dev.rekindle.ops.internal.drill;

import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.DrillSpec;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.internal.Draws;
import dev.rekindle.ops.plan.internal.drill.ClusterDrill;
import dev.rekindle.ops.plan.internal.drill.RunObjects;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Set;

/** Chooses what a run restores. It creates nothing, so the dry run calls it too. */
public record RunPlanning(Pass pass, RunObjects run) {
    private static final Set<Reason> NO_DATA = Set.of(Reason.BackupNotFound, Reason.RestoreTimeUnreachable);

    public Step<DrillPlan> plan() {
        DrillSpec.ClusterRef cluster = run.drill().getSpec().cluster();
        return cluster == null ? ofBackups() : readSource(pass, cluster.name()).then(this::ofCluster);
    }

    private Step<DrillPlan> ofBackups() {
        return Step.of(pass.kube()
                        .bus()
                        .ask(
                                DrillQuestions.PLAN,
                                new DrillQuestions.PlanQuestion(
                                        pass.waiter(), run.drill(), run.name(), Draws.of(run.name()))))
                .onRefusal(problem -> Step.refuse(
                        NO_DATA.contains(problem.reason())
                                ? Reason.NothingToRestore.because(problem.message())
                                : problem));
    }

    static Step<PostgresCluster> readSource(Pass pass, String name) {
        return read(pass, Kind.POSTGRES_CLUSTER, name).map(PostgresCluster::of);
    }

    private static <T extends HasMetadata> Step<T> read(Pass pass, Kind<T> kind, String name) {
        return Step.from(pass.fresh(kind, name))
                .decide(found -> found.map(Verdict::go)
                        .orElseGet(() -> Verdict.refuse(
                                Reason.NothingToRestore,
                                "%s %s of %s does not exist in namespace %s. Check the name."
                                        .formatted(kind.name(), name, kind.apiVersion(), pass.namespace()))));
    }

    private Step<DrillPlan> ofCluster(PostgresCluster source) {
        return Step.of(ClusterDrill.archiveOf(source))
                .then(use -> read(pass, Kind.ARCHIVE, use.archive()).then(archive -> ofStanza(source, use, archive)));
    }

    private Step<DrillPlan> ofStanza(PostgresCluster source, PostgresCluster.Use use, Archive archive) {
        return Step.from(pass.api().list(Kind.STANZA_EVENT, new Query(pass.namespace(), StanzaStatus.EVENT_LABEL, "")))
                .decide(events -> new ClusterDrill(run).plan(source, use, archive, events, pass.now()));
    }
}
