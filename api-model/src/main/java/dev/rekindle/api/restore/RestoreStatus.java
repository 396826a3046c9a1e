package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.rekindle.api.Buildable;
import io.fabric8.kubernetes.api.model.Condition;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The whole record of a Restore. Rekindle keeps no state about a Restore anywhere else. */
@Buildable
public record RestoreStatus(
        @JsonPropertyDescription("How far the Restore has come. Completed, Failed and Cancelled are final.") @Nullable
        RestorePhase phase,

        @JsonPropertyDescription("The metadata.generation that this status describes.") @Nullable
        Long observedGeneration,

        @JsonPropertyDescription("When the plan was pinned.") @Nullable
        Instant startTimestamp,

        @JsonPropertyDescription("When the Restore ended, in whatever phase.") @Nullable
        Instant completionTimestamp,

        @JsonPropertyDescription("The time from startTimestamp to completionTimestamp, such as 1m30s.") @Nullable
        String duration,

        @JsonPropertyDescription("What the Restore will do. The plan is written once, before any claim or Job exists.")
        @Nullable
        RestorePlan plan,

        @JsonPropertyDescription("The UID of each claim in the plan, in the plan's order, once all exist.")
        List<String> claimUids,

        @JsonPropertyDescription("One entry for each Job.") @Nullable
        Actions actions,

        @JsonPropertyDescription(
                "Ready gives the blocker, the failure or the success. CleanedUp names the claims that were removed or kept. The others are KubeBlocks' conditions.")
        List<Condition> conditions)
        implements RestoreStatusBuilder.With {

    public record Actions(
            @JsonPropertyDescription("The Jobs that fill claims.")
            List<RestoreAction> prepareData,

            @JsonPropertyDescription("The Jobs that load data into running Pods.")
            List<RestoreAction> postReady,

            @JsonPropertyDescription("How far the running Jobs have come, for scripts that report it.")
            List<ScriptProgress> progress,

            @JsonPropertyDescription("Where recovery stopped in each volume, for scripts that report it.")
            List<ScriptResult> results) {
        /** Jobs whose scripts have reported nothing. */
        public Actions(List<RestoreAction> prepareData, List<RestoreAction> postReady) {
            this(prepareData, postReady, List.of(), List.of());
        }
    }

    public boolean ended() {
        return phase != null && phase.ended();
    }

    /** Every action so far, oldest first. */
    public List<RestoreAction> allActions() {
        return actions == null
                ? List.of()
                : Stream.concat(actions.prepareData().stream(), actions.postReady().stream())
                        .toList();
    }

    public List<RestoreAction> actionsOf(PlanStep step) {
        return allActions().stream()
                .filter(action -> action.name().equals(step.name()))
                .toList();
    }

    public List<ScriptProgress> progress() {
        return actions == null ? List.of() : actions.progress();
    }

    public List<ScriptResult> results() {
        return actions == null ? List.of() : actions.results();
    }

    /** Replaces the actions. The progress of a Job that has ended is dropped. */
    public RestoreStatus withAllActions(List<RestoreAction> all) {
        return withActions(all, progress(), results());
    }

    public RestoreStatus withProgress(List<ScriptProgress> progress) {
        return withActions(allActions(), progress, results());
    }

    public RestoreStatus withResults(List<ScriptResult> results) {
        return withActions(allActions(), progress(), results);
    }

    private RestoreStatus withActions(
            List<RestoreAction> all, List<ScriptProgress> progress, List<ScriptResult> results) {
        Map<Boolean, List<RestoreAction>> byStage =
                all.stream().collect(Collectors.partitioningBy(RestoreAction::fillsClaims));
        List<ScriptProgress> ofRunningJobs = progress.stream()
                .filter(entry -> all.stream()
                        .anyMatch(action -> action.status() == RestoreAction.State.Processing
                                && action.jobName().equals(entry.job())))
                .toList();
        return withActions(
                all.isEmpty()
                        ? null
                        : new Actions(
                                byStage.getOrDefault(true, List.of()),
                                byStage.getOrDefault(false, List.of()),
                                ofRunningJobs,
                                results));
    }
}
