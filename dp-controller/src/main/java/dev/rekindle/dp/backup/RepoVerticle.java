package dev.rekindle.dp.backup;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.Chores;
import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.JobLaunch;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Makes a BackupRepo Ready once a Job has written, read and deleted a file in it, and again after each change of its settings. */
final class RepoVerticle extends StandaloneVerticle<BackupRepo> {
    private static final String PARAMETERS = "ParametersChecked";
    private static final String CHECK = "PreCheckPassed";
    private static final Duration RETRY = Duration.ofMinutes(1);

    private final JobImages images;
    private final String home;

    RepoVerticle(Kube kube, Rival rival, JobImages images, String home) {
        super(kube, rival, "repo", Kind.BACKUP_REPO);
        this.images = images;
        this.home = home;
    }

    @Override
    Uni<Next> look(Pass anywhere, BackupRepo found) {
        Pass pass = anywhere.in(home);
        if (Meta.terminating(found)) {
            return release(pass, found).replaceWith(new Next.After(Duration.ofSeconds(10)));
        }
        return Records.addFinalizer(pass, Kind.BACKUP_REPO, found)
                .chain(repo -> RepoCopies.configuration(pass, repo).chain(verdict -> {
                    Conditions conditions = new Conditions(repo.status().conditions(), repo, pass.now());
                    return verdict instanceof Verdict.Go<String> configuration
                            ? check(
                                    pass,
                                    repo,
                                    configuration.value(),
                                    conditions.met(PARAMETERS, PARAMETERS, "The settings are complete."))
                            : save(
                                            pass,
                                            repo,
                                            Backup.FAILED,
                                            conditions.blocked(
                                                    PARAMETERS,
                                                    verdict.obstacle().orElseThrow()))
                                    .replaceWith(Next.ON_CHANGE);
                }));
    }

    /** The check's own condition is left alone, since it records which settings have passed. */
    @Override
    Uni<?> explain(Pass pass, BackupRepo repo, Problem problem) {
        return save(
                pass,
                repo,
                requireNonNullElse(repo.status().phase(), "PreChecking"),
                new Conditions(repo.status().conditions(), repo, pass.now()).blocked(PARAMETERS, problem));
    }

    private Uni<Next> check(Pass pass, BackupRepo repo, String configuration, Conditions conditions) {
        // The digest is too short to give the credentials away.
        String name = Names.fit("check-" + Meta.name(repo) + "-"
                + Names.digest(Meta.uid(repo) + repo.getMetadata().getGeneration() + configuration)
                        .substring(0, 6));
        Optional<Condition> last = Conditions.find(conditions.list(), CHECK)
                .filter(condition -> condition.getMessage().contains(name));
        if (last.filter(condition -> "True".equals(condition.getStatus())).isPresent()) {
            return save(pass, repo, BackupRepo.READY, conditions)
                    .call(() -> tidy(pass, repo, ""))
                    .replaceWith(Next.ON_CHANGE);
        }
        boolean failedBefore = last.filter(condition -> Reason.JobFailed.name().equals(condition.getReason()))
                .isPresent();
        Function<Problem, Uni<Next>> checking =
                problem -> (failedBefore ? done() : save(pass, repo, "PreChecking", conditions.blocked(CHECK, problem)))
                        .replaceWith(Next.ON_CHANGE);
        return tidy(pass, repo, name).chain(() -> pass.fresh(Kind.JOB, name)).chain(found -> {
            if (found.isEmpty()) {
                return launch(pass, repo, name, configuration)
                        .chain(created -> created.match(
                                job -> checking.apply(
                                        Reason.Starting.because("Job " + name + " checks the repository.")),
                                checking,
                                refusal -> save(pass, repo, Backup.FAILED, conditions.blocked(CHECK, refusal))
                                        .replaceWith(new Next.After(RETRY))));
            }
            Job job = found.orElseThrow();
            if (Jobs.succeeded(job)) {
                return save(
                                pass,
                                repo,
                                BackupRepo.READY,
                                conditions.met(CHECK, CHECK, "Job " + name + " wrote, read and deleted a file."))
                        .replaceWith(Next.ON_CHANGE);
            }
            if (!Jobs.failed(job)) {
                return checking.apply(JobReports.progress(pass, job));
            }
            return JobReports.failure(pass, job, Chores.SHOWN, Optional.empty())
                    .chain(details -> save(
                            pass,
                            repo,
                            Backup.FAILED,
                            conditions.blocked(
                                    CHECK,
                                    Reason.JobFailed.because("Job %s failed, and runs again every minute. %s"
                                            .formatted(name, details)))))
                    .chain(() -> Retries.after(pass, job, RETRY));
        });
    }

