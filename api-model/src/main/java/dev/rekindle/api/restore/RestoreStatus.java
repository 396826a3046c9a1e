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

/** The whole record of a Restore. Nothing about it is kept anywhere else. */
@Buildable
public record RestoreStatus(
        @Nullable RestorePhase phase,
        @Nullable Long observedGeneration,
        @Nullable Instant startTimestamp,
        @Nullable Instant completionTimestamp,
        @Nullable String duration,
        @Nullable RestorePlan plan,

        @JsonPropertyDescription("The UID of each claim in the plan, in the plan's order, once all exist.")
        List<String> claimUids,

        @Nullable Actions actions,
        List<Condition> conditions)
        implements RestoreStatusBuilder.With {

    public record Actions(List<RestoreAction> prepareData, List<RestoreAction> postReady) {}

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

    public RestoreStatus withAllActions(List<RestoreAction> all) {
        Map<Boolean, List<RestoreAction>> byStage =
                all.stream().collect(Collectors.partitioningBy(RestoreAction::fillsClaims));
        return withActions(
                all.isEmpty()
                        ? null
                        : new Actions(byStage.getOrDefault(true, List.of()), byStage.getOrDefault(false, List.of())));
    }
}
