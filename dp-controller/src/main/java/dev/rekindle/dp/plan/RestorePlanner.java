package dev.rekindle.dp.plan;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.BackupChain;
import dev.rekindle.dp.plan.internal.PolicyChoice;
import dev.rekindle.dp.plan.internal.Roles;
import dev.rekindle.dp.plan.internal.Selection;
import dev.rekindle.dp.plan.internal.Sizes;
import dev.rekindle.kube.model.Meta;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Plans a Restore. This is the only place that chooses the chain of Backups, the source target and the source Pods. */
public final class RestorePlanner {
    private final Restore restore;
    private final List<WantedClaim> claims;

    /** The Restore's {@code sourceTargetName}, or empty. */
    private final String targetName;

    /** Whether an OpsRequest has split its work into one Restore for prepareData and another for postReady. */
    private final boolean oneStage;

    private RestorePlanner(Restore restore) {
        this.restore = restore;
        this.oneStage = Meta.annotation(restore, Labels.ONE_STAGE)
                .filter(Meta.name(restore)::equals)
                .isPresent();
        this.claims = WantedClaim.of(restore.getSpec());
        this.targetName = requireNonNullElse(restore.getSpec().backup().sourceTargetName(), "");
    }

    /**
     * Plans the Restore, without looking at what exists in its namespace. {@link Preflight} does that next.
     *
     * @param backup the Backup that {@link Consent#toUse} returned
     */
    public static Verdict<Draft> draft(Restore restore, Backup backup, Library library) {
        return Verdict.unless(SpecCheck.objection(restore), backup)
                .then(library::source)
                .check(head -> checkParameters(restore, head))
                .then(head -> SpecCheck.restoreTime(restore.getSpec()))
                .then(time -> Selection.ofNamed(
                        backup, time, new BackupCatalog(library), new RestorePlanner(restore).baseMustFillClaims()))
                .then(selection -> new RestorePlanner(restore).plan(selection, library));
    }

    /**
     * Plans a Restore that names a policy.
     *
     * @param library the Backups of the policy's namespace, whose owner has given consent
     */
    public static Verdict<Draft> draftByPolicy(Restore restore, Library library, Instant now) {
        return Verdict.unless(SpecCheck.objection(restore), restore.getSpec())
                .then(SpecCheck::restoreTime)
                .then(time -> new PolicyChoice(
                                new BackupCatalog(library),
                                restore.getSpec().backup(),
                                time,
                                new RestorePlanner(restore).destination(),
                                now)
                        .choose())
                .check(selection -> library.source(selection.backup())
                        .check(head -> checkParameters(restore, head))
                        .obstacle())
                .then(selection -> new RestorePlanner(restore).plan(selection, library));
    }

    private Destination destination() {
        Set<String> volumes = claims.stream()
                .flatMap(claim -> Stream.ofNullable(claim.spec().volumeSource()))
                .filter(volume -> !volume.isEmpty())
                .collect(toSet());
        if (claims.isEmpty()) {
            return new Destination(Destination.Form.PODS, volumes);
        }
        return new Destination(
                restore.getSpec().readyConfig() == null ? Destination.Form.CLAIMS : Destination.Form.CLAIMS_THEN_PODS,
                volumes);
    }

    private static Optional<Problem> checkParameters(Restore restore, Source head) {
        List<String> accepted =
                head.actionSet().map(set -> set.restoreSteps().withParameters()).orElse(List.of());
        return Parameters.objection(restore.getSpec().parameters(), accepted, head.actionSet());
    }

    /** Both Restores of a split request must choose the same chain, so their claims must not affect the choice. */
    private boolean baseMustFillClaims() {
        return !claims.isEmpty() && !oneStage;
    }

    private Verdict<Draft> plan(Selection selection, Library library) {
        return library.source(selection.backup())
                .then(head -> BackupChain.of(head, selection.time(), library, baseMustFillClaims()))
                .then(this::planChain)
                .then(draft -> Roles.assign(restore.getSpec(), withSelection(draft, selection), library)
                        .map(plan -> new Draft(plan, draft.backups(), draft.shares())));
    }

    /** A choice is pinned only if the spec does not say the same. */
    private RestorePlan withSelection(Draft draft, Selection selection) {
        RestorePlan plan = draft.plan();
        RestoreSpec spec = restore.getSpec();
        boolean chosen = spec.backup().policy().isPresent()
                || !selection.time().equals(RestoreTime.momentIn(spec.restoreTime()));
        return new RestorePlan(
                plan.sourceNamespace(),
                plan.selectedTarget(),
                plan.backups(),
                plan.claims(),
                plan.steps(),
                Stream.concat(selection.warnings().stream(), plan.warnings().stream())
                        .toList(),
                plan.notes(),
                chosen ? selection.asChoice(spec.backup()) : null,
                null,
                Sizes.byName(draft.backups()));
    }

