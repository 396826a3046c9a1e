package dev.rekindle.dp.backup.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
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
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import io.smallrye.mutiny.Uni;
import java.util.Optional;

/** Reads what a Backup is taken by: its BackupPolicy, method, ActionSet and BackupRepo. */
record RecipeReader(Pass pass, Backup.Spec spec) {
    private static final int DEFAULT_RETRIES = 2;

    private record PolicyMethod(BackupPolicy policy, BackupMethod method) {}

    Step<ActionSet> readActionSet() {
        return readMethod().then(this::actionSetOf);
    }

    /** Reads all that a new Backup needs. */
    Step<Recipe> toStart(Backup backup) {
        return readMethod()
                .then(method -> actionSetOf(method).then(actionSet -> withRepository(backup, method, actionSet)));
    }

    private Step<PolicyMethod> readMethod() {
        return Step.from(pass.fresh(Kind.BACKUP_POLICY, spec.backupPolicyName()))
                .decide(this::methodOf);
    }

    private Verdict<PolicyMethod> methodOf(Optional<BackupPolicy> policy) {
        return BackupPlanner.method(spec.backupMethod(), spec.backupPolicyName(), policy)
                .map(method -> new PolicyMethod(policy.orElseThrow(), method));
    }

    private Step<ActionSet> actionSetOf(PolicyMethod chosen) {
        return Step.from(pass.fresh(
                        Kind.ACTION_SET, requireNonNullElse(chosen.method().actionSetName(), "")))
                .decide(found -> BackupPlanner.actionSet(spec, chosen.method(), found));
    }

    /** A Continuous Backup waits where another type is refused, since no later run of its schedule would replace it. */
    private Step<Recipe> withRepository(Backup backup, PolicyMethod chosen, ActionSet actionSet) {
        boolean continuous = actionSet.type().equals(Optional.of(BackupType.Continuous));
        return Step.from(pass.freshList(Kind.BACKUP_REPO, Query.in("")))
                .decide(repos -> Repositories.choose(backup, chosen.policy(), repos))
                .onRefusal(problem -> continuous ? Step.waitFor(problem) : Step.refuse(problem))
                .map(repo -> new Recipe(chosen.policy(), chosen.method(), actionSet, repo));
    }

    /**
     * Reads what a running Backup needs. It goes by the Backup's status alone, so that a post step runs even if the
     * policy has changed or gone.
     */
    Step<BackupJobs> toContinue(Backup backup, Optional<BackupPolicy> policy, JobImages images) {
        String actionSetName = Library.actionSetName(backup).orElse("");
        String repoName = requireNonNullElse(backup.status().backupRepoName(), "");
        int retries = policy.map(found -> found.getSpec().backoffLimit()).orElse(DEFAULT_RETRIES);
        Problem broken = Reason.ActionSetChanged.because(
                "ActionSet %s or BackupRepo %s was deleted or broken while the Backup ran, so no further step of it can run."
                        .formatted(actionSetName, repoName));
        Uni<Optional<ActionSet>> usable =
                pass.fresh(Kind.ACTION_SET, actionSetName).map(found -> found.filter(RecipeReader::takesBackups));
        return Step.of(Reads.both(
                usable,
                pass.fresh(Kind.BACKUP_REPO, repoName),
                (actionSet, repo) -> actionSet.isPresent() && repo.isPresent()
                        ? go(new BackupJobs(backup, actionSet.get(), repo.get(), images, retries))
                        : new Verdict.Refuse<>(broken)));
    }

    private static boolean takesBackups(ActionSet actionSet) {
        return actionSet.backupSteps().backupData() != null
                && Validation.of(actionSet).isEmpty();
    }
}
