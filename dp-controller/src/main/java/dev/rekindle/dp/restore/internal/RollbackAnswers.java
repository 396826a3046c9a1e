package dev.rekindle.dp.restore.internal;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.dp.plan.internal.DatabaseBackups;
import dev.rekindle.dp.plan.internal.Histories;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;

/** Answers a Rollback's {@link RollbackQuestions} about policies, Backups and histories. */
record RollbackAnswers(Pass pass) {

    /** The policies are those of the pass's own namespace, so no consent is needed. */
    Step<List<String>> policiesOf(RollbackQuestions.Database database) {
        return Step.from(readOwn(database)).decide(DatabaseBackups::policiesOnceArchiversCanStop);
    }

    private Uni<DatabaseBackups> readOwn(RollbackQuestions.Database database) {
        return Reads.both(
                pass.freshList(Kind.BACKUP_POLICY, Query.in(pass.namespace())),
                pass.freshList(Kind.BACKUP, Query.in(pass.namespace())),
                (policies, backups) -> new DatabaseBackups(pass.namespace(), database, policies, backups));
    }

    Step<RollbackQuestions.Origin> originOf(RollbackQuestions.OriginQuestion question) {
        BackupReader reader = new BackupReader(pass);
        return reader.withConsent(question.backup().key())
                .then(backup -> reader.libraryFor(backup).decide(library -> library.source(backup)))
                .thenAwait(source -> readOwn(question.database())
                        .map(own -> own.originOf(
                                source, requireNonNullElse(question.backup().sourceTargetName(), ""))));
    }

    /** Under --standalone, the annotation on a policy has its Continuous Backups completed and replaced. */
    Step<History> start(RollbackQuestions.NewHistory order) {
        return Step.from(Reads.allFound(order.policies(), name -> pass.fresh(Kind.BACKUP_POLICY, name)))
                .check(policies -> Step.after(each(policies, policy -> declare(order.history(), policy))))
                .then(policies -> Step.from(pass.freshList(Kind.BACKUP, Query.in(pass.namespace())))
                        .decide(backups -> DatabaseBackups.awaitLogs(policies, backups, order.history())));
    }

    private Uni<BackupPolicy> declare(History history, BackupPolicy policy) {
        return Histories.declaredOn(policy)
                        .filter(declared -> declared.compareTo(history) >= 0)
                        .isPresent()
                ? just(policy)
                : pass.api()
                        .patch(
                                Kind.BACKUP_POLICY,
                                policy,
                                Map.of("metadata", Map.of("annotations", Map.of(Labels.HISTORY, history.id()))));
    }
}
