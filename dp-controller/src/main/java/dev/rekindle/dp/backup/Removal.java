package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.internal.Holds;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.Chores;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.backup.plan.internal.Needs;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.JobLaunch;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The end of a Backup that we took: its expiry, and the deletion of its files. */
record Removal(Pass pass, Backup backup, JobImages images) {
    /** What holds a Backup can be in any namespace, and can end by the clock alone. */
    private static final Next LATER = new Next.After(Duration.ofSeconds(30));

    private static final String NOT_ITS_OWN = "status.path is not this Backup's own folder alone";

    /** The status with the expiry that its retention period gives now, and the cause if that will never come. */
    static BackupStatus withExpiry(Backup backup, Instant now) {
        Optional<Instant> expiry = Retention.expiry(backup.getSpec(), backup.status());
        return backup.status()
                .withExpiration(expiry.orElse(null))
                .withDeletionFailureReason(
                        expiry.isPresent() && Needs.endsInTheFuture(backup, now)
                                ? "status.completionTimestamp (%s) or the end of status.timeRange lies in the future, so the Backup may not expire in time, and never counts as the latest. Correct it, or delete the Backup."
                                        .formatted(backup.status().completionTimestamp())
                                : null);
    }

    /** For a Backup that has ended. While something needs it, it is not even marked, so that it can still be restored. */
    Uni<Next> expire() {
        BackupStatus status = withExpiry(backup, pass.now());
        Optional<Instant> expiry = Optional.ofNullable(status.expiration());
        if (!status.equals(backup.status())
                || expiry.filter(at -> !pass.now().isBefore(at)).isEmpty()) {
            return Records.saveStatus(pass, Kind.BACKUP, backup, status).replaceWith(Next.atLatest(expiry, pass.now()));
        }
        return Uni.combine()
                .all()
                .unis(
                        Holds.read(pass, backup),
                        pass.fresh(Kind.BACKUP_POLICY, backup.getSpec().backupPolicyName()))
                .withUni((holds, policy) -> outlivesItsExpiry(policy, holds))
                .chain(held -> held
                        ? just(LATER)
                        : pass.api().deleteUnchanged(Kind.BACKUP, backup).replaceWith(Next.ON_CHANGE));
    }

    private Uni<Boolean> outlivesItsExpiry(Optional<BackupPolicy> policy, Holds holds) {
        List<Backup> retained = policy.filter(
                        found -> "retainLatestBackup".equals(found.getSpec().retentionPolicy()))
                .map(found -> holds.needs().latestOf(Meta.name(found), pass.now()))
                .orElse(List.of());
        return retained.stream().anyMatch(latest -> latest.name().equals(backup.name()))
                ? just(true)
                : holds.any(retained).map(Optional::isPresent);
    }

    /** For a Backup that is being deleted. */
    Uni<Next> run() {
        if (backup.status().path() == null) {
            return release();
        }
        // Its own Pods stop even if the files must stay, since an archiver also prunes.
        return (removalHasBegun() ? finish() : stopWriters().chain(this::checkHolds))
                .onFailure(ApiException.namespaceTerminating())
                .recoverWithUni(() -> keepFiles("the namespace is being deleted"));
    }

    /** An earlier release started the deletion's Jobs without setting the label. */
    private boolean removalHasBegun() {
        return backup.inPhase(Backup.DELETING)
                && (Meta.label(backup, Labels.REMOVING_FILES).isPresent()
                        || ownJobs().stream().anyMatch(job -> !writes(job)));
    }

    private boolean retained() {
        return "Retain".equals(backup.getSpec().deletionPolicy());
    }

    /** With Retain, the Backups that build on this one keep their files, so only accepted work holds it. */
    private Uni<Next> checkHolds(List<Pod> writers) {
        return Holds.read(pass, backup)
                .chain(holds -> (retained() ? holds.reader() : holds.any(List.of()))
                        .chain(holder -> holder.map(this::held).orElseGet(() -> unheld(holds.all(), writers))));
    }

    /** A Backup that turns out to be needed after it was marked Deleting is open to new plans again. */
    private Uni<Next> held(String why) {
        String phaseBefore = backup.status().failureReason() == null ? Backup.COMPLETED : Backup.FAILED;
        return save(
                backup.inPhase(Backup.DELETING) ? phaseBefore : backup.status().phase(),
                (retained() ? "It stays while " : "Its files stay while ") + why + ".");
    }

    private Uni<Next> unheld(List<Backup> all, List<Pod> writers) {
        if (!retained()
                && (!Retention.ownsPath(backup)
                        || Retention.overlapping(backup, backup.status(), all).isPresent())) {
            return keepFiles(NOT_ITS_OWN);
        }
        if (!retained() && !writers.isEmpty()) {
            return stuck("Waiting for the Backup's own Pods to stop. " + Archiving.stillRunning(writers));
        }
        // Deleting shuts new plans out. The pass that this write brings looks again for one that came just before.
        return backup.inPhase(Backup.DELETING)
                ? finish()
                : save(Backup.DELETING, "Nothing needs the Backup any more, and it is being removed.");
    }