    /** Through a claim or Secret of the Job's own, which goes with it. */
    private Uni<Verdict<Job>> launch(Pass pass, BackupRepo repo, String name, String configuration) {
        BackupRepo trial = Json.convert(Json.MAPPER.valueToTree(repo), BackupRepo.class);
        trial.setStatus(new BackupRepo.State(null, name, name, null, List.of()));
        ObjectMeta metadata = Meta.childOf(repo, name, Map.of(Labels.BACKUP_UID, Meta.uid(repo)))
                .edit()
                .withNamespace(home)
                .build();
        Uni<? extends Verdict<?>> access = repo.mounted()
                ? Children.ensure(
                        pass,
                        Kind.CLAIM,
                        Repositories.claim(trial, home)
                                .edit()
                                .withMetadata(metadata)
                                .build())
                : Children.ensure(
                        pass,
                        Kind.SECRET,
                        Repositories.toolConfig(trial, home, configuration)
                                .edit()
                                .withMetadata(metadata)
                                .build());
        return access.map(verdict -> verdict.map(created -> new Chores(trial, images).check(home, name)))
                .chain(ifGo(job -> JobLaunch.ensure(pass, job, images)));
    }

    /** Removes every check but the named one. The Job goes last, since it is how the rest is found. */
    private Uni<Void> tidy(Pass pass, BackupRepo repo, String kept) {
        return each(
                        pass.tagged(Kind.JOB, Watched.about(Meta.uid(repo))).stream()
                                .map(Meta::name)
                                .filter(name -> !name.equals(kept))
                                .toList(),
                        name -> removeOwn(pass, repo, Kind.CLAIM, name)
                                .chain(() -> removeOwn(pass, repo, Kind.SECRET, name))
                                .chain(() -> removeOwn(pass, repo, Kind.JOB, name)))
                .replaceWithVoid();
    }

    private <T extends HasMetadata> Uni<Void> removeOwn(Pass pass, BackupRepo repo, Kind<T> kind, String name) {
        return pass.api()
                .get(kind, new ObjectKey(home, name))
                .chain(found -> found.filter(object -> Meta.controlledBy(object, Meta.uid(repo)))
                        .map(object -> pass.api().delete(kind, object))
                        .orElseGet(Async::done));
    }

    /** Its Backups need it, to be restored and to be deleted. */
    private Uni<Void> release(Pass pass, BackupRepo repo) {
        return pass.freshEverywhereBeyondDoubt(
                        Kind.BACKUP,
                        backup -> Meta.name(repo)
                                .equals(backup.at("/status/backupRepoName").asString("")))
                .chain(all -> {
                    List<String> users = all.stream()
                            .filter(backup ->
                                    Meta.name(repo).equals(backup.status().backupRepoName()))
                            .map(backup -> ObjectKey.of(backup).toString())
                            .toList();
                    return users.isEmpty()
                            ? Records.removeFinalizer(pass, Kind.BACKUP_REPO, repo)
                                    .replaceWithVoid()
                            : save(
                                    pass,
                                    repo,
                                    requireNonNullElse(repo.status().phase(), Backup.DELETING),
                                    new Conditions(repo.status().conditions(), repo, pass.now())
                                            .blocked(
                                                    Conditions.CLEANED_UP,
                                                    Reason.Deleted.because("It stays until these Backups are deleted: "
                                                            + Text.list(users))));
                });
    }

    private static Uni<Void> save(Pass pass, BackupRepo repo, String phase, Conditions conditions) {
        return Records.saveStatus(pass, Kind.BACKUP_REPO, repo, Repositories.named(repo, phase, conditions.list()))
                .replaceWithVoid();
    }
}
