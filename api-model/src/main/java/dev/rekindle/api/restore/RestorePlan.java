package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.BackupType;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a Restore will do. The plan is written once, before the first claim or Job exists, and is never recomputed. */
public record RestorePlan(
        @JsonPropertyDescription("The namespace of the Backups.")
        String sourceNamespace,

        @JsonPropertyDescription("The source target. It is empty for a Backup whose only target has no name.")
        String selectedTarget,

        @JsonPropertyDescription("The chain of Backups, oldest first.")
        List<PinnedBackup> backups,

        @JsonPropertyDescription("The claims to fill.") List<PlannedClaim> claims,

        @JsonPropertyDescription("The scripts to run, in order.")
        List<PlanStep> steps,

        @JsonPropertyDescription("What may surprise you about the result. A warning does not stop the Restore.")
        List<String> warnings,

        @JsonPropertyDescription(
                "What the Restore leaves out because it was not asked for, where that is usually right.")
        List<String> notes,

        @JsonPropertyDescription(
                "The Backup and the moment that were chosen, if the Restore names a policy or the time latest.")
        @Nullable
        ChosenBackup choice,

        @JsonPropertyDescription("Which Job restores the primary, if the Restore names a primaryClaim.") @Nullable
        Promotion promotion,

        @JsonPropertyDescription("The size in bytes of each Backup that reports one, by name, when the plan was made.")
        Map<String, Long> storedBytes) {

    /** The plan of a Restore that names its Backup and its time. */
    public RestorePlan(
            String sourceNamespace,
            String selectedTarget,
            List<PinnedBackup> backups,
            List<PlannedClaim> claims,
            List<PlanStep> steps,
            List<String> warnings,
            List<String> notes) {
        this(sourceNamespace, selectedTarget, backups, claims, steps, warnings, notes, null, null, Map.of());
    }

    /** A plan without notes. */
    public RestorePlan(
            String sourceNamespace,
            String selectedTarget,
            List<PinnedBackup> backups,
            List<PlannedClaim> claims,
            List<PlanStep> steps,
            List<String> warnings) {
        this(sourceNamespace, selectedTarget, backups, claims, steps, warnings, List.of());
    }

    /** A Backup with its UID, so that a later Backup of the same name cannot take its place. */
    public record PinnedBackup(
            @JsonPropertyDescription("The Backup's name.") String name,

            @JsonPropertyDescription("The Backup's UID. The Restore fails if another Backup takes the name.")
            String uid,

            @JsonPropertyDescription("The backupType of the Backup's ActionSet.")
            BackupType type) {}

    /** A claim to fill. */
    public record PlannedClaim(
            @JsonPropertyDescription("The claim's name.") String name,

            @JsonPropertyDescription(
                    "The index of the Job that mounts the claim in each prepareData step. It is absent if every Job does.")
            @Nullable
            Integer job,

            @JsonPropertyDescription(
                    "The source Pod whose copy the claim gets first, where the Backup holds one copy for each Pod.")
            @Nullable
            String sourcePod,

            @JsonPropertyDescription("The VolumeSnapshot that the claim is created from.") @Nullable
            String snapshot,

            @JsonPropertyDescription(
                    "The claim's UID, if it existed before the Restore. Rekindle never deletes such a claim.")
            @Nullable
            String existingUid) {
        public boolean mountedBy(int jobIndex) {
            return job == null || job == jobIndex;
        }
    }

    /** The Backup that was named or chosen, which is the newest of the chain. */
    public ObjectKey head() {
        return new ObjectKey(sourceNamespace, backups.get(backups.size() - 1).name());
    }

    public List<PlanStep> prepareDataSteps() {
        return steps.stream()
                .filter(step -> step.kind() == PlanStep.Action.PrepareData)
                .toList();
    }

    /** How many Jobs each prepareData step has. */
    public int jobsPerStep() {
        return 1
                + claims.stream()
                        .map(PlannedClaim::job)
                        .filter(Objects::nonNull)
                        .max(Integer::compare)
                        .orElse(0);
    }

    public RestorePlan withPromotion(Promotion changed) {
        return new RestorePlan(
                sourceNamespace, selectedTarget, backups, claims, steps, warnings, notes, choice, changed, storedBytes);
    }

    /** The same plan with one more note. */
    public RestorePlan withNote(String note) {
        return new RestorePlan(
                sourceNamespace,
                selectedTarget,
                backups,
                claims,
                steps,
                warnings,
                Stream.concat(notes.stream(), Stream.of(note)).toList(),
                choice,
                promotion,
                storedBytes);
    }

    public Optional<PlanStep> lastPrepareDataStep() {
        return prepareDataSteps().stream().reduce((earlier, later) -> later);
    }

    /** The promotion, if this is the step whose scripts are told their roles. */
    public Optional<Promotion> promotionIn(PlanStep step) {
        return Optional.ofNullable(promotion)
                .filter(any -> lastPrepareDataStep().equals(Optional.of(step)));
    }

    /** The indexes of a prepareData step's Jobs, in the order of their start. The primary's Job goes first. */
    public List<Integer> jobsInOrder(PlanStep step) {
        int first = promotionIn(step).map(Promotion::job).orElse(0);
        return IntStream.concat(
                        IntStream.of(first), IntStream.range(0, jobsPerStep()).filter(job -> job != first))
                .boxed()
                .toList();
    }
}
