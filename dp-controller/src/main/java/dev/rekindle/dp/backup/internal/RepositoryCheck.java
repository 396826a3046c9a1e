package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.Chores;
import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.dp.backup.plan.internal.CheckedSettings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Has a Job write, read and delete a file in a BackupRepo. The check runs once for each version of the settings, and
 * again every minute for as long as it fails.
 *
 * @param configuration datasafed's configuration for the current settings
 */
record RepositoryCheck(Pass pass, BackupRepo repo, String configuration, Conditions conditions, JobImages images) {
    private static final Duration RETRY = Duration.ofMinutes(1);

    Uni<Outcome<BackupRepo.State>> run() {
        if (lastResult().filter(result -> "True".equals(result.getStatus())).isPresent()) {
            return just(save(BackupRepo.READY, conditions)
                    .andThen(() -> removeChecks(any -> true).replaceWith(Next.ON_CHANGE)));
        }
        return removeChecks(name -> !name.equals(jobName()))
                .chain(() -> new JobRunner(pass).read(jobName()))
                .chain(job -> job.isPresent() ? follow(ObservedJob.ofWhole(job.get())) : start());
    }

    private CheckedSettings settings() {
        return CheckedSettings.of(repo, configuration);
    }

    private String jobName() {
        return settings().jobName();
    }

    private Optional<Condition> lastResult() {
        return settings().resultIn(conditions.list());
    }

    /** The Job reaches the repository through a claim or a Secret of its own, which has the Job's name. */
    private Uni<Outcome<BackupRepo.State>> start() {
        BackupRepo trial = Json.convert(Json.MAPPER.valueToTree(repo), BackupRepo.class);
        trial.setStatus(new BackupRepo.State(null, jobName(), jobName(), null, List.of()));
        Problem starting = Reason.Starting.because("Job " + jobName() + " checks the repository.");
        return createAccess(trial)
                .then(() -> new JobRunner(pass)
                        .create(new Chores(trial, images).check(pass.namespace(), jobName()), images))
                .match(
                        job -> checking(starting),
                        this::checking,
                        refusal -> failed(refusal).requeueAfter(RETRY));
    }

    private Step<?> createAccess(BackupRepo trial) {
        ObjectMeta metadata = Meta.childOf(repo, jobName(), Map.of(Labels.BACKUP_UID, Meta.uid(repo)))
                .edit()
                .withNamespace(pass.namespace())
                .build();
        if (repo.mounted()) {
            PersistentVolumeClaim claim = Repositories.claim(trial, pass.namespace());
            return Step.of(Children.ensure(
                    pass, Kind.CLAIM, claim.edit().withMetadata(metadata).build()));
        }
        Secret secret = Repositories.toolConfig(trial, pass.namespace(), configuration);
        return Step.of(Children.ensure(
                pass, Kind.SECRET, secret.edit().withMetadata(metadata).build()));
    }

    private Uni<Outcome<BackupRepo.State>> follow(ObservedJob job) {
        return new JobRunner(pass)
                .outcome(job, Chores.SHOWN)
                .match(succeeded -> passed(), this::checking, failure -> failedAndRetried(job, failure));
    }

    private Outcome<BackupRepo.State> passed() {
        return save(
                BackupRepo.READY,
                conditions.met(
                        CheckedSettings.RESULT,
                        CheckedSettings.RESULT,
                        "Job " + jobName() + " wrote, read and deleted a file."));
    }

    /** While a check is repeated, the status goes on showing why the check before it failed. */
    private Outcome<BackupRepo.State> checking(Problem progress) {
        boolean failedBefore = lastResult()
                .filter(result -> Reason.JobFailed.name().equals(result.getReason()))
                .isPresent();
        return failedBefore
                ? Outcome.unchanged()
                : save(BackupRepoReconciler.PRE_CHECKING, conditions.blocked(CheckedSettings.RESULT, progress));
    }

    private Outcome<BackupRepo.State> failedAndRetried(ObservedJob job, Problem failure) {
        Problem cause = Reason.JobFailed.because(
                "Job %s failed, and runs again every minute. %s".formatted(job.name(), failure.message()));
        return failed(cause).andThen(() -> new JobRunner(pass).retryAfter(job, RETRY));
    }

    private Outcome<BackupRepo.State> failed(Problem cause) {
        return save(Backup.FAILED, conditions.blocked(CheckedSettings.RESULT, cause));
    }

    private Outcome<BackupRepo.State> save(String phase, Conditions withResult) {
        return Outcome.save(
                Repositories.named(repo, phase, settings().recordIn(withResult).list()));
    }

    private Uni<?> removeChecks(Predicate<String> unwanted) {
        return each(
                new JobRunner(pass)
                        .ownedBy(Meta.uid(repo)).stream()
                                .map(ObservedJob::name)
                                .filter(unwanted)
                                .toList(),
                this::removeCheck);
    }

    /** The Job goes last, since the claim and the Secret are found by its name. */
    private Uni<Void> removeCheck(String name) {
        JobRunner jobs = new JobRunner(pass);
        return removeOwn(Kind.CLAIM, name)
                .chain(() -> removeOwn(Kind.SECRET, name))
                .chain(() -> jobs.read(name))
                .chain(job -> jobs.delete(job.filter(this::isOwn).map(ObservedJob::ofWhole).stream()
                        .toList()));
    }

    private <T extends HasMetadata> Uni<Void> removeOwn(Kind<T> kind, String name) {
        return pass.api()
                .get(kind, new ObjectKey(pass.namespace(), name))
                .map(found -> found.filter(this::isOwn))
                .chain(own -> own.isPresent() ? pass.api().delete(kind, own.get()) : done());
    }

    private boolean isOwn(HasMetadata object) {
        return Meta.controlledBy(object, Meta.uid(repo));
    }
}
