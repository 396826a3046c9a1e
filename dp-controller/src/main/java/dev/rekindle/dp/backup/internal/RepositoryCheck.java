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
import dev.rekindle.dp.backup.plan.internal.DatabaseTraits;
import dev.rekindle.dp.backup.plan.internal.RepositoryPermissions;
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
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.internal.RunAs;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Has a Job write, read and delete a file in a BackupRepo. The check runs once for each version of the settings, and
 * again every minute for as long as it fails. The Job does not run as root. If it cannot write to a claim, a second Job
 * tries as root.
 *
 * @param configuration datasafed's configuration for the current settings
 */
record RepositoryCheck(Pass pass, BackupRepo repo, String configuration, Conditions conditions, JobImages images) {
    private static final Duration RETRY = Duration.ofMinutes(1);

    /** A new BackupPolicy or database wakes no check, so a Job that cannot start looks for them this often. */
    private static final Duration WHILE_BLOCKED = Duration.ofSeconds(10);

    Uni<Outcome<BackupRepo.State>> run() {
        if (lastResult().filter(result -> "True".equals(result.getStatus())).isPresent()) {
            return just(save(BackupRepo.READY, conditions)
                    .andThen(() -> removeChecks(any -> true).replaceWith(Next.ON_CHANGE)));
        }
        return removeChecks(name -> !name.equals(jobName()) && !name.equals(rootJobName()))
                .chain(() -> runner().read(jobName()))
                .chain(job -> job.isPresent() ? follow(job.get()) : start(render(List.of())));
    }

    private JobRunner runner() {
        return new JobRunner(pass);
    }

