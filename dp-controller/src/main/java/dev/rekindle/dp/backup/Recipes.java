package dev.rekindle.dp.backup;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.ifGo;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.BackupJobs;
import dev.rekindle.dp.backup.plan.BackupPlanner;
import dev.rekindle.dp.backup.plan.Recipe;
import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.dp.backup.plan.Validation;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.JobImages;
import io.smallrye.mutiny.Uni;
import java.util.Optional;

/** Reads what a Backup is taken by. */
final class Recipes {
    record Method(BackupPolicy policy, BackupMethod method) {}

    private Recipes() {}

    static Uni<Verdict<Method>> method(Pass pass, Backup.Spec spec) {
        return pass.fresh(Kind.BACKUP_POLICY, spec.backupPolicyName())
                .map(found -> BackupPlanner.method(spec.backupMethod(), spec.backupPolicyName(), found)
                        .map(method -> new Method(found.orElseThrow(), method)));
    }

    static Uni<Verdict<ActionSet>> actionSet(Pass pass, Backup.Spec spec, BackupMethod method) {
        return pass.fresh(Kind.ACTION_SET, requireNonNullElse(method.actionSetName(), ""))
                .map(found -> BackupPlanner.actionSet(spec, method, found));
    }

    static Uni<Verdict<Recipe>> toStart(Pass pass, Backup backup) {
        return method(pass, backup.getSpec())
                .chain(ifGo(method -> actionSet(pass, backup.getSpec(), method.method())
                        .chain(ifGo(actionSet -> pass.freshList(Kind.BACKUP_REPO, Query.in(""))
                                .map(repos -> patientIfContinuous(
                                                actionSet, Repositories.choose(backup, method.policy(), repos))
                                        .map(repo ->
                                                new Recipe(method.policy(), method.method(), actionSet, repo)))))));
    }

    /** Nothing would take a log again. */
    private static Verdict<BackupRepo> patientIfContinuous(ActionSet actionSet, Verdict<BackupRepo> repo) {
        return actionSet.type().equals(Optional.of(BackupType.Continuous))
                ? repo.match(Verdict::go, Verdict.Wait::new, Verdict.Wait::new)
                : repo;
    }

    /** By the status alone, so that a post step runs even if the policy has changed or gone. */
    static Uni<Verdict<BackupJobs>> toContinue(
            Pass pass, Backup backup, Optional<BackupPolicy> policy, JobImages images) {
        String actionSet = Library.actionSetName(backup).orElse("");
        String repo = requireNonNullElse(backup.status().backupRepoName(), "");
        return Uni.combine()
                .all()
                .unis(pass.fresh(Kind.ACTION_SET, actionSet), pass.fresh(Kind.BACKUP_REPO, repo))
                .with((steps, store) ->
                        steps.filter(found -> found.backupSteps().backupData() != null
                                                        && Validation.of(found).isEmpty())
                                                .isPresent()
                                        && store.isPresent()
                                ? go(new BackupJobs(
                                        backup,
                                        steps.orElseThrow(),
                                        store.orElseThrow(),
                                        images,
                                        policy.map(found -> found.getSpec().backoffLimit())
                                                .orElse(2)))
                                : refuse(
                                        Reason.ActionSetChanged,
                                        "ActionSet %s or BackupRepo %s was deleted or broken while the Backup ran, so no further step of it can run."
                                                .formatted(actionSet, repo)));
    }
}
