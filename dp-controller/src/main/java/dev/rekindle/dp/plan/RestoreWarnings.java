package dev.rekindle.dp.plan;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.internal.PlanWarnings;
import dev.rekindle.kube.model.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Writes the warnings of a Restore's plan: what may surprise the user, but does not stop the Restore.
 *
 * @param oneStage whether another Restore of the same OpsRequest runs the stage that this Restore leaves out
 */
record RestoreWarnings(Restore restore, boolean hasClaims, boolean oneStage, List<PlanStep> steps) {
    List<String> of(BackupChain chain, List<ResolvedSource> sources) {
        List<String> warnings = new ArrayList<>(chain.warnings());
        warnings.addAll(aboutMixedTargets(sources));
        for (ResolvedSource resolved : sources) {
            warnings.addAll(aboutIgnoredSelectors(resolved));
            warnings.addAll(aboutStages(resolved.source()));
        }
        return warnings.stream().distinct().toList();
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
        if (!oneStage && !hasReadyConfig && !source.postReady().isEmpty()) {
            warnings.add(PlanWarnings.postReadySkipped(source.name()));
        }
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