    private String rootJobName() {
        return Names.fit(jobName() + "-as-root");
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

    /** The Jobs reach the repository through a claim or a Secret of their own, which has the first Job's name. */
    private BackupRepo trial() {
        BackupRepo trial = Json.convert(Json.MAPPER.valueToTree(repo), BackupRepo.class);
        trial.setStatus(new BackupRepo.State(null, jobName(), jobName(), null, List.of()));
        return trial;
    }

    private Job render(List<Pod> databases) {
        return new Chores(trial(), images, DatabaseTraits.forCheck(databases)).check(pass.namespace(), jobName());
    }

    /** The second Job tolerates what the first did, since their volume may be on the first Job's node. */
    private Job renderAsRoot(Job first) {
        DatabaseTraits traits = new DatabaseTraits(RunAs.ROOT, podOf(first).getTolerations());
        return new Chores(trial(), images, traits).check(pass.namespace(), rootJobName());
    }

    private static PodSpec podOf(Job job) {
        return job.getSpec().getTemplate().getSpec();
    }

    private Uni<Outcome<BackupRepo.State>> start(Job job) {
        Problem starting = Reason.Starting.because("Job " + Meta.name(job) + " checks the repository.");
        return createAccess(trial())
                .then(() -> runner().create(job, images))
                .match(
                        created -> checking(starting),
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

    private Uni<Outcome<BackupRepo.State>> follow(Job first) {
        ObservedJob job = runner().observe(first);
        if (job.failedByPolicy()) {
            return runner().read(rootJobName())
                    .chain(second -> second.isPresent()
                            ? followAsRoot(job, runner().observe(second.get()))
                            : start(renderAsRoot(first)));
        }
        return !job.ended() && cannotStart(job) ? replaceIfDatabasesDiffer(job, podOf(first)) : conclude(job);
    }

    /** If root gets nowhere either, both Jobs run again, since somebody may have opened the volume meanwhile. */
    private Uni<Outcome<BackupRepo.State>> followAsRoot(ObservedJob first, ObservedJob second) {
        boolean futile = second.failed() ? failedBefore() : second.neverHadPod();
        return futile && !Meta.within(RETRY, second.created(), pass.now())
                ? runner().delete(List.of(first, second)).replaceWith(Outcome.unchanged())
                : conclude(second);
    }

    private boolean cannotStart(ObservedJob job) {
        Reason state = runner().progress(job).reason();
        return state == Reason.Unschedulable
                || (state == Reason.WaitingForPod && !Meta.within(WHILE_BLOCKED, job.created(), pass.now()));
    }

    /** Finding the databases can take many reads, so a check borrows their tolerations only if it cannot start without. */
    private Uni<Outcome<BackupRepo.State>> replaceIfDatabasesDiffer(ObservedJob job, PodSpec blocked) {
        return new RepositoryUsers(pass, repo)
                .databases()
                .map(this::render)
                .chain(wanted -> startsAlike(blocked, podOf(wanted))
                        ? conclude(job)
                        : runner().delete(List.of(job)).chain(() -> start(wanted)));
    }

    private static boolean startsAlike(PodSpec existing, PodSpec wanted) {
        boolean toleratesAsMuch = wanted.getTolerations().stream()
                .allMatch(toleration -> existing.getTolerations().contains(toleration) || everyPodGets(toleration));
        return toleratesAsMuch
                && Objects.equals(
                        existing.getSecurityContext().getRunAsUser(),
                        wanted.getSecurityContext().getRunAsUser());
    }

    /** The API server adds these two tolerations to each Pod, though not to a Job's template. */
    private static boolean everyPodGets(Toleration toleration) {
        return "NoExecute".equals(toleration.getEffect())
                && ("node.kubernetes.io/not-ready".equals(toleration.getKey())
                        || "node.kubernetes.io/unreachable".equals(toleration.getKey()));
    }

    private Uni<Outcome<BackupRepo.State>> conclude(ObservedJob job) {
        return runner().outcome(job, Chores.SHOWN)
                .match(
                        this::passed,
                        progress -> checking(progress).requeueAfter(WHILE_BLOCKED),
                        failure -> failedAndRetried(job, failure));
    }

    private Outcome<BackupRepo.State> passed(ObservedJob job) {
        Conditions result = conditions.met(
                CheckedSettings.RESULT,
                CheckedSettings.RESULT,
                "Job " + job.name() + " wrote, read and deleted a file.");
        return save(BackupRepo.READY, withNeedForRoot(result, job.name().equals(rootJobName())));
    }

    private static Conditions withNeedForRoot(Conditions result, boolean neededRoot) {
        String type = RepositoryPermissions.NEEDS_ROOT;
        if (neededRoot) {
            return result.met(
                    type, type, "Only root can write to a new volume of this repository, so its Jobs run as root.");
        }
        List<Condition> others = result.list().stream()
                .filter(condition -> !condition.getType().equals(type))
                .toList();
        return new Conditions(others, result.object(), result.now());
    }

    /** While a check is repeated, the status goes on showing why the check before it failed. */
    private Outcome<BackupRepo.State> checking(Problem progress) {
        return failedBefore()
                ? Outcome.unchanged()
                : save(BackupRepoReconciler.PRE_CHECKING, conditions.blocked(CheckedSettings.RESULT, progress));
    }

    private boolean failedBefore() {
        return lastResult()
                .filter(result -> Reason.JobFailed.name().equals(result.getReason()))
                .isPresent();
    }

    private Outcome<BackupRepo.State> failedAndRetried(ObservedJob job, Problem failure) {
        Problem cause = Reason.JobFailed.because(
                "Job %s failed, and runs again every minute. %s".formatted(job.name(), failure.message()));
        return failed(cause).andThen(() -> runner().retryAfter(job, RETRY));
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
                runner().ownedBy(Meta.uid(repo)).stream()
                        .map(ObservedJob::name)
                        .filter(unwanted)
                        .toList(),
                this::removeCheck);
    }

    /** The Job goes last, since the claim and the Secret are found by its name. */
    private Uni<Void> removeCheck(String name) {
        JobRunner jobs = runner();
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
