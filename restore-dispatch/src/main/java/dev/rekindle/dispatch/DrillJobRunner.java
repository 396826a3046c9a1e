package dev.rekindle.dispatch;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.dispatch.render.internal.DrillJob;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Creates a drill's check or scratch server, and follows that Job to its end. */
record DrillJobRunner(Pass pass, DrillQuestions.JobOrder order, JobImages images) {
    Step<DrillQuestions.JobEnd> run() {
        JobRunner runner = new JobRunner(pass);
        return runner.existing(order.metadata().getName(), Meta.uid(order.drill()))
                .then(found -> found.map(Step::go).orElseGet(this::create))
                .then(job -> endOf(runner.observe(job), DrillJob.shownIn(job)));
    }

    private Step<Job> create() {
        String actionSet = requireNonNullElse(DrillJob.planOf(order).actionSetName(), "");
        return Step.from(pass.fresh(Kind.ACTION_SET, actionSet))
                .then(found -> parametersOfBackup()
                        .decide(parameters -> new DrillJob(order, found, parameters).render(images)))
                .then(job -> new JobRunner(pass).create(job, images));
    }

    /** A parameter may be a credential, so the run's plan holds none. Those of a dump say which database it holds. */
    private Step<List<Parameter>> parametersOfBackup() {
        DrillPlan plan = DrillJob.planOf(order);
        RestoreSpec.BackupRef backup = plan.backup();
        if (backup == null || !plan.dump()) {
            return Step.go(List.of());
        }
        return Step.from(pass.api().get(Kind.BACKUP, backup.key()))
                .decide(found -> found.map(dump -> Verdict.go(dump.getSpec().parameters()))
                        .orElseGet(() -> Verdict.refuse(
                                Reason.BackupChanged,
                                "Backup %s was deleted during the run. Run the drill again."
                                        .formatted(backup.name()))));
    }

    private Step<DrillQuestions.JobEnd> endOf(ObservedJob job, Set<String> shown) {
        JobRunner runner = new JobRunner(pass);
        return runner.outcome(job, shown)
                .replaceWith(Optional.<String>empty())
                .onRefusal(failure -> Step.go(Optional.of(failure.message())))
                .thenAwait(failure -> runner.output(job, DrillJob.CONTAINER, shown)
                        .map(output -> new DrillQuestions.JobEnd(failure, output)));
    }
}
