package dev.rekindle.dp.backup.internal;

import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.backup.plan.Task.Stage;
import dev.rekindle.dp.backup.plan.internal.Deadlines;
import dev.rekindle.dp.plan.internal.Transfers;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Takes a Backup through its life. {@link BackupStart} starts it, {@link BackupExecutor} or {@link
 * ContinuousBackupReconciler} runs it, {@link BackupExpiry} deletes it when its time has come, and {@link
 * BackupDeletion} removes its files. A Backup has no conditions, so its Events say what it waits for.
 */
public final class BackupReconciler implements StandaloneReconciler<Backup, BackupStatus> {

    private final JobImages images;

    /** The last wait of each Backup that has had its Event. Forgetting an entry costs only one more Event. */
    private final Map<ObjectKey, Problem> announced = new HashMap<>();

    private final BackupQueue queue;

    /** Takes at most {@code limit} Backups at once, or any number if that is zero. */
    public BackupReconciler(JobImages images, int limit) {
        this.queue = new BackupQueue(limit);
        this.images = images;
    }

    @Override
    public Kind<Backup> kind() {
        return Kind.BACKUP;
    }

    @Override
    public boolean usesFinalizer() {
        return true;
    }

    /** Most Backups have ended and only wait for their expiry. The cache can show that. */
    @Override
    public Optional<Uni<Next>> withoutReading(Pass pass) {
        Optional<Backup> cached = new Caches(pass).peekOwn(Kind.BACKUP).map(Trimmed::keptFields);
        if (cached.filter(backup -> !backup.ended() || Meta.terminating(backup)).isEmpty()) {
            announced.remove(pass.waiter().key());
        }
        if (cached.filter(BackupReconciler::isNew).isEmpty()) {
            queue.forget(pass);
        } else if (queue.holdsBack(pass)) {
            return Optional.of(just(BackupQueue.RECHECK));
        }
        return cached.filter(backup -> onlyAwaitsExpiry(pass, backup))
                .map(backup ->
                        just(Next.atLatest(Optional.ofNullable(backup.status().expiration()), pass.now())));
    }

    private static boolean isNew(Backup backup) {
        return !backup.ended() && !backup.inPhase(Backup.RUNNING) && !Meta.terminating(backup) && !isLeftAlone(backup);
    }

    private static boolean onlyAwaitsExpiry(Pass pass, Backup backup) {
        return backup.ended()
                && !Meta.terminating(backup)
                && (!isHandedOver(backup) || Records.hasFinalizer(backup))
                && !lacksLocation(backup)
                && !DatabaseRecord.isMissing(backup)
                && leftoverJobs(pass, backup).isEmpty()
                && BackupExpiry.withExpiry(backup, pass.now()).equals(backup.status())
                && !BackupExpiry.hasExpired(backup.status(), pass.now());
    }

    @Override
    public Stage stageOf(Backup backup) {
        if (isLeftAlone(backup)) {
            return Stage.CLEANING_UP;
        }
        if (isHandedOver(backup) && !Records.hasFinalizer(backup)) {
            // An imported Backup that has lost its status must not be taken again, into the folder that it came from.
            return backup.ended() && !Meta.terminating(backup) ? Stage.ACTIVE : Stage.SETTLED;
        }
        boolean begun = Meta.terminating(backup) || backup.inPhase(Backup.RUNNING) || backup.ended();
        if (begun && !Records.hasFinalizer(backup)) {
            // Another controller took this Backup, so Rekindle must not delete its files.
            return Stage.SETTLED;
        }
        // A running Backup that is deleted first stops its work, and runs its post steps.
        return Meta.terminating(backup) && !backup.inPhase(Backup.RUNNING) ? Stage.CLEANING_UP : Stage.ACTIVE;
    }

    private static boolean isLeftAlone(Backup backup) {
        return Meta.annotation(backup, Labels.SKIP_RECONCILIATION)
                .filter("true"::equals)
                .isPresent();
    }

    /** Whether the owner of an imported Backup has removed the annotation that kept it from expiring. */
    private static boolean isHandedOver(Backup backup) {
        return Meta.annotation(backup, Labels.IMPORTED).isPresent() && !isLeftAlone(backup);
    }

