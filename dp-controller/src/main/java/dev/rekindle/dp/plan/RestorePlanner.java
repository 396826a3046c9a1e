package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The one place where source target, source Pod and chain are resolved. */
public final class RestorePlanner {
    private final Restore restore;
    private final List<WantedClaim> claims;
    private final String selector;
    private final boolean oneStage;

    private RestorePlanner(Restore restore) {
        this.restore = restore;
        this.oneStage = Meta.annotation(restore, Labels.ONE_STAGE)
                .filter(Meta.name(restore)::equals)
                .isPresent();
        this.claims = WantedClaim.of(restore.getSpec());
        this.selector = requireNonNullElse(restore.getSpec().backup().sourceTargetName(), "");
    }

    /** The Backup is the one that {@link Consent} gave. */
    public static Verdict<Draft> draft(Restore restore, Backup backup, Library library) {
        return Verdict.unless(SpecCheck.objection(restore), backup)
                .then(library::source)
                .check(head -> Parameters.objection(
                        restore.getSpec().parameters(),
                        head.actionSet()
                                .map(set -> set.restoreSteps().withParameters())
                                .orElse(List.of()),
                        head.actionSet()))
                .then(head -> SpecCheck.time(restore.getSpec())
                        .then(time -> new RestorePlanner(restore).from(head, time, library)));
    }

    /** The two stages of one request must choose the same chain, so there the claims do not count. */
    private Verdict<Draft> from(Source head, Optional<Instant> time, Library library) {
        return BackupChain.of(head, time, library, !claims.isEmpty() && !oneStage)
                .then(this::along);
    }

    private Verdict<Draft> along(BackupChain chain) {
        return SourceTargets.resolve(chain.head().backup(), selector, claims).then(target -> {
            // The earlier links must give the target that the last one gives, or logs would replay onto another shard.
            String followed = target.nameOrEmpty().isEmpty() ? selector : target.nameOrEmpty();
            return Verdict.all(chain.links().stream()
                            .map(link -> ResolvedSource.of(link, followed, restore, claims))
                            .toList())
                    .check(this::mixesPods)
                    .then(readings -> StepPlanner.of(readings, restore, claims)
                            .check(steps -> movesNothing(readings, steps))
                            .then(steps ->
                                    plannedClaims(readings).map(planned -> assemble(chain, readings, steps, planned))));
        });
    }

    private Optional<Problem> mixesPods(List<ResolvedSource> readings) {
        return readings.stream()
                                .map(ResolvedSource::podOfJob)
                                .filter(pods -> !pods.isEmpty())
                                .distinct()
                                .count()
                        > 1
                ? Optional.of(
                        Reason.ChainBroken.because(
                                "The Backups of the chain hold copies of different Pods for the same claims. Choose a Backup whose chain is of one workload."))
                : Optional.empty();
    }

    private Optional<Problem> movesNothing(List<ResolvedSource> readings, List<PlanStep> steps) {
        Source first = readings.get(0).source();
        if (!claims.isEmpty()
                && !first.method().takesSnapshots()
                && first.prepareData().isEmpty()) {
            return nothing(
                    "The Restore asks for claims, but the ActionSet of Backup %s has no prepareData step to fill them. A logical Backup is loaded into a running Pod: use readyConfig alone."
                            .formatted(first.name()));
        }
        if (claims.isEmpty() && steps.isEmpty()) {
            return nothing("No step would move any data. Backup %s needs %s."
                    .formatted(
                            first.name(),
                            first.postReady().isEmpty() ? "claims in prepareDataConfig" : "a readyConfig"));
        }
        Source last = readings.get(readings.size() - 1).source();
        if (!oneStage
                && readings.size() > 1
                && steps.stream().noneMatch(step -> step.backupName().equals(last.name()))) {
            return nothing(
                    "No step of Backup %s would run, so the data would be that of its base %s. Its ActionSet needs %s."
                            .formatted(
                                    last.name(),
                                    first.name(),
                                    last.postReady().isEmpty()
                                            ? "claims in prepareDataConfig"
                                            : "a readyConfig, which a scale-out does not have"));
        }
        return readings.stream()
                .map(ResolvedSource::source)
                .filter(source -> !source.method().takesSnapshots()
                        && source.prepareData().isEmpty()
                        && source.postReady().isEmpty())
                .findFirst()
                .flatMap(source -> nothing(
                        "The ActionSet of Backup %s has no restore step, so its part of the data would be missing. Correct the ActionSet."
                                .formatted(source.name())));
    }

    private static Optional<Problem> nothing(String message) {
        return Optional.of(Reason.NothingToRestore.because(message));
    }

