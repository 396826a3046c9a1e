package dev.rekindle.dp.backup.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.dp.backup.plan.Task.Stage;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;

/**
 * Makes a BackupRepo Ready once {@link RepositoryCheck} has passed, and keeps it from being deleted while it holds
 * Backups.
 *
 * @param home the namespace in which the checks run
 */
public record BackupRepoReconciler(JobImages images, String home)
        implements StandaloneReconciler<BackupRepo, BackupRepo.State> {
    static final String PRE_CHECKING = "PreChecking";
    private static final String PARAMETERS = "ParametersChecked";

    /** No watch wakes a deleted repository when its last Backup goes. */
    private static final Duration WHILE_DELETING = Duration.ofSeconds(10);

    @Override
    public Kind<BackupRepo> kind() {
        return Kind.BACKUP_REPO;
    }

    @Override
    public boolean usesFinalizer() {
        return true;
    }

    @Override
    public Stage stageOf(BackupRepo repo) {
        if (Meta.annotation(repo, Labels.CHECKED_IN)
                .filter(namespace -> !namespace.equals(home))
                .isPresent()) {
            return Stage.SETTLED;
        }
        return Meta.terminating(repo) ? Stage.CLEANING_UP : Stage.ACTIVE;
    }

    @Override
    public Uni<Outcome<BackupRepo.State>> advance(Pass anywhere, BackupRepo repo) {
        Pass pass = anywhere.in(home);
        Conditions complete = conditionsOf(pass, repo).met(PARAMETERS, PARAMETERS, "The settings are complete.");
        return new RepositoryCopies(pass, repo)
                .configuration()
                .thenAwait(configuration -> new RepositoryCheck(pass, repo, configuration, complete, images).run())
                .orElse(problem -> Outcome.save(blocked(pass, repo, Backup.FAILED, PARAMETERS, problem)));
    }

    /** The repository's Backups need it, both to be restored and to be deleted. */
    @Override
    public Uni<Outcome<BackupRepo.State>> cleanUp(Pass pass, BackupRepo repo) {
        String name = Meta.name(repo);
        return pass.freshEverywhereBeyondDoubt(
                        Kind.BACKUP,
                        backup ->
                                name.equals(backup.at("/status/backupRepoName").asString("")))
                .map(all -> all.stream()
                        .filter(backup -> name.equals(backup.status().backupRepoName()))
                        .toList())
                .map(stored -> releaseIfEmpty(pass, repo, stored).requeueAfter(WHILE_DELETING));
    }

    private static Outcome<BackupRepo.State> releaseIfEmpty(Pass pass, BackupRepo repo, List<Backup> stored) {
        if (stored.isEmpty()) {
            return Outcome.removeFinalizer();
        }
        List<String> names =
                stored.stream().map(backup -> ObjectKey.of(backup).toString()).toList();
        Problem inUse =
                Reason.Deleted.because("The BackupRepo stays until these Backups are deleted: " + Text.list(names));
        return Outcome.save(blocked(
                pass, repo, requireNonNullElse(repo.status().phase(), Backup.DELETING), Conditions.CLEANED_UP, inUse));
    }

    /** The conditions of the check are left alone, since they record which settings have passed. */
    @Override
    public Uni<?> showProblem(Pass pass, BackupRepo repo, Problem problem) {
        String phase = requireNonNullElse(repo.status().phase(), PRE_CHECKING);
        return Records.saveStatus(pass, Kind.BACKUP_REPO, repo, blocked(pass, repo, phase, PARAMETERS, problem));
    }

    private static BackupRepo.State blocked(Pass pass, BackupRepo repo, String phase, String type, Problem problem) {
        return Repositories.named(
                repo, phase, conditionsOf(pass, repo).blocked(type, problem).list());
    }

    private static Conditions conditionsOf(Pass pass, BackupRepo repo) {
        return new Conditions(repo.status().conditions(), repo, pass.now());
    }
}
