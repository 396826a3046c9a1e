package dev.rekindle.dp.restore;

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
import java.util.Set;

/** The Events that mark what a status write changed. */
final class Announcements {
    /** A healthy Job passes through these, and its creation has been announced. */
    private static final Set<String> ROUTINE =
            Set.of(Reason.Starting.name(), Reason.JobRunning.name(), Reason.WaitingForPod.name());

    private Announcements() {}

    static void make(Pass pass, RestoreStatus before, Restore restore) {
        RestoreStatus after = restore.status();
        RestorePlan plan = after.plan();
        if (plan != null && before.plan() == null) {
            Events.normal(
                    pass,
                    restore,
                    "RestoreStarting",
                    "Pinned the Backups %s of namespace %s."
                            .formatted(
                                    Text.list(plan.backups().stream()
                                            .map(RestorePlan.PinnedBackup::name)
                                            .toList()),
                                    plan.sourceNamespace()));
            plan.warnings().forEach(warning -> Events.warning(pass, restore, "PlanWarning", warning));
        }
        if (plan != null && before.claimUids().size() < after.claimUids().size()) {
            Events.normal(
                    pass,
                    restore,
                    "CreateRestorePVC",
                    "The claims are in place: "
                            + Text.list(plan.claims().stream()
                                    .map(RestorePlan.PlannedClaim::name)
                                    .toList()));
        }
        List<String> jobs = after.allActions().stream()
                .skip(before.allActions().size())
                .map(RestoreAction::jobName)
                .toList();
        if (!jobs.isEmpty()) {
            Events.normal(pass, restore, "CreateRestoreJob", "Created Job " + Text.list(jobs));
        }
        Condition ready = Conditions.find(after.conditions(), Conditions.READY).orElseThrow();
        if (after.ended()) {
            if (after.phase() == RestorePhase.Failed) {
                Events.warning(pass, restore, "RestoreFailed", ready.getMessage());
            } else {
                Events.normal(pass, restore, "Restore" + after.phase(), ready.getMessage());
            }
            Meta.controller(restore)
                    .filter(owner -> owner.getKind().equals(Kind.OPS_REQUEST.name()))
                    .ifPresent(owner -> pass.kube()
                            .wake(new Waiter(Waiter.OPS, ObjectKey.of(restore).sibling(owner.getName()))));
        } else if (!ROUTINE.contains(ready.getReason())
                && Conditions.find(before.conditions(), Conditions.READY)
                        .filter(old -> old.getReason().equals(ready.getReason()))
                        .isEmpty()) {
            Events.normal(pass, restore, ready.getReason(), ready.getMessage());
        }
    }
}
