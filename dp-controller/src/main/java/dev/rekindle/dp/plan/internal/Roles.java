package dev.rekindle.dp.plan.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Promotion;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Decides which volume of a Restore becomes the primary, and on which timeline. */
public final class Roles {
    /** A script may need a higher timeline than was reserved. One far above that is a mistake, and must not spread to later Restores. */
    private static final long MOST_SKIPPED = 1000;

    private Roles() {}

    /** Adds the promotion to the plan of a Restore that names a primaryClaim. Its timeline is still to be reserved. */
    public static Verdict<RestorePlan> assign(RestoreSpec spec, RestorePlan plan, Library library) {
        String claim = spec.primaryClaim();
        if (claim == null) {
            return Verdict.go(plan);
        }
        String policy = new BackupCatalog(library)
                .named(plan.head().name())
                .orElseThrow()
                .getSpec()
                .backupPolicyName();
        return jobOf(claim, plan)
                .check(job -> unsuitableStep(plan, library))
                .map(job -> plan.withPromotion(new Promotion(job, policy, null)));
    }

    private static Verdict<Integer> jobOf(String name, RestorePlan plan) {
        List<RestorePlan.PlannedClaim> ofOneJob = plan.claims().stream()
                .filter(claim -> claim.job() != null || plan.jobsPerStep() == 1)
                .toList();
        return ofOneJob.stream()
                .filter(claim -> claim.name().equals(name))
                .findFirst()
                .map(claim -> Verdict.go(Objects.requireNonNullElse(claim.job(), 0)))
                .orElseGet(() -> Verdict.refuse(
                        Reason.InvalidSpec,
                        "primaryClaim is %s, but no replica of this Restore has that claim to itself. %s"
                                .formatted(
                                        name,
                                        ofOneJob.isEmpty()
                                                ? "The Restore fills no claim, so remove the field."
                                                : "Name one of %s."
                                                        .formatted(Text.list(ofOneJob.stream()
                                                                .map(RestorePlan.PlannedClaim::name)
                                                                .toList())))));
    }

    private static Optional<Problem> unsuitableStep(RestorePlan plan, Library library) {
        Optional<PlanStep> last = plan.lastPrepareDataStep();
        boolean knowsRoles = last.map(step -> library.actionSets().get(step.actionSetName()))
                .filter(Roles::areKnownTo)
                .isPresent();
        if (!knowsRoles) {
            return Optional.of(Reason.UnsupportedField.because(
                    "primaryClaim is set, but %s. Remove the field, or install an ActionSet that knows roles."
                            .formatted(last.map(step ->
                                            "ActionSet %s lacks the annotation %s, so its script would ignore the role"
                                                    .formatted(step.actionSetName(), Labels.ROLES))
                                    .orElse("no script fills the claims"))));
        }
        return plan.prepareDataSteps().stream()
                .map(step -> new TreeSet<>(step.sourcePods()))
                .filter(pods -> pods.size() > 1)
                .findFirst()
                .map(pods -> Reason.InvalidSpec.because(
                        "primaryClaim is set, but the claims get the copies of different Pods: %s. A standby needs its primary's data, so name one copy with OneToMany."
                                .formatted(Text.list(pods))));
    }

    /**
     * Gives the plan the next timeline above those of the policy's Backups and of the Restores from them.
     *
     * @param backups the Backups of the plan's source namespace
     * @param restores the Restores of every namespace
     */
    public static RestorePlan withTimeline(RestorePlan plan, List<Backup> backups, List<Restore> restores) {
        Promotion promotion = Objects.requireNonNull(plan.promotion());
        Stream<Long> stored = backups.stream()
                .filter(backup -> promotion.policyName().equals(backup.getSpec().backupPolicyName()))
                .flatMap(backup -> backup.status().extras().stream())
                .map(extra -> extra.getOrDefault(Labels.TIMELINE, ""))
                .filter(text -> text.matches("[0-9]{1,9}"))
                .map(Long::valueOf);
        Stream<Long> reserved = restores.stream()
                .flatMap(other -> timelinesOf(other.status(), plan.sourceNamespace(), promotion.policyName()));
        long highest = Stream.concat(stored, reserved).reduce(1L, Math::max);
        return plan.withPromotion(new Promotion(promotion.job(), promotion.policyName(), highest + 1));
    }

    private static Stream<Long> timelinesOf(RestoreStatus status, String namespace, String policy) {
        return Optional.ofNullable(status.plan())
                .filter(plan -> plan.sourceNamespace().equals(namespace))
                .map(RestorePlan::promotion)
                .filter(promotion -> promotion.policyName().equals(policy))
                .map(Promotion::timeline)
                .stream()
                .flatMap(reserved -> Stream.concat(
                        Stream.of(reserved),
                        status.results().stream()
                                .flatMap(result -> Stream.ofNullable(result.timeline()))
                                .filter(used -> used <= reserved + MOST_SKIPPED)));
    }

    /** Whether the ActionSet's restore scripts heed the role that they are given. */
    public static boolean areKnownTo(ActionSet actionSet) {
        return Meta.annotation(actionSet, Labels.ROLES).equals(Optional.of("true"));
    }
}
