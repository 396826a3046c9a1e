package dev.rekindle.dp.backup;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.each;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Watched;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Takes Full Backups on demand. A Backup has no conditions, so its Events say what it waits for. */
public final class BackupVerticle extends ControllerVerticle {
    private static final String IMPORTED = "dataprotection.kubeblocks.io/skip-reconciliation";

    private final String datasafedImage;
    /** Only so that a wait is announced once. Forgetting it costs one more Event. */
    private final Map<ObjectKey, Reason> announced = new HashMap<>();

    public BackupVerticle(Kube kube, String datasafedImage) {
        super(kube, "backup", Kind.BACKUP);
        this.datasafedImage = datasafedImage;
    }

    @Override
    protected Uni<Next> reconcile(Pass pass) {
        ObjectKey key = pass.waiter().key();
        return pass.api()
                .get(Kind.BACKUP, key)
                .chain(found -> {
                    Optional<Backup> ours = found.filter(backup -> !Meta.terminating(backup)
                            && Meta.annotation(backup, IMPORTED)
                                    .filter("true"::equals)
                                    .isEmpty());
                    if (ours.filter(backup -> !backup.inPhase(Backup.COMPLETED) && !backup.inPhase(Backup.FAILED))
                            .isEmpty()) {
                        announced.remove(key);
                        return ours.map(backup -> removeJobs(pass, backup)).orElseGet(Async::done);
                    }
                    return new BackupRun(pass, ours.get(), datasafedImage)
                            .advance()
                            .chain(verdict -> apply(pass, ours.get(), verdict))
                            .onFailure(ApiException.withCode(409).negate())
                            .invoke(failure -> announce(
                                    pass,
                                    ours.get(),
                                    Reason.ApiError.because("Trying again after: " + Text.describe(failure))));
                })
                .replaceWith(Next.ON_CHANGE);
    }

    private Uni<Void> apply(Pass pass, Backup backup, Verdict<BackupStatus> verdict) {
        return verdict.match(
                status -> Records.saveStatus(pass, Kind.BACKUP, backup, status)
                        .invoke(saved -> {
                            if (saved.inPhase(Backup.COMPLETED)) {
                                Events.normal(pass, saved, "BackupCompleted", "Stored at " + status.path());
                            }
                        })
                        .replaceWithVoid(),
                problem -> {
                    announce(pass, backup, problem);
                    return done();
                },
                problem -> Records.saveStatus(
                                pass,
                                Kind.BACKUP,
                                backup,
                                backup.status()
                                        .withPhase(Backup.FAILED)
                                        .withFailureReason(problem.message())
                                        .withCompletionTimestamp(pass.now()))
                        .invoke(saved -> Events.warning(pass, saved, "BackupFailed", problem.message()))
                        .replaceWithVoid());
    }

    private void announce(Pass pass, Backup backup, Problem problem) {
        if (announced.put(ObjectKey.of(backup), problem.reason()) != problem.reason()) {
            Events.normal(pass, backup, problem.reason().name(), problem.message());
        }
    }

    /** All but the failed ones, whose logs are of use. */
    private static Uni<Void> removeJobs(Pass pass, Backup backup) {
        return each(
                        pass.tagged(Kind.JOB, Watched.about(Meta.uid(backup))).stream()
                                .filter(job -> !Jobs.failed(job))
                                .toList(),
                        job -> pass.api().delete(Kind.JOB, job))
                .replaceWithVoid();
    }
}
