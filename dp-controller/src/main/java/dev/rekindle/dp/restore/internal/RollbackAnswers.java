package dev.rekindle.dp.restore.internal;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.dp.plan.internal.DatabaseBackups;
import dev.rekindle.dp.plan.internal.Histories;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;

/** Answers a Rollback's {@link RollbackQuestions} about policies, Backups and histories. */
record RollbackAnswers(Pass pass) {

    /** The policies are those of the pass's own namespace, so no consent is needed. */
    Step<List<String>> policiesOf(RollbackQuestions.Database database) {
        return Step.from(readOwn(database))
                .then(own -> Step.of(own.policiesOnceArchiversCanStop())
                        .check(names -> Step.each(
                                own.policies().stream()
                                        .filter(policy -> names.contains(Meta.name(policy)))
                                        .toList(),
                                this::mayDeclare)));
    }

    /** A policy that cannot be annotated must show before the database is stopped. A dry run answers every write with 404. */
    private Step<Boolean> mayDeclare(BackupPolicy policy) {
        return Step.from(pass.api().setFields(Kind.BACKUP_POLICY, policy, Map.of(), /* dryRun= */ true))
                .replaceWith(true)
                .onFailure(ApiException.withCode(404), absent -> Verdict.go(true))
                .onFailure(
                        ApiException.withCode(400, 403, 422),
                        denial -> Verdict.refuse(
                                Reason.AccessDenied,
                                "The operator could not record the new history on BackupPolicy %s. Let it patch that policy, as operator.volumeHandover=true does, then create the request again. %s"
                                        .formatted(Meta.name(policy), Text.describe(denial))));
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
    Uni<List<RollbackQuestions.OldLog>> start(RollbackQuestions.NewHistory order) {
        return Reads.allFound(order.policies(), name -> pass.fresh(Kind.BACKUP_POLICY, name))
                .call(policies -> each(policies, policy -> declare(order.history(), policy)))
                .chain(policies -> pass.freshList(Kind.BACKUP, Query.in(pass.namespace()))
                        .map(backups -> DatabaseBackups.oldLogs(policies, backups, order.history())));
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