    private Verdict<Draft> planChain(BackupChain chain) {
        return SourceTargets.resolve(chain.head().backup(), targetName, claims)
                .then(target -> resolveSources(chain, target))
                .check(RestorePlanner::checkSameSourcePods)
                .then(sources -> planSteps(chain, sources));
    }

    /** Every Backup of the chain must use the head's source target, or a log would be replayed onto another shard. */
    private Verdict<List<ResolvedSource>> resolveSources(BackupChain chain, BackupTarget targetOfHead) {
        String name = targetOfHead.nameOrEmpty().isEmpty() ? targetName : targetOfHead.nameOrEmpty();
        return Verdict.all(chain.links().stream()
                .map(link -> ResolvedSource.of(link, name, restore, claims))
                .toList());
    }

    private static Optional<Problem> checkSameSourcePods(List<ResolvedSource> sources) {
        long choices = sources.stream()
                .map(ResolvedSource::podOfJob)
                .filter(pods -> !pods.isEmpty())
                .distinct()
                .count();
        return choices > 1
                ? Optional.of(
                        Reason.ChainBroken.because(
                                "The Backups of the chain hold copies of different Pods for the same claims. Choose a Backup whose whole chain was taken from one workload."))
                : Optional.empty();
    }

    private Verdict<Draft> planSteps(BackupChain chain, List<ResolvedSource> sources) {
        return StepPlanner.plan(sources, restore, claims)
                .check(steps -> checkEveryBackupIsRestored(sources, steps))
                .then(steps -> planClaims(chain, sources, steps));
    }

    /** Refuses a plan that would complete although some or all of the data was never restored. */
    private Optional<Problem> checkEveryBackupIsRestored(List<ResolvedSource> sources, List<PlanStep> steps) {
        Source first = sources.get(0).source();
        if (!claims.isEmpty() && !first.fillsVolumes()) {
            return nothingToRestore(
                    "The Restore asks for claims, but the ActionSet of Backup %s has no prepareData step to fill them. A logical Backup is loaded into a running Pod: use readyConfig alone."
                            .formatted(first.name()));
        }
        if (claims.isEmpty() && steps.isEmpty()) {
            String needed = first.postReady().isEmpty() ? "claims in prepareDataConfig" : "a readyConfig";
            return nothingToRestore("No step would move any data. Backup %s needs %s.".formatted(first.name(), needed));
        }
        Source last = sources.get(sources.size() - 1).source();
        boolean lastRuns = steps.stream().anyMatch(step -> step.backupName().equals(last.name()));
        if (!oneStage && sources.size() > 1 && !lastRuns) {
            String needed = last.postReady().isEmpty()
                    ? "claims in prepareDataConfig"
                    : "a readyConfig, which a scale-out does not have";
            return nothingToRestore(
                    "No step of Backup %s would run, so the data would be that of its base %s. Its ActionSet needs %s."
                            .formatted(last.name(), first.name(), needed));
        }
        return sources.stream()
                .map(ResolvedSource::source)
                .filter(source -> !source.fillsVolumes() && source.postReady().isEmpty())
                .findFirst()
                .flatMap(source -> nothingToRestore(
                        "The ActionSet of Backup %s has no restore step, so its part of the data would be missing. Correct the ActionSet."
                                .formatted(source.name())));
    }

    private static Optional<Problem> nothingToRestore(String message) {
        return Optional.of(Reason.NothingToRestore.because(message));
    }

    private Verdict<Draft> planClaims(BackupChain chain, List<ResolvedSource> sources, List<PlanStep> steps) {
        ClaimPlanner claimPlanner = new ClaimPlanner(restore, claims, sources.get(0));
        List<Backup> backups = chain.members().stream().map(Source::backup).toList();
        return claimPlanner
                .plan()
                .map(planned -> assemble(chain, sources, steps, planned))
                .map(plan -> new Draft(plan, backups, claimPlanner.knownBytes()));
    }

    private RestorePlan assemble(
            BackupChain chain,
            List<ResolvedSource> sources,
            List<PlanStep> steps,
            List<RestorePlan.PlannedClaim> planned) {
        List<RestorePlan.PinnedBackup> pinned = chain.members().stream()
                .map(member -> new RestorePlan.PinnedBackup(member.name(), Meta.uid(member.backup()), member.type()))
                .toList();
        String selectedTarget = sources.get(sources.size() - 1).target().nameOrEmpty();
        RestoreWarnings warnings = new RestoreWarnings(restore, !claims.isEmpty(), oneStage, steps);
        return new RestorePlan(
                restore.getSpec().backup().namespace(),
                selectedTarget,
                pinned,
                planned,
                steps,
                warnings.of(chain, sources),
                warnings.notes(sources));
    }
}
