package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Availability;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.dp.backup.plan.internal.Succession;
import dev.rekindle.dp.plan.internal.Histories;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Meta;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Has a base Backup taken for each history that a Rollback starts on a BackupPolicy. It notes on the policy when that is over. */
public final class FirstBaseReconciler implements StandaloneReconciler<BackupPolicy, Availability> {
    private static final int MOST_TRIES = 3;

    @Override
    public Kind<BackupPolicy> kind() {
        return Kind.BACKUP_POLICY;
    }

    @Override
    public Optional<Uni<Next>> withoutReading(Pass pass) {
        boolean due = new Caches(pass)
                .peekOwn(kind())
                .map(Trimmed::keptFields)
                .flatMap(FirstBaseReconciler::withoutBase)
                .isPresent();
        return due ? Optional.empty() : Optional.of(just(Next.ON_CHANGE));
    }

    private static Optional<History> withoutBase(BackupPolicy policy) {
        return Histories.declaredOn(policy)
                .filter(history -> !Meta.annotation(policy, Labels.FIRST_BASE).equals(Optional.of(history.id())));
    }

    @Override
    public Uni<Outcome<Availability>> advance(Pass pass, BackupPolicy policy) {
        return each(withoutBase(policy).stream().toList(), history -> order(pass, policy, history))
                .replaceWith(Outcome.unchanged());
    }

    private static Uni<Void> order(Pass pass, BackupPolicy policy, History history) {
        return pass.freshList(Kind.BACKUP, Query.in(pass.namespace()))
                .chain(backups -> nextTry(pass, policy, history, backups).replaceWithVoid());
    }

    private static Uni<?> nextTry(Pass pass, BackupPolicy policy, History history, List<Backup> backups) {
        List<Backup> tries = Succession.firstBases(Meta.name(policy), history, backups);
        if (tries.stream().anyMatch(base -> base.inPhase(Backup.COMPLETED) || Meta.terminating(base))) {
            return noteAsDone(pass, policy, history);
        }
        if (!tries.stream().allMatch(Backup::ended)) {
            return done();
        }
        return Reads.both(
                        pass.api().list(Kind.BACKUP_SCHEDULE, Query.in(pass.namespace())),
                        Async.found(
                                policy.getSpec().backupMethods().stream()
                                        .flatMap(method -> Stream.ofNullable(method.actionSetName())),
                                name -> pass.fresh(Kind.ACTION_SET, name)),
                        (schedules, actionSets) ->
                                Succession.firstBase(policy, history, backups, schedules, actionSets))
                .chain(next -> createOrGiveUp(
                                pass, policy, history, next.filter(base -> tries.size() < MOST_TRIES), tries)
                        .replaceWithVoid());
    }

    private static Uni<?> createOrGiveUp(
            Pass pass, BackupPolicy policy, History history, Optional<Backup> next, List<Backup> tries) {
        if (next.isPresent()) {
            return Children.ensure(pass, Kind.BACKUP, next.get(), existing -> true, Reason.NameTaken);
        }
        String why = tries.isEmpty()
                ? "The policy has no method for a Full Backup of volumes."
                : "It has failed %d times.".formatted(tries.size());
        Events.warning(
                pass,
                policy,
                "NoFirstBase",
                "No base Backup has been taken in the new history. %s Take one yourself.".formatted(why));
        return noteAsDone(pass, policy, history);
    }

    private static Uni<BackupPolicy> noteAsDone(Pass pass, BackupPolicy policy, History history) {
        return pass.api()
                .patch(
                        Kind.BACKUP_POLICY,
                        policy,
                        Map.of("metadata", Map.of("annotations", Map.of(Labels.FIRST_BASE, history.id()))));
    }

    @Override
    public Uni<?> showProblem(Pass pass, BackupPolicy policy, Problem problem) {
        Events.warning(
                pass,
                policy,
                problem.reason().name(),
                "The first base Backup after the Rollback cannot be created. " + problem.message());
        return done();
    }
}
