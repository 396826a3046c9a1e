package dev.rekindle.dp.restore.internal;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Tells the news that one status write of a Restore has recorded: in the log, and as an Event unless it is routine. */
record RestoreEvents(Pass pass, RestoreStatus before, Restore saved) {
    /** Every healthy Job passes through these reasons. */
    private static final Set<String> ROUTINE =
            Set.of(Reason.Starting.name(), Reason.JobRunning.name(), Reason.WaitingForPod.name());

    void send() {
        if (before.ended()) {
            announceCleanUp();
            return;
        }
        Optional.ofNullable(saved.status().plan()).ifPresent(this::announcePlanAndClaims);
        announceJobs();
        Condition ready =
                Conditions.find(saved.status().conditions(), Conditions.READY).orElseThrow();
        if (saved.status().ended()) {
            announceEnd(ready.getMessage());
            wakeRequest();
        } else if (isNewBlocker(ready.getReason())) {
            Events.normal(pass, saved, ready.getReason(), ready.getMessage());
        }
    }

    private void announcePlanAndClaims(RestorePlan plan) {
        if (before.plan() == null) {
            String backups = Text.list(
                    plan.backups().stream().map(RestorePlan.PinnedBackup::name).toList());
            Events.routine(
                    pass,
                    saved,
                    "RestoreStarting",
                    "Pinned the Backups %s of namespace %s.".formatted(backups, plan.sourceNamespace()));
            plan.warnings().forEach(warning -> Events.warning(pass, saved, "PlanWarning", warning));
        }
        if (before.claimUids().size() < saved.status().claimUids().size()) {
            String claims = Text.list(
                    plan.claims().stream().map(RestorePlan.PlannedClaim::name).toList());
            Events.routine(pass, saved, "CreateRestorePVC", "The claims are in place: " + claims);
        }
    }

    private void announceJobs() {
        List<String> jobs = saved.status().allActions().stream()
                .skip(before.allActions().size())
                .map(RestoreAction::jobName)
                .toList();
        if (!jobs.isEmpty()) {
            Events.routine(pass, saved, "CreateRestoreJob", "Created Job " + Text.list(jobs));
        }
    }

    private boolean isNewBlocker(String reason) {
        return !ROUTINE.contains(reason)
                && Conditions.find(before.conditions(), Conditions.READY)
                        .filter(old -> old.getReason().equals(reason))
                        .isEmpty();
    }

    private void announceEnd(String message) {
        if (saved.status().phase() == RestorePhase.Failed) {
            Events.warning(pass, saved, "RestoreFailed", message);
        } else {
            Events.normal(pass, saved, "Restore" + saved.status().phase(), message);
        }
    }

    /** The request that owns the Restore need not wait for its watch to bring the news. */
    private void wakeRequest() {
        Meta.controller(saved)
                .filter(owner -> owner.getKind().equals(Kind.OPS_REQUEST.name()))
                .ifPresent(owner -> pass.kube()
                        .wake(new Waiter(Waiter.OPS, ObjectKey.of(saved).sibling(owner.getName()))));
    }

    /** The clean-up of a Completed Restore is routine, and has no Event. */
    private void announceCleanUp() {
        List<Condition> conditions = saved.status().conditions();
        if (saved.status().phase() != RestorePhase.Completed && Conditions.isMet(conditions, Conditions.CLEANED_UP)) {
            Events.normal(
                    pass,
                    saved,
                    Conditions.CLEANED_UP,
                    Conditions.find(conditions, Conditions.CLEANED_UP)
                            .orElseThrow()
                            .getMessage());
        }
    }
}
