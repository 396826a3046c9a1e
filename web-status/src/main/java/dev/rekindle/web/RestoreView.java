package dev.rekindle.web;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.Receipts;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A Restore as people and scripts see it. It takes no variable's value from the spec, only from the receipts. */
public record RestoreView(
        String namespace,
        String name,
        String phase,
        String reason,
        String message,
        String sourceNamespace,
        String backupName,
        String selectedTarget,
        String created,
        String duration,
        List<RestorePlan.PinnedBackup> chain,
        List<RestorePlan.PlannedClaim> claims,
        List<String> warnings,
        List<ActionView> actions) {

    /** One Job, with its whole receipt. */
    public record ActionView(
            String name,
            String job,
            String status,
            String message,
            RestoreAction.@Nullable TargetPod target,
            List<String> checked,
            List<EnvReceipt> env,
            boolean envOmitted) {}

    static RestoreView of(Restore restore) {
        RestoreStatus status = restore.status();
        Optional<RestorePlan> plan = Optional.ofNullable(status.plan());
        Optional<Condition> ready = Conditions.find(status.conditions(), Conditions.READY);
        List<RestoreAction> actions = status.allActions();
        return new RestoreView(
                restore.namespace(),
                Meta.name(restore),
                requireNonNullElse(status.phase(), RestorePhase.Pending).name(),
                ready.map(Condition::getReason).orElse(""),
                ready.map(Condition::getMessage).orElse(""),
                restore.getSpec().backup().namespace(),
                restore.getSpec().backup().name(),
                plan.map(RestorePlan::selectedTarget).orElse(""),
                restore.getMetadata().getCreationTimestamp(),
                requireNonNullElse(status.duration(), ""),
                plan.map(RestorePlan::backups).orElse(List.of()),
                plan.map(RestorePlan::claims).orElse(List.of()),
                plan.map(RestorePlan::warnings).orElse(List.of()),
                actions.stream()
                        .map(action -> new ActionView(
                                action.name(),
                                action.jobName(),
                                action.status().name(),
                                requireNonNullElse(action.message(), ""),
                                action.target(),
                                action.checked(),
                                Receipts.of(action, actions),
                                Boolean.TRUE.equals(action.envOmitted())))
                        .toList());
    }

    /** The selected target in words, for where it has no name or is not chosen yet. */
    public String targetLabel() {
        if (!selectedTarget.isEmpty()) {
            return selectedTarget;
        }
        return chain.isEmpty() ? "not chosen" : "the only one";
    }
}
