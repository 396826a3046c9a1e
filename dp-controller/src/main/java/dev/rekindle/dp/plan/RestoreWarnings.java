package dev.rekindle.dp.plan;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.PlanWarnings;
import dev.rekindle.dp.plan.internal.BackupChain;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Writes the warnings of a Restore's plan: what may surprise the user, but does not stop the Restore. What is left out
 * and is unlikely to be missed gets a note instead.
 *
 * @param oneStage whether another Restore of the same OpsRequest runs the stage that this Restore leaves out
 */
record RestoreWarnings(Restore restore, boolean hasClaims, boolean oneStage, List<PlanStep> steps) {
    private static final Pattern KUBECTL = Pattern.compile("\\bkubectl\\b");

    List<String> of(BackupChain chain, List<ResolvedSource> sources) {
        List<String> warnings = new ArrayList<>(chain.warnings());
        warnings.addAll(aboutMixedTargets(sources));
        for (ResolvedSource resolved : sources) {
            warnings.addAll(aboutIgnoredSelectors(resolved));
            if (skipsPostReady(resolved.source()) && !claimsHoldEverything(sources)) {
                warnings.add(PlanWarnings.postReadySkipped(resolved.source().name()));
            }
            warnings.addAll(aboutStages(resolved.source()));
            aboutStepsAfterSnapshots(resolved.source()).ifPresent(warnings::add);
            aboutApiAccess(resolved.source()).ifPresent(warnings::add);
            aboutEstimatedRange(resolved.source()).ifPresent(warnings::add);
        }
        return warnings.stream().distinct().toList();
    }

    List<String> notes(List<ResolvedSource> sources) {
        Source source = sources.get(0).source();
        if (!skipsPostReady(source) || !claimsHoldEverything(sources)) {
            return List.of();
        }
        return List.of("Only claims were asked for. The later steps of Backup %s run only with a readyConfig."
                .formatted(source.name()));
    }

    private boolean skipsPostReady(Source source) {
        return !oneStage
                && restore.getSpec().readyConfig() == null
                && !source.postReady().isEmpty();
    }

    /**
     * Tells whether prepareData restores the whole database, as far as the objects can show that. Each of these is a
     * sign that it does not:
     *
     * <ul>
     *   <li>a chain, whose log may be replayed once the database runs;
     *   <li>a list of targets, whose data may be loaded once the shards have found each other;
     *   <li>an exec step, which cannot read the repository, and so can only finish what prepareData began;
     *   <li>claims that may stay empty; and
     *   <li>variables or parameters of the Restore, which can tell prepareData to set the data aside for later.
     * </ul>
     */
    private boolean claimsHoldEverything(List<ResolvedSource> sources) {
        RestoreSpec spec = restore.getSpec();
        Source source = sources.get(0).source();
        return hasClaims
                && sources.size() == 1
                && source.prepareData().isPresent()
                && source.backup().status().targets().isEmpty()
                && source.postReady().stream().allMatch(step -> step.exec() == null)
                && !Boolean.TRUE.equals(spec.allowEmptyClaims())
                && spec.env().isEmpty()
                && spec.parameters().isEmpty();
    }

    private static Optional<String> aboutStepsAfterSnapshots(Source source) {
        return source.actionSet()
                .filter(set -> source.method().takesSnapshots()
                        && !set.restoreSteps().postReady().isEmpty())
                .map(set ->
                        "Backup %s consists of volume snapshots, so the postReady steps of ActionSet %s do not run, as in KubeBlocks. Read those steps, and do their work once the database is Ready."
                                .formatted(source.name(), set.name()));
    }

    private static Optional<String> aboutEstimatedRange(Source source) {
        return Meta.annotation(source.backup(), Labels.ESTIMATED_RANGE)
                .map(estimated ->
                        "The time range of imported Backup %s was estimated from the times of its files, so the log may end earlier. Check the newest data after a restore to a time near that end."
                                .formatted(source.name()));
    }

    private Optional<String> aboutApiAccess(Source source) {
        RestoreSpec spec = restore.getSpec();
        if (spec.readyConfig() == null
                || !requireNonNullElse(spec.serviceAccountName(), "").isEmpty()) {
            return Optional.empty();
        }
        return source.actionSet()
                .filter(set -> source.postReady().stream().anyMatch(RestoreWarnings::callsKubectl))
                .map(set ->
                        "A postReady script of ActionSet %s calls kubectl, but its Job gets no API token. Set serviceAccountName to a ServiceAccount with the rights that the script needs."
                                .formatted(set.name()));
    }

    private static boolean callsKubectl(ActionSet.Step step) {
        return Stream.ofNullable(step.job())
                .flatMap(job -> job.command().stream())
                .anyMatch(KUBECTL.asPredicate());
    }

    private static List<String> aboutMixedTargets(List<ResolvedSource> sources) {
        List<String> targets = sources.stream()
                .map(resolved -> resolved.target().nameOrEmpty())
                .filter(name -> !name.isEmpty())
                .distinct()
                .sorted()
                .toList();
        return targets.size() > 1
                ? List.of("The Backups of the chain name different targets: %s. Check that they are of one database."
                        .formatted(Text.list(targets)))
                : List.of();
    }

    private List<String> aboutIgnoredSelectors(ResolvedSource resolved) {
        String backup = resolved.source().name();
        BackupTarget target = resolved.target();
        List<String> warnings = new ArrayList<>();
        String namedTarget = requireNonNullElse(restore.getSpec().backup().sourceTargetName(), "");
        if (!namedTarget.isEmpty() && !namedTarget.equals(target.nameOrEmpty())) {
            warnings.add(
                    "sourceTargetName is %s, but Backup %s has a single target, named \"%s\", and that one is restored."
                            .formatted(namedTarget, backup, target.nameOrEmpty()));
        }
        Optional<String> namedPod = SourcePods.named(ResolvedSource.sourcePodPolicy(restore));
        if (!target.holdsCopyPerPod()
                && namedPod.isPresent()
                && !target.selectedTargetPods().contains(namedPod.get())) {
            warnings.add(
                    "Source Pod %s was named, but Backup %s holds one copy for its target, taken from: %s. That one is restored."
                            .formatted(namedPod.get(), backup, Text.list(target.selectedTargetPods())));
        }
        return warnings;
    }

    private List<String> aboutStages(Source source) {
        boolean hasReadyConfig = restore.getSpec().readyConfig() != null;
        List<String> warnings = new ArrayList<>();
        if (hasReadyConfig && steps.stream().allMatch(step -> step.kind() == PlanStep.Action.PrepareData)) {
            warnings.add("readyConfig has no effect, since the chain has no postReady step to run.");
        }
        if (!oneStage && !hasClaims && source.fillsVolumes()) {
            warnings.add(
                    "Backup %s fills volumes too, which this Restore does not ask for. They must have been restored already."
                            .formatted(source.name()));
        }
        if (hasClaims
                && source.prepareData().filter(StepPlanner::continuesOnError).isPresent()) {
            warnings.add(
                    "The prepareData step of Backup %s has onError Continue. A failure ends the Restore all the same, since later steps would build on half the data."
                            .formatted(source.name()));
        }
        return warnings;
    }
}
