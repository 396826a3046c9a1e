package dev.rekindle.ops.internal.drill;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.drill.CurrentRun;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.internal.drill.DrillReport;
import dev.rekindle.ops.plan.internal.drill.Isolation;
import dev.rekindle.ops.plan.internal.drill.RunObjects;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Optional;
import java.util.function.Supplier;

/** The steps of a run that has started. Each acts only on what the drill's status has on record. */
sealed interface RunFlow permits BackupRun, ClusterRun {
    static RunFlow of(Pass pass, DrillReport report) {
        return report.plan().stanza() == null ? new BackupRun(pass, report) : new ClusterRun(pass, report);
    }

    Pass pass();

    DrillReport report();

    /** Waits until the data is restored, and gives the report that records that. */
    Step<DrillReport> restore();

    /** Refuses unless what was restored is still there, and gives the order for a check of it. */
    Step<DrillQuestions.JobOrder> restoredData();

    default RunObjects objects() {
        return new RunObjects(report().drill(), report().run().number());
    }

    /** A run yields for as long as it reads the repository. */
    default Step<DrillReport> advance(Supplier<Optional<Problem>> realRestore) {
        Step<?> isolated = Step.each(
                new Isolation(objects(), report().plan()).policies(), policy -> ensure(Kind.NETWORK_POLICY, policy));
        return report().run().phase() == CurrentRun.Phase.Checking
                ? isolated.then(this::check).map(report()::checked)
                : isolated.then(this::restore)
                        .onWait(blocker -> realRestore
                                .get()
                                .map(report()::yielded)
                                .map(Step::go)
                                .orElseGet(() -> Step.waitFor(blocker)));
    }

    /** The data is looked at again after the check, since the check may have run on a namesake. */
    private Step<Optional<DrillQuestions.JobEnd>> check() {
        return report().drill().getSpec().check() == null
                ? Step.go(Optional.empty())
                : restoredData().then(this::runJob).check(end -> restoredData()).map(Optional::of);
    }

    default Step<DrillQuestions.JobEnd> runJob(DrillQuestions.JobOrder order) {
        return Step.of(pass().kube().bus().ask(DrillQuestions.RUN_JOB, order));
    }

    /** Creates an object of a kind that is not watched. A read through the pass would make it poll. */
    default <T extends HasMetadata> Step<T> ensure(Kind<T> kind, T wanted) {
        return Step.from(pass().api().get(kind, ObjectKey.of(wanted)))
                .then(found -> found.filter(existing -> Meta.controlledBy(existing, Meta.uid(report().drill())))
                        .map(Step::go)
                        .orElseGet(() -> Step.of(Children.ensure(pass(), kind, wanted))));
    }
}
