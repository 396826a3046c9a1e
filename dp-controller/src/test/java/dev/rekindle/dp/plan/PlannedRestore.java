package dev.rekindle.dp.plan;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import java.util.ArrayList;
import java.util.List;

/** A Restore of Backup nightly with a pinned plan. A test records actions in its status, as the operator would. */
final class PlannedRestore {
    final Backup backup;
    final Restore restore;
    final RestorePlan plan;

    /** The arguments are YAML: the ActionSet's restore steps, fields of the Backup's status, and fields of the spec. */
    PlannedRestore(String steps, String backupStatus, String spec) {
        Given given = new Given();
        given.actionSet("Full", "{restore: {%s}}".formatted(steps.replace("SCRIPT", Given.SCRIPT)));
        backup = given.full(backupStatus);
        restore = Given.restore("nightly", "", spec);
        plan = Given.value(given.draft(restore)).plan();
        restore.setStatus(Report.on(restore, Given.NOON).pinned(plan).status());
    }

    PlannedRestore withClaimsCreated() {
        restore.setStatus(restore.status()
                .withClaimUids(plan.claims().stream()
                        .map(claim -> "uid-of-" + claim.name())
                        .toList()));
        return this;
    }

    /** Records the outcome of one Job, replacing what was recorded for that Job before. */
    PlannedRestore job(String step, int index, RestoreAction.State state) {
        return job(step, index, state, "");
    }

    /** The same, with more fields of the action as YAML. A postReady Job works on Pod db-0 unless they name another. */
    PlannedRestore job(String step, int index, RestoreAction.State state, String fields) {
        String target = step.startsWith("postReady") && !fields.contains("target") ? "target: {name: db-0}, " : "";
        RestoreAction action = Json.readYaml(
                "{name: %s, index: %d, status: %s, %s%s}".formatted(step, index, state, target, fields),
                RestoreAction.class);
        List<RestoreAction> actions = new ArrayList<>(restore.status().allActions());
        actions.removeIf(other -> other.name().equals(step) && other.index() == index);
        actions.add(action);
        restore.setStatus(restore.status().withAllActions(actions));
        return this;
    }

    Move next() {
        return Move.next(restore.getSpec(), plan, restore.status());
    }

    PlanStep step(int index) {
        return plan.steps().get(index);
    }
}