    private Verdict<List<RestorePlan.PlannedClaim>> plannedClaims(List<ResolvedSource> readings) {
        ResolvedSource first = readings.get(0);
        boolean fromSnapshots = first.source().method().takesSnapshots() && !claims.isEmpty();
        if (fromSnapshots
                && !restore.namespace().equals(restore.getSpec().backup().namespace())) {
            return refuse(
                    Reason.CrossNamespaceUnsupported,
                    "Backup %s holds volume snapshots, which a claim in another namespace cannot be made from. Restore it in namespace %s."
                            .formatted(
                                    first.source().name(),
                                    restore.getSpec().backup().namespace()));
        }
        Optional<WantedClaim> prebound = claims.stream()
                .filter(claim -> fromSnapshots && claim.bindsExistingVolume())
                .findFirst();
        if (prebound.isPresent()) {
            return refuse(
                    Reason.SnapshotUnusable,
                    "Claim %s would bind an existing volume, which no snapshot fills. Remove its volumeName, selector or empty storageClassName."
                            .formatted(prebound.get().name()));
        }
        return Verdict.all(claims.stream()
                .map(claim -> {
                    Optional<String> snapshot = fromSnapshots
                            ? first.snapshotFor(claim).map(BackupAction.Snapshot::name)
                            : Optional.empty();
                    return fromSnapshots && snapshot.isEmpty()
                            ? Verdict.<RestorePlan.PlannedClaim>refuse(
                                    Reason.SnapshotUnusable,
                                    "Backup %s has no single snapshot of volume \"%s\" for claim %s. Set volumeSource to one of: %s."
                                            .formatted(
                                                    first.source().name(),
                                                    requireNonNullElse(
                                                            claim.spec().volumeSource(), ""),
                                                    claim.name(),
                                                    Text.list(first.source()
                                                            .method()
                                                            .volumeNames())))
                            : go(new RestorePlan.PlannedClaim(
                                    claim.name(),
                                    claim.job(),
                                    first.podFor(claim).orElse(null),
                                    snapshot.orElse(null),
                                    null));
                })
                .toList());
    }

    private Draft assemble(
            BackupChain chain,
            List<ResolvedSource> readings,
            List<PlanStep> steps,
            List<RestorePlan.PlannedClaim> planned) {
        List<String> targets = readings.stream()
                .map(reading -> reading.target().nameOrEmpty())
                .filter(name -> !name.isEmpty())
                .distinct()
                .sorted()
                .toList();
        Stream<String> mixed = targets.size() > 1
                ? Stream.of("The Backups of the chain name different targets: %s. Check that they are of one database."
                        .formatted(Text.list(targets)))
                : Stream.of();
        List<String> warnings = Stream.of(
                        chain.warnings().stream(),
                        mixed,
                        readings.stream().flatMap(reading -> warnings(reading, steps)))
                .flatMap(all -> all)
                .distinct()
                .toList();
        RestorePlan plan = new RestorePlan(
                restore.getSpec().backup().namespace(),
                readings.get(readings.size() - 1).target().nameOrEmpty(),
                chain.members().stream()
                        .map(member ->
                                new RestorePlan.PinnedBackup(member.name(), Meta.uid(member.backup()), member.type()))
                        .toList(),
                planned,
                steps,
                warnings);
        return new Draft(plan, chain.members().stream().map(Source::backup).toList(), shares(readings.get(0)));
    }

    private Map<String, BigDecimal> shares(ResolvedSource first) {
        // A snapshot states its own size, and an Incremental Backup holds less than the base under it.
        ResolvedSource sized = first.source().type() == BackupType.Incremental
                ? new ResolvedSource(
                        BackupChain.alone(first.link().base().orElseThrow())
                                .links()
                                .get(0),
                        first.target(),
                        first.podOfJob())
                : first;
        Map<String, BigDecimal> shares = new HashMap<>();
        if (!first.source().method().takesSnapshots()) {
            claims.forEach(claim -> sized.shareOf(claim).ifPresent(bytes -> shares.put(claim.name(), bytes)));
        }
        return shares;
    }

    private Stream<String> warnings(ResolvedSource reading, List<PlanStep> steps) {
        Source source = reading.source();
        List<String> warnings = new ArrayList<>();
        if (!selector.isEmpty() && !selector.equals(reading.target().nameOrEmpty())) {
            warnings.add(
                    "sourceTargetName is %s, but Backup %s has a single target, named \"%s\", and that one is restored."
                            .formatted(selector, source.name(), reading.target().nameOrEmpty()));
        }
        if (!reading.target().holdsCopyPerPod()) {
            SourcePods.named(ResolvedSource.policy(restore))
                    .filter(pod -> !reading.target().selectedTargetPods().contains(pod))
                    .ifPresent(pod -> warnings.add(
                            "Source Pod %s was named, but Backup %s holds one copy for its target, taken from: %s. That one is restored."
                                    .formatted(
                                            pod,
                                            source.name(),
                                            Text.list(reading.target().selectedTargetPods()))));
        }
        if (!oneStage
                && restore.getSpec().readyConfig() == null
                && !source.postReady().isEmpty()) {
            warnings.add(
                    "The ActionSet of Backup %s has postReady steps, which do not run without a readyConfig. Whatever they load will be missing."
                            .formatted(source.name()));
        }
        if (restore.getSpec().readyConfig() != null
                && steps.stream().allMatch(step -> step.kind() == PlanStep.Action.PrepareData)) {
            warnings.add("readyConfig has no effect, since the chain has no postReady step to run.");
        }
        if (!oneStage
                && claims.isEmpty()
                && (source.prepareData().isPresent() || source.method().takesSnapshots())) {
            warnings.add(
                    "Backup %s fills volumes too, which this Restore does not ask for. They must have been restored already."
                            .formatted(source.name()));
        }
        if (!claims.isEmpty()
                && source.prepareData().filter(StepPlanner::asksToContinue).isPresent()) {
            warnings.add(
                    "The prepareData step of Backup %s has onError Continue. A failure ends the Restore all the same, since later steps would build on half the data."
                            .formatted(source.name()));
        }
        return warnings.stream();
    }
}
