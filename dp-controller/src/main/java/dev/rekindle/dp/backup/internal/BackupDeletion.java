package dev.rekindle.dp.backup.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.Chores;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Cleans up after a deleted Backup that Rekindle took. It takes one step in each pass.
 *
 * <p>First it stops the Backup's own Jobs, and waits until nothing needs the Backup. It then sets the phase Deleting,
 * which shuts new Restores out, and looks once more for work that began just before. Next it sets the label {@link
 * Labels#REMOVING_FILES}, which is the point of no return. Only then do Jobs remove the files.
 */
record BackupDeletion(Pass pass, Backup backup, JobImages images) {
    private static final Duration RETRY = Duration.ofMinutes(1);
    private static final String FOREIGN_PATH = "status.path is not this Backup's own folder alone";

    Uni<Outcome<BackupStatus>> run() {
        if (backup.status().path() == null) {
            return just(Outcome.removeFinalizer());
        }
        // The Backup's own Pods are stopped even if its files must stay, since an archiver also prunes.
        return (removalHasBegun() ? remove() : stopWriters().chain(this::removeUnlessHeld))
                .onFailure(ApiException.namespaceTerminating())
                .recoverWithItem(() -> keepFiles("the namespace is being deleted"));
    }

    private JobRunner runner() {
        return new JobRunner(pass);
    }

    /** An earlier release started the Jobs that remove files without setting the label. */
    private boolean removalHasBegun() {
        return backup.inPhase(Backup.DELETING)
                && (Meta.label(backup, Labels.REMOVING_FILES).isPresent()
                        || runner().ownedBy(Meta.uid(backup)).stream().anyMatch(job -> !isWriter(job.name())));
    }

    private boolean retainsFiles() {
        return "Retain".equals(backup.getSpec().deletionPolicy());
    }

    /**
     * The Jobs that take a Backup, and their Pods, are named after their {@link Task}. The Jobs that remove files are
     * not.
     */
    private static boolean isWriter(String jobOrPod) {
        return jobOrPod.startsWith("dp-");
    }

    /** Deletes the Jobs that write the Backup, and gives those of their Pods that have not ended. */
    private Uni<List<Pod>> stopWriters() {
        Query own = Query.in(pass.namespace()).labelled(Labels.BACKUP_UID, Meta.uid(backup));
        return runner().deleteOwned(Meta.uid(backup), job -> isWriter(job.name()))
                .chain(() -> pass.freshListBeyondDoubt(Kind.POD, own, any -> true))
                .map(pods -> pods.stream()
                        .filter(pod -> isWriter(Meta.name(pod)) && !Pods.ended(pod))
                        .toList());
    }

    private Uni<Outcome<BackupStatus>> removeUnlessHeld(List<Pod> writers) {
        if (!new OtherBackups(pass, backup).areKnown()) {
            return just(Outcome.unchanged());
        }
        return BackupHolds.read(pass, backup)
                .chain(holds -> holder(holds)
                        .chain(holder ->
                                holder.isPresent() ? just(held(holder.get())) : whenUnheld(holds.catalog(), writers)));
    }

    /** With Retain, the Backups that build on this Backup keep their files, so only a reader holds it. */
    private Uni<Optional<String>> holder(BackupHolds holds) {
        return retainsFiles() ? holds.reader() : holds.dependentOrReader(List.of());
    }

    /**
     * A Backup that turns out to be needed after it was marked Deleting gets its earlier phase back, and can be
     * restored again.
     */
    private Outcome<BackupStatus> held(String why) {
        String earlierPhase = backup.status().failureReason() == null ? Backup.COMPLETED : Backup.FAILED;
        return save(
                backup.inPhase(Backup.DELETING) ? earlierPhase : backup.status().phase(),
                (retainsFiles() ? "It stays while " : "Its files stay while ") + why + ".");
    }

    private Uni<Outcome<BackupStatus>> whenUnheld(BackupCatalog catalog, List<Pod> writers) {
        if (!retainsFiles()
                && (!Retention.ownsPath(backup)
                        || Retention.overlapping(backup, backup.status(), List.copyOf(catalog.all()))
                                .isPresent())) {
            return just(keepFiles(FOREIGN_PATH));
        }
        if (!retainsFiles() && !writers.isEmpty()) {
            return just(stuck("Waiting for the Backup's own Pods to stop. " + ArchiverPods.notStoppedYet(writers)));
        }
        return backup.inPhase(Backup.DELETING)
                ? remove()
                : just(save(Backup.DELETING, "Nothing needs the Backup any more, and it is being removed."));
    }

    private Uni<Outcome<BackupStatus>> remove() {
        if (retainsFiles()) {
            return just(Outcome.removeFinalizer());
        }
        if (!Retention.ownsPath(backup)) {
            return just(keepFiles(FOREIGN_PATH));
        }
        if (Meta.label(backup, Labels.REMOVING_FILES).isEmpty()) {
            Map<String, ?> label = Map.of("metadata", Map.of("labels", Map.of(Labels.REMOVING_FILES, "true")));
            return pass.api().patch(Kind.BACKUP, backup, label).replaceWith(Outcome.<BackupStatus>unchanged());
        }
        return Uni.combine()
                .all()
                .unis(
                        pass.fresh(
                                Kind.BACKUP_REPO,
                                requireNonNullElse(backup.status().backupRepoName(), "")),
                        pass.fresh(
                                Kind.ACTION_SET, Library.actionSetName(backup).orElse("")))
                .withUni((repo, actionSet) -> repo.isPresent()
                        ? removeFiles(repo.get(), actionSet)
                        : just(keepFiles("its BackupRepo is gone")));
    }

    private Uni<Outcome<BackupStatus>> removeFiles(BackupRepo repo, Optional<ActionSet> actionSet) {
        return new RepositoryCopies(pass, repo)
                .ensureFor(backup)
                .decide(reachable -> removalJobs(repo, actionSet))
                .thenAwait(this::runInOrder)
                .orElse(problem -> stuck(problem.message() + " To leave the files, set deletionPolicy: Retain."));
    }

    /** The ActionSet's preDelete steps come first, and then the Job that removes the Backup's folder. */
    private Verdict<List<Job>> removalJobs(BackupRepo repo, Optional<ActionSet> actionSet) {
        Verdict<List<Job>> preDelete = actionSet
                .map(steps -> new BackupJobs(backup, steps, repo, images, 1).beforeDeletion())
                .orElse(go(List.of()));
        Verdict<Job> removal = Chores.of(backup, actionSet, repo, images).map(chores -> chores.removing(backup));
        return preDelete.then(jobs -> removal.map(
                last -> Stream.concat(jobs.stream(), Stream.of(last)).toList()));
    }

    private Uni<Outcome<BackupStatus>> runInOrder(List<Job> jobs) {
        if (jobs.isEmpty()) {
            return just(Outcome.removeFinalizer());
        }
        Job first = jobs.get(0);
        return runner().existing(Meta.name(first), Meta.uid(backup))
                .then(found -> found.map(Step::go).orElseGet(() -> runner().create(first, images)))
                .thenAwait(job -> follow(runner().observe(job), jobs.subList(1, jobs.size())))
                .orElse(problem -> stuck(problem.message()));
    }

    private Uni<Outcome<BackupStatus>> follow(ObservedJob job, List<Job> rest) {
        if (job.succeeded()) {
            return runInOrder(rest);
        }
        if (!job.failed()) {
            Problem progress = runner().progress(job);
            // A new Job takes up a changed Pod template or user, which may be what gets its Pod admitted.
            boolean refused = job.neverHadPod() && runner().wasRefusedPod(job);
            Outcome<BackupStatus> waiting = save(Backup.DELETING, progress.message());
            return just(refused ? waiting.andThen(() -> runner().retryAfter(job, RETRY)) : waiting);
        }
        return runner().failure(job, BackupJobs.SHOWN, Reads.nothing())
                .map(details ->
                        "Job %s failed, and runs again every minute. To leave the files, set deletionPolicy: Retain. %s"
                                .formatted(job.name(), details))
                .map(why -> stuck(why).andThen(() -> runner().retryAfter(job, RETRY)));
    }

    /** The phase stays as it is, since a Backup that others build on must still count as their base. */
    private Outcome<BackupStatus> stuck(String why) {
        return save(backup.status().phase(), why);
    }

    private Outcome<BackupStatus> save(@Nullable String phase, String why) {
        return Outcome.save(backup.status().withPhase(phase).withDeletionFailureReason(why))
                .requeueAfter(BackupHolds.RECHECK);
    }

    private Outcome<BackupStatus> keepFiles(String why) {
        Events.warning(
                pass,
                backup,
                "FilesKept",
                "The files at %s are kept, because %s."
                        .formatted(backup.status().path(), why));
        return Outcome.removeFinalizer();
    }
}
