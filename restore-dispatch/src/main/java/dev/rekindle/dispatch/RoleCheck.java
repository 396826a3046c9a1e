package dev.rekindle.dispatch;

import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.dispatch.render.internal.RoleCheckJob;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Has a Job confirm the roles of a rolled-back StatefulSet's Pods, with the script of the first method that has one. */
record RoleCheck(Pass pass, RollbackQuestions.RoleCheck order, JobImages images) {

    /** The value is false if no ActionSet of the policies has such a script. */
    Step<Boolean> run() {
        return Step.from(Reads.allFound(order.policies(), name -> pass.fresh(Kind.BACKUP_POLICY, name)))
                .thenAwait(policies ->
                        readActionSets(policies).map(actionSets -> RoleCheckJob.among(policies, actionSets)))
                .then(found -> found.map(this::run).orElseGet(() -> Step.go(false)));
    }

    private Uni<Map<String, ActionSet>> readActionSets(List<BackupPolicy> policies) {
        return Async.found(
                policies.stream()
                        .flatMap(policy -> policy.getSpec().backupMethods().stream())
                        .flatMap(method -> Stream.ofNullable(method.actionSetName())),
                name -> pass.fresh(Kind.ACTION_SET, name));
    }

    private Step<Boolean> run(RoleCheckJob check) {
        JobRunner runner = new JobRunner(pass);
        return Step.of(check.render(order.request(), order.pods(), images))
                .then(job -> runner.existing(Meta.name(job), order.request().uid())
                        .then(found -> found.map(Step::go).orElseGet(() -> runner.create(job, images))))
                .then(job -> runner.outcome(runner.observe(job), RoleCheckJob.SHOWN))
                .replaceWith(true);
    }
}