    /** The label is the point of no return: it tells every Restore that the files may be incomplete. */
    private Uni<Next> finish() {
        if (retained()) {
            return release();
        }
        if (!Retention.ownsPath(backup)) {
            return keepFiles(NOT_ITS_OWN);
        }
        return Meta.label(backup, Labels.REMOVING_FILES).isPresent()
                ? removeFiles()
                : pass.api()
                        .patch(
                                Kind.BACKUP,
                                backup,
                                Map.of("metadata", Map.of("labels", Map.of(Labels.REMOVING_FILES, "true"))))
                        .replaceWith(Next.ON_CHANGE);
    }

    private List<Job> ownJobs() {
        return pass.tagged(Kind.JOB, Watched.about(Meta.uid(backup)));
    }

    private static boolean writes(HasMetadata jobOrPod) {
        return Meta.name(jobOrPod).startsWith("dp-");
    }

    /** Gives the Pods that may still write. */
    private Uni<List<Pod>> stopWriters() {
        return each(
                        ownJobs().stream().filter(Removal::writes).toList(),
                        job -> pass.api().delete(Kind.JOB, job))
                .chain(() -> pass.freshListBeyondDoubt(
                        Kind.POD,
                        Query.in(pass.namespace()).labelled(Labels.BACKUP_UID, Meta.uid(backup)),
                        any -> true))
                .map(pods -> pods.stream()
                        .filter(pod -> writes(pod) && !Pods.ended(pod))
                        .toList());
    }

    private Uni<Next> removeFiles() {
        return Uni.combine()
                .all()
                .unis(
                        pass.fresh(
                                Kind.BACKUP_REPO,
                                requireNonNullElse(backup.status().backupRepoName(), "")),
                        pass.fresh(
                                Kind.ACTION_SET, Library.actionSetName(backup).orElse("")))
                .withUni((found, actionSet) -> found.map(repo -> RepoCopies.ensureFor(pass, repo, backup)
                                .map(access -> access.then(ready -> actionSet
                                        .map(steps -> new BackupJobs(backup, steps, repo, images, 1).beforeDeletion())
                                        .orElse(go(List.of()))))
                                .chain(first -> first instanceof Verdict.Go<List<Job>> jobs
                                        ? inOrder(Stream.concat(
                                                        jobs.value().stream(),
                                                        Stream.of(new Chores(repo, images).removing(backup)))
                                                .toList())
                                        : stuck(first.obstacle().orElseThrow().message()
                                                + " To leave the files, set deletionPolicy: Retain.")))
                        .orElseGet(() -> keepFiles("its BackupRepo is gone")));
    }

    private Uni<Next> inOrder(List<Job> jobs) {
        if (jobs.isEmpty()) {
            return release();
        }
        Job wanted = jobs.get(0);
        return Children.existing(pass, Kind.JOB, Meta.name(wanted), Meta.uid(backup))
                .chain(found -> found.map(Async::just).orElseGet(() -> JobLaunch.ensure(pass, wanted, images)))
                .chain(verdict -> {
                    if (!(verdict instanceof Verdict.Go<Job> created)) {
                        return stuck(verdict.obstacle().orElseThrow().message());
                    }
                    Job job = created.value();
                    if (Jobs.failed(job)) {
                        return JobReports.failure(pass, job, BackupJobs.SHOWN, Optional.empty())
                                .chain(details -> stuck(
                                        "Job %s failed, and runs again every minute. To leave the files, set deletionPolicy: Retain. %s"
                                                .formatted(Meta.name(job), details)))
                                .chain(() -> Retries.after(pass, job, Duration.ofMinutes(1)));
                    }
                    return Jobs.succeeded(job)
                            ? inOrder(jobs.subList(1, jobs.size()))
                            : save(
                                    Backup.DELETING,
                                    JobReports.progress(pass, job).message());
                });
    }

    /** The phase stays, since a Backup that others build on must still count as their base. */
    private Uni<Next> stuck(String why) {
        return save(backup.status().phase(), why);
    }

    private Uni<Next> save(@Nullable String phase, String why) {
        return Records.saveStatus(
                        pass,
                        Kind.BACKUP,
                        backup,
                        backup.status().withPhase(phase).withDeletionFailureReason(why))
                .replaceWith(LATER);
    }

    private Uni<Next> keepFiles(String why) {
        Events.warning(
                pass,
                backup,
                "FilesKept",
                "The files at %s are kept, because %s."
                        .formatted(backup.status().path(), why));
        return release();
    }

    private Uni<Next> release() {
        return Records.removeFinalizer(pass, Kind.BACKUP, backup).replaceWith(Next.ON_CHANGE);
    }
}
