package dev.rekindle.dp.restore.internal;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.bus.internal.ChoiceQuestion;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Draft;
import dev.rekindle.kube.control.Bus;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Pass;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.util.List;

/**
 * Answers the OpsRequest controller's questions about Backups. That controller never reads a Backup itself, so it
 * cannot skip consent.
 */
public final class BackupQuestions {
    private BackupQuestions() {}

    /**
     * Starts answering on the bus. The reads for a plan are made on behalf of the request that asks, so a change wakes
     * that request.
     */
    public static Future<?> answer(Kube kube) {
        Bus bus = kube.bus();
        return Future.all(List.of(
                bus.answer(
                        RollbackQuestions.POLICIES,
                        database -> forRollback(kube, database.waiter())
                                .policiesOf(database)
                                .verdict()),
                bus.answer(
                        RollbackQuestions.ORIGIN,
                        question -> forRollback(kube, question.database().waiter())
                                .originOf(question)
                                .verdict()),
                bus.answer(
                        RollbackQuestions.START_HISTORY,
                        order -> forRollback(kube, order.waiter()).start(order)),
                bus.answer(
                        DrillQuestions.PLAN,
                        question -> reader(kube, question.waiter())
                                .planDrill(question)
                                .verdict()),
                bus.answer(
                        ChoiceQuestion.ADDRESS,
                        question ->
                                reader(kube, question.waiter()).choose(question).verdict()),
                bus.answer(
                        Address.DESCRIBE_BACKUP,
                        question -> reader(kube, question.waiter())
                                .describe(question.backup())
                                .verdict()),
                bus.answer(
                        Address.DESCRIBE_CLUSTER,
                        question -> reader(kube, question.waiter())
                                .describeCluster(question)
                                .verdict()),
                bus.answer(
                        Address.REHEARSE_RESTORE,
                        question -> rehearse(kube.passFor(question.waiter()), question.restore())),
                bus.answer(
                        Address.SOURCE_REMAINS,
                        question -> new SourceRemains(kube.passFor(question.waiter()), question.restore()).check())));
    }

    private static RollbackAnswers forRollback(Kube kube, Waiter asker) {
        return new RollbackAnswers(kube.passFor(asker));
    }

    private static BackupReader reader(Kube kube, Waiter asker) {
        return new BackupReader(kube.passFor(asker));
    }

    private static Uni<Verdict<RestorePlan>> rehearse(Pass pass, Restore restore) {
        return new RestorePlanFlow(pass, restore).draft().map(Draft::plan).verdict();
    }
}
