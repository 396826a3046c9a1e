package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.dataprotection.PodSelector;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.internal.UnreadableBackup;
import dev.rekindle.dp.backup.plan.BackupPlanner;
import dev.rekindle.dp.backup.plan.Recipe;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.backup.plan.internal.Deadlines;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.DeletedClaims;
import dev.rekindle.kube.control.internal.TargetPods;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Takes Backups, and removes them. A Backup has no conditions, so its Events say what it waits for. */
final class BackupVerticle extends StandaloneVerticle<Backup> {
    private static final String IMPORTED = "dataprotection.kubeblocks.io/skip-reconciliation";

    private final JobImages images;
    /** Only so that a wait is announced once. Forgetting it costs one more Event. */
    private final Map<ObjectKey, Problem> announced = new HashMap<>();

    BackupVerticle(Kube kube, Rival rival, JobImages images) {
        super(kube, rival, "backup", Kind.BACKUP);
        this.images = images;
    }

    @Override
    Optional<Next> idle(Pass pass) {
        Optional<Backup> cached =
                kube().watches().cache(Kind.BACKUP).get(pass.waiter().key());
        if (cached.filter(backup -> !backup.ended() || Meta.terminating(backup)).isEmpty()) {
            announced.remove(pass.waiter().key());
        }
        return cached.filter(backup -> backup.ended()
                        && !Meta.terminating(backup)
                        && !lacksLocation(backup)
                        && leftovers(pass, backup).isEmpty()
                        && Removal.withExpiry(backup, pass.now()).equals(backup.status()))
                .map(backup -> Optional.ofNullable(backup.status().expiration()))
                .filter(expiry -> expiry.filter(at -> !pass.now().isBefore(at)).isEmpty())
                .map(expiry -> Next.atLatest(expiry, pass.now()));
    }

    /** A Backup of an earlier release has no record of where it lies, and its owner removes that record after a move. */
    private static boolean lacksLocation(Backup backup) {
        return Records.hasFinalizer(backup)
                && backup.status().backupRepoName() != null
                && Meta.annotation(backup, Labels.STORED_AT).isEmpty();
    }

    /** Records where its repository leads now, which is the best that is known. */
    private static Uni<Backup> locate(Pass pass, Backup backup) {
        return pass.fresh(Kind.BACKUP_REPO, requireNonNull(backup.status().backupRepoName()))
                .chain(repo ->
                        repo.map(found -> RepoCopies.location(pass, found)).orElseGet(() -> just(Optional.empty())))
                .chain(location -> location.map(place -> pass.api()
                                .patch(
                                        Kind.BACKUP,
                                        backup,
                                        Map.of("metadata", Map.of("annotations", Map.of(Labels.STORED_AT, place)))))
                        .orElseGet(() -> just(backup)));
    }

    @Override
    Uni<?> explain(Pass pass, Backup backup, Problem problem) {
        announce(pass, backup, problem);
        if (backup.inPhase(Backup.RUNNING)) {
            return continuous(backup)
                    ? Records.saveStatus(
                            pass, Kind.BACKUP, backup, backup.status().withFailureReason(problem.message()))
                    : done();
        }
        return Meta.terminating(backup)
                ? Records.saveStatus(
                        pass, Kind.BACKUP, backup, backup.status().withDeletionFailureReason(problem.message()))
                : done();
    }

    @Override
    Uni<?> explainUnreadable(Pass pass, GenericKubernetesResource backup, String cause) {
        return Records.hasFinalizer(backup)
                ? new UnreadableBackup(pass, backup).explain(cause)
                : super.explainUnreadable(pass, backup, cause);
    }

    /** KubeBlocks would start a second archiver beside ours. */
    @Override
    Uni<Void> standBack(Pass pass) {
        return kube().watches()
                .cache(Kind.BACKUP)
                .get(pass.waiter().key())
                .filter(BackupVerticle::continuous)
                .map(backup -> remove(pass, leftovers(pass, backup)))
                .orElseGet(Async::done);
    }

    private static boolean continuous(Backup backup) {
        return Meta.hasLabel(backup, Labels.BACKUP_TYPE, BackupType.Continuous.name());
    }

    @Override
    Uni<Next> look(Pass pass, Backup backup) {
        boolean ours = Records.hasFinalizer(backup);
        if (Meta.annotation(backup, IMPORTED).filter("true"::equals).isPresent()) {
            return Records.removeFinalizer(pass, Kind.BACKUP, backup).replaceWith(Next.ON_CHANGE);
        }
        if (!ours && (Meta.terminating(backup) || backup.inPhase(Backup.RUNNING) || backup.ended())) {
            // Something else took it, and its files are not ours to delete.
            return just(Next.ON_CHANGE);
        }
        return (ours ? just(backup) : Records.addFinalizer(pass, Kind.BACKUP, backup))
                .chain(held -> lacksLocation(held) ? locate(pass, held) : just(held))
                .chain(held -> advance(pass, held));
    }

    private Uni<Next> run(Pass pass, Backup backup, Optional<BackupPolicy> policy) {
        return continuous(backup)
                ? new Archiving(pass, backup, policy, images)
                        .advance()
                        .chain(look -> apply(pass, backup, look.verdict()).replaceWith(look.next()))
                : new BackupRun(pass, backup, policy, images)
                        .advance()
                        .chain(verdict -> apply(pass, backup, verdict))
                        .replaceWith(new Next.After(Duration.ofMinutes(1)));
    }