    static boolean isContinuous(Backup backup) {
        return Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Continuous.name());
    }

    @Override
    public Uni<Outcome<BackupStatus>> advance(Pass pass, Backup backup) {
        return completeAnnotations(pass, backup)
                .chain(recorded -> recorded ? just(Outcome.unchanged()) : nextStep(pass, backup));
    }

    @Override
    public Uni<Outcome<BackupStatus>> cleanUp(Pass pass, Backup backup) {
        if (isLeftAlone(backup)) {
            return just(Outcome.removeFinalizer());
        }
        return completeAnnotations(pass, backup)
                .chain(recorded ->
                        recorded ? just(Outcome.unchanged()) : new BackupDeletion(pass, backup, images).run());
    }

    /** Gives whether the Backup was changed. Such a change brings the next pass. */
    private static Uni<Boolean> completeAnnotations(Pass pass, Backup backup) {
        return recordLocation(pass, backup)
                .chain(recorded -> recorded ? just(true) : new DatabaseRecord(pass, backup).ensure());
    }

    /**
     * A Backup of an earlier release has no record of where it is stored, and a user removes that record after moving
     * the files.
     */
    private static boolean lacksLocation(Backup backup) {
        return Records.hasFinalizer(backup)
                && backup.status().backupRepoName() != null
                && Meta.annotation(backup, Labels.STORED_AT).isEmpty();
    }

    /**
     * If the Backup lacks its location, records where its repository leads now, which is the best that is known. The
     * result is whether the Backup was changed. Such a change brings the next pass.
     */
    private static Uni<Boolean> recordLocation(Pass pass, Backup backup) {
        if (!lacksLocation(backup)) {
            return just(false);
        }
        return pass.fresh(Kind.BACKUP_REPO, requireNonNull(backup.status().backupRepoName()))
                .chain(Reads.ifFound(repo -> new RepositoryCopies(pass, repo).location()))
                .call(location -> location.isPresent() ? annotate(pass, backup, location.get()) : done())
                .map(Optional::isPresent);
    }

    private static Uni<Backup> annotate(Pass pass, Backup backup, String location) {
        return pass.api()
                .patch(
                        Kind.BACKUP,
                        backup,
                        Map.of("metadata", Map.of("annotations", Map.of(Labels.STORED_AT, location))));
    }

    private Uni<Outcome<BackupStatus>> nextStep(Pass pass, Backup backup) {
        if (backup.inPhase(Backup.RUNNING)) {
            return readPolicy(pass, backup).chain(policy -> run(pass, backup, policy));
        }
        if (backup.ended()) {
            return new JobRunner(pass)
                    .delete(leftoverJobs(pass, backup))
                    .chain(() -> new BackupExpiry(pass, backup).run());
        }
        return new OtherBackups(pass, backup).areKnown() ? start(pass, backup) : just(Outcome.unchanged());
    }

    /** The time in the queue has no deadline of its own, since each Backup that is being taken has one. */
    private Uni<Outcome<BackupStatus>> start(Pass pass, Backup backup) {
        return new BackupStart(pass, backup).run().verdict().chain(verdict -> {
            if (verdict.obstacle().isPresent()) {
                queue.leave(pass);
                return afterStart(pass, backup, verdict);
            }
            return Step.of(verdict)
                    .check(status -> queue.awaitTurn(pass, backup))
                    .verdict()
                    .map(turn -> outcomeOf(pass, backup, turn).requeue(BackupQueue.RECHECK));
        });
    }

    private static Uni<Optional<BackupPolicy>> readPolicy(Pass pass, Backup backup) {
        return pass.fresh(Kind.BACKUP_POLICY, backup.getSpec().backupPolicyName());
    }

    private Uni<Outcome<BackupStatus>> run(Pass pass, Backup backup, Optional<BackupPolicy> policy) {
        if (isContinuous(backup)) {
            return new ContinuousBackupReconciler(pass, backup, policy, images)
                    .advance()
                    .map(result -> outcomeOf(pass, backup, result.verdict()).requeue(result.next()));
        }
        return new BackupExecutor(pass, backup, policy, images)
                .advance()
                .verdict()
                .map(verdict -> outcomeOf(pass, backup, verdict).requeueAt(pass, Optional.of(nextLook(pass, backup))));
    }

    /** A running Backup gets a pass at least once a minute, for its scripts' progress and its deadlines. */
    private static Instant nextLook(Pass pass, Backup backup) {
        Instant lastStart = backup.status().actions().stream()
                .flatMap(action -> Stream.ofNullable(action.startTimestamp()))
                .max(Instant::compareTo)
                .orElse(pass.now());
        return Transfers.nextReading(Transfers.of(backup.status()), lastStart, pass.now());
    }

    /** The wait for a Pod or a repository has a deadline too, since the schedule's next run waits for this Backup. */
    private Uni<Outcome<BackupStatus>> afterStart(Pass pass, Backup backup, Verdict<BackupStatus> verdict) {
        if (verdict instanceof Verdict.Wait<BackupStatus> wait
                && wait.problem().reason() != Reason.Starting
                && !isContinuous(backup)) {
            return readPolicy(pass, backup).map(policy -> waitWithin(Deadlines.of(backup, policy), pass, backup, wait));
        }
        return just(outcomeOf(pass, backup, verdict));
    }

    private Outcome<BackupStatus> waitWithin(
            Deadlines deadlines, Pass pass, Backup backup, Verdict.Wait<BackupStatus> wait) {
        Instant began = queue.waitBegan(backup);
        return deadlines
                .missed(began, pass.now(), wait.problem().message())
                .map(why -> outcomeOf(pass, backup, refuse(Reason.TimedOut, why)))
                .orElseGet(() -> outcomeOf(pass, backup, wait).requeueAt(pass, Optional.of(deadlines.after(began))));
    }

    /** A wait becomes an Event, and a refusal fails the Backup. */
    private Outcome<BackupStatus> outcomeOf(Pass pass, Backup backup, Verdict<BackupStatus> verdict) {
        return verdict.match(
                Outcome::save,
                blocker -> {
                    announceWait(pass, backup, blocker);
                    return Outcome.unchanged();
                },
                refusal -> Outcome.save(Retention.ended(
                        backup.status(), backup.getSpec(), Optional.of(refusal.message()), pass.now())));
    }

    private void announceWait(Pass pass, Backup backup, Problem blocker) {
        if (!blocker.equals(announced.put(ObjectKey.of(backup), blocker))) {
            Events.normal(pass, backup, blocker.reason().name(), blocker.message());
        }
    }

    /**
     * Sends an Event when a Backup completes, fails or stalls. The status writes of its expiry and its deletion have
     * none.
     */
    @Override
    public void announce(Pass pass, Backup before, Backup saved) {
        if (before.ended() || stageOf(before) != Stage.ACTIVE) {
            return;
        }
        String failure = saved.status().failureReason();
        if (saved.inPhase(Backup.COMPLETED)) {
            Events.normal(
                    pass,
                    saved,
                    "BackupCompleted",
                    "Stored at " + saved.status().path());
        } else if (failure != null && (saved.ended() || before.status().failureReason() == null)) {
            Events.warning(pass, saved, saved.ended() ? "BackupFailed" : "ArchivingStalled", failure);
        }
    }

    @Override
    public Uni<?> showProblem(Pass pass, Backup backup, Problem problem) {
        queue.leave(pass);
        announceWait(pass, backup, problem);
        BackupStatus status = backup.status();
        if (backup.inPhase(Backup.RUNNING)) {
            return isContinuous(backup)
                    ? Records.saveStatus(pass, Kind.BACKUP, backup, status.withFailureReason(problem.message()))
                    : done();
        }
        return Meta.terminating(backup)
                ? Records.saveStatus(pass, Kind.BACKUP, backup, status.withDeletionFailureReason(problem.message()))
                : done();
    }

    @Override
    public Uni<?> showUndecodable(Pass pass, GenericKubernetesResource backup, String cause) {
        return Records.hasFinalizer(backup)
                ? new UnreadableBackup(pass, backup).explain(cause)
                : StandaloneReconciler.super.showUndecodable(pass, backup, cause);
    }

    /** Stops the archivers, since KubeBlocks would start a second archiver beside each. */
    @Override
    public Uni<?> yieldToKubeBlocks(Pass pass) {
        Optional<Backup> log =
                new Caches(pass).peekOwn(Kind.BACKUP).map(Trimmed::keptFields).filter(BackupReconciler::isContinuous);
        return log.isPresent() ? new JobRunner(pass).delete(leftoverJobs(pass, log.get())) : done();
    }

    /**
     * Gives the Backup's Jobs, less those that failed. A failed Job is kept for its log, until someone deletes a claim
     * that it mounts.
     */
    private static List<ObservedJob> leftoverJobs(Pass pass, Backup backup) {
        JobRunner jobs = new JobRunner(pass);
        // The cache may not have heard of a Job yet. Thousands of older Backups should cost no subscription each.
        Instant end = backup.status().completionTimestamp();
        if (end != null && Meta.within(Duration.ofMinutes(10), end, pass.now())) {
            jobs.watchOwnedBy(Meta.uid(backup));
        }
        return jobs.peekOwnedBy(Meta.uid(backup)).stream()
                .filter(job -> !job.failed() || jobs.holdsDeletedClaim(job))
                .toList();
    }
}
