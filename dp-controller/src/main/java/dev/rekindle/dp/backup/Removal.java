package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.Chores;
import dev.rekindle.dp.backup.plan.Retention;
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
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The end of a Backup that we took: its expiry, and the deletion of its files. */
record Removal(Pass pass, Backup backup, JobImages images) {
    /** What holds a Backup can be in any namespace, and can end by the clock alone. */
    private static final Next LATER = new Next.After(Duration.ofSeconds(30));

    /** For one that has ended. While something needs it, it is not even marked, so that it can still be restored. */
    Uni<Next> expire() {
        Optional<Instant> expiry = Retention.expiry(backup.getSpec(), backup.status());
        if (!expiry.equals(Optional.ofNullable(backup.status().expiration()))
                || expiry.filter(at -> !pass.now().isBefore(at)).isEmpty()) {
            return Records.saveStatus(pass, Kind.BACKUP, backup, backup.status().withExpiration(expiry.orElse(null)))
                    .replaceWith(Next.atLatest(expiry, pass.now()));
        }
        return Uni.combine()
                .all()
                .unis(
                        pass.api().list(Kind.BACKUP, Query.in(pass.namespace())),
                        pass.fresh(Kind.BACKUP_POLICY, backup.getSpec().backupPolicyName()))
                .withUni((all, policy) -> policy.filter(found -> "retainLatestBackup"
                                                .equals(found.getSpec().retentionPolicy())
                                        && Retention.isLatest(backup, all))
                                .isPresent()
                        ? just(LATER)
                        : holder(all)
                                .chain(holder -> holder.isPresent()
                                        ? just(LATER)
                                        : pass.api()
                                                .deleteUnchanged(Kind.BACKUP, backup)
                                                .replaceWith(Next.ON_CHANGE)));
    }

    private Uni<Optional<String>> holder(List<Backup> all) {
        Optional<String> dependent = Retention.dependent(backup, all, pass.now());
        return dependent.isPresent()
                ? just(dependent)
                : Uni.combine()
                        .all()
                        .unis(pass.freshEverywhere(Kind.RESTORE), pass.freshEverywhere(Kind.OPS_REQUEST))
                        .with((restores, requests) -> Retention.reader(backup, all, restores, requests))
                        .map(reader -> reader.map(object -> {
                            pass.note(Topic.object(
                                    object instanceof Restore ? Kind.RESTORE : Kind.OPS_REQUEST, ObjectKey.of(object)));
                            return "%s %s reads it".formatted(object.getKind(), ObjectKey.of(object));
                        }));
    }

    /** For one that is being deleted. */
    Uni<Next> run() {
        if ("Retain".equals(backup.getSpec().deletionPolicy())
                || backup.status().path() == null) {
            return release();
        }
        // Its own Pods stop even if the files must stay, since an archiver also prunes.
        return stopWriters()
                .chain(stopped -> pass.freshList(Kind.BACKUP, Query.in(pass.namespace()))
                        .chain(all -> holder(all)
                                .chain(holder -> holder.map(why -> stuck("Its files stay while " + why + "."))
                                        .orElseGet(() -> unheld(all, stopped)))))
                .onFailure(ApiException.namespaceTerminating())
                .recoverWithUni(() -> keepFiles("the namespace is being deleted"));
    }

    private Uni<Next> unheld(List<Backup> all, boolean writersStopped) {
        if (!Retention.ownsPath(backup)
                || Retention.overlapping(backup, backup.status(), all).isPresent()) {
            return keepFiles("status.path is not this Backup's own folder alone");
        }
        if (!writersStopped) {
            return stuck("Waiting for the Backup's own Pods to stop.");
        }
        // Deleting shuts new readers out. The pass that this write brings looks again for one that came just before.
        return backup.inPhase(Backup.DELETING)
                ? removeFiles()
                : save(Backup.DELETING, "Nothing needs its files any more, and they are being removed.");
    }

    private Uni<Boolean> stopWriters() {
        Predicate<HasMetadata> writes = object -> Meta.name(object).startsWith("dp-");
        return each(
                        pass.tagged(Kind.JOB, Watched.about(Meta.uid(backup))).stream()
                                .filter(writes)
                                .toList(),
                        job -> pass.api().delete(Kind.JOB, job))
                .chain(() -> pass.freshList(
                        Kind.POD, Query.in(pass.namespace()).labelled(Labels.BACKUP_UID, Meta.uid(backup))))
                .map(pods -> pods.stream().filter(writes).allMatch(Pods::ended));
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
                .withUni((found, actionSet) -> found.map(repo -> RepoCopies.ensure(pass, repo)
                                .map(access -> access.then(ready -> actionSet
                                        .map(steps -> new BackupJobs(backup, steps, repo, images, 1).beforeDeletion())
                                        .orElse(go(List.of()))))
                                .chain(first -> first instanceof Verdict.Go<List<Job>> jobs
                                        ? inOrder(Stream.concat(
                                                        jobs.value().stream(),
                                                        Stream.of(new Chores(repo, images).removing(backup)))
                                                .toList())
                                        : stuck(first.obstacle().orElseThrow().message())))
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