    private Uni<Next> advance(Pass pass, Backup backup) {
        if (backup.inPhase(Backup.RUNNING)) {
            return pass.fresh(Kind.BACKUP_POLICY, backup.getSpec().backupPolicyName())
                    .chain(policy -> run(pass, backup, policy));
        }
        if (Meta.terminating(backup)) {
            return new Removal(pass, backup, images).run();
        }
        if (backup.ended()) {
            return remove(pass, leftovers(pass, backup)).chain(() -> new Removal(pass, backup, images).expire());
        }
        return Recipes.toStart(pass, backup)
                .chain(ifGo(recipe -> RepoCopies.location(pass, recipe.repo())
                        .chain(location -> start(pass, backup, recipe, location))))
                .chain(verdict -> verdict instanceof Verdict.Wait<BackupStatus> wait
                                && wait.problem().reason() != Reason.Starting
                                && !continuous(backup)
                        ? waitToStart(pass, backup, wait.problem())
                        : apply(pass, backup, verdict).replaceWith(Next.ON_CHANGE));
    }

    /** The wait for a Pod or a repository has a deadline too, since the schedule's next run waits for this one. */
    private Uni<Next> waitToStart(Pass pass, Backup backup, Problem blocker) {
        return pass.fresh(Kind.BACKUP_POLICY, backup.getSpec().backupPolicyName())
                .map(policy -> Deadlines.of(backup, policy))
                .chain(deadlines -> deadlines
                        .missed(Meta.created(backup), pass.now(), blocker.message())
                        .map(why -> apply(pass, backup, refuse(Reason.TimedOut, why))
                                .replaceWith(Next.ON_CHANGE))
                        .orElseGet(() -> apply(pass, backup, new Verdict.Wait<>(blocker))
                                .replaceWith(Next.atLatest(
                                        Optional.of(deadlines.after(Meta.created(backup))), pass.now()))));
    }

    private static Uni<Verdict<BackupStatus>> start(
            Pass pass, Backup backup, Recipe recipe, Optional<String> location) {
        Map<String, String> labels = BackupPlanner.labels(backup, recipe);
        Map<String, String> annotations =
                location.map(place -> Map.of(Labels.STORED_AT, place)).orElse(Map.of());
        if (!backup.getMetadata().getLabels().entrySet().containsAll(labels.entrySet())
                || !backup.getMetadata().getAnnotations().entrySet().containsAll(annotations.entrySet())) {
            // The change brings the next pass.
            return pass.api()
                    .patch(
                            Kind.BACKUP,
                            backup,
                            Map.of("metadata", Map.of("labels", labels, "annotations", annotations)))
                    .replaceWith(waitFor(Reason.Starting, "The Backup is starting."));
        }
        List<PodSelector> selectors = recipe.policy().targetsOf(recipe.method()).stream()
                .map(target -> requireNonNull(target.podSelector()))
                .toList();
        // A log goes ahead with the Pods that exist, and takes up the others as they come.
        return Uni.combine()
                .all()
                .unis(
                        TargetPods.read(pass, continuous(backup) ? List.of() : selectors),
                        pass.api().list(Kind.BACKUP, Query.in(pass.namespace())))
                .with((found, others) ->
                        found.then(pods -> BackupPlanner.start(backup, recipe, pods, others, pass.now())));
    }

    private Uni<Void> apply(Pass pass, Backup backup, Verdict<BackupStatus> verdict) {
        if (verdict instanceof Verdict.Wait<BackupStatus> wait) {
            announce(pass, backup, wait.problem());
            return done();
        }
        BackupStatus status = verdict instanceof Verdict.Go<BackupStatus> go
                ? go.value()
                : Retention.ended(
                        backup.status(), backup.getSpec(), verdict.obstacle().map(Problem::message), pass.now());
        return Records.saveStatus(pass, Kind.BACKUP, backup, status)
                .invoke(saved -> {
                    if (saved.inPhase(Backup.COMPLETED)) {
                        Events.normal(pass, saved, "BackupCompleted", "Stored at " + status.path());
                    } else if (status.failureReason() != null
                            && (saved.ended() || backup.status().failureReason() == null)) {
                        Events.warning(
                                pass,
                                saved,
                                saved.ended() ? "BackupFailed" : "ArchivingStalled",
                                status.failureReason());
                    }
                })
                .replaceWithVoid();
    }

    private void announce(Pass pass, Backup backup, Problem problem) {
        if (!problem.equals(announced.put(ObjectKey.of(backup), problem))) {
            Events.normal(pass, backup, problem.reason().name(), problem.message());
        }
    }

    /** Its Jobs but the failed ones, whose logs are of use until somebody deletes a claim that they mount. */
    private static List<Job> leftovers(Pass pass, Backup backup) {
        return pass.kube().watches().cache(Kind.JOB).tagged(pass.namespace(), Watched.about(Meta.uid(backup))).stream()
                .filter(job -> !Jobs.failed(job) || DeletedClaims.heldBy(pass, job))
                .toList();
    }

    private static Uni<Void> remove(Pass pass, List<Job> jobs) {
        return each(jobs, job -> pass.api().delete(Kind.JOB, job)).replaceWithVoid();
    }
}
