package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.waitFor;
import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.BackupPlanner;
import dev.rekindle.dp.backup.plan.Recipe;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Takes Backups, and removes them. A Backup has no conditions, so its Events say what it waits for. */
final class BackupVerticle extends StandaloneVerticle<Backup> {
    private static final String IMPORTED = "dataprotection.kubeblocks.io/skip-reconciliation";

    private final JobImages images;
    /** Only so that a wait is announced once. Forgetting it costs one more Event. */
    private final Map<ObjectKey, Reason> announced = new HashMap<>();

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
                        && leftovers(pass, backup).isEmpty())
                .flatMap(backup -> {
                    Optional<Instant> expiry = Retention.expiry(backup.getSpec(), backup.status());
                    boolean settled = expiry.equals(
                                    Optional.ofNullable(backup.status().expiration()))
                            && expiry.filter(at -> !pass.now().isBefore(at)).isEmpty();
                    return Optional.of(Next.atLatest(expiry, pass.now())).filter(next -> settled);
                });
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
                .chain(held -> advance(pass, held))
                .onFailure(ApiException.withCode(409).negate())
                .invoke(failure -> announce(
                        pass, backup, Reason.ApiError.because("Trying again after: " + Text.describe(failure))));
    }

    private Uni<Next> advance(Pass pass, Backup backup) {
        if (backup.inPhase(Backup.RUNNING)) {
            return continuous(backup)
                    ? new Archiving(pass, backup, images)
                            .advance()
                            .chain(look -> apply(pass, backup, look.verdict()).replaceWith(look.next()))
                    : new BackupRun(pass, backup, images)
                            .advance()
                            .chain(verdict -> apply(pass, backup, verdict))
                            .replaceWith(new Next.After(Duration.ofMinutes(1)));
        }
        if (Meta.terminating(backup)) {
            return new Removal(pass, backup, images).run();
        }
        if (backup.ended()) {
            return remove(pass, leftovers(pass, backup)).chain(() -> new Removal(pass, backup, images).expire());
        }
        return Recipes.toStart(pass, backup)
                .chain(ifGo(recipe -> start(pass, backup, recipe)))
                .chain(verdict -> apply(pass, backup, verdict))
                .replaceWith(Next.ON_CHANGE);
    }

    private static Uni<Verdict<BackupStatus>> start(Pass pass, Backup backup, Recipe recipe) {
        Map<String, String> labels = BackupPlanner.labels(backup, recipe);
        if (!backup.getMetadata().getLabels().entrySet().containsAll(labels.entrySet())) {
            // The change brings the next pass.
            return pass.api()
                    .patch(Kind.BACKUP, backup, Map.of("metadata", Map.of("labels", labels)))
                    .replaceWith(waitFor(Reason.Starting, "The Backup is starting."));
        }
        return Uni.combine()
                .all()
                .unis(
                        pass.freshList(Kind.POD, Query.in(pass.namespace())),
                        pass.api().list(Kind.BACKUP, Query.in(pass.namespace())))
                .with((pods, others) -> BackupPlanner.start(backup, recipe, pods, others, pass.now()));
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
        if (announced.put(ObjectKey.of(backup), problem.reason()) != problem.reason()) {
            Events.normal(pass, backup, problem.reason().name(), problem.message());
        }
    }

    /** Its Jobs but the failed ones, whose logs are of use. */
    private static List<Job> leftovers(Pass pass, Backup backup) {
        return pass.kube().watches().cache(Kind.JOB).tagged(pass.namespace(), Watched.about(Meta.uid(backup))).stream()
                .filter(job -> !Jobs.failed(job))
                .toList();
    }

    private static Uni<Void> remove(Pass pass, List<Job> jobs) {
        return each(jobs, job -> pass.api().delete(Kind.JOB, job)).replaceWithVoid();
    }
}
