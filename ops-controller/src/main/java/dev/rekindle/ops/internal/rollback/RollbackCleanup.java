package dev.rekindle.ops.internal.rollback;

import dev.rekindle.api.ops.VolumeMove;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.OnlyCopies;
import dev.rekindle.ops.internal.OpsRequestCleanup;
import java.util.List;

/** Cleans up after a Rollback. Before the switch it removes what was staged. After the switch it removes no claim. */
record RollbackCleanup(RollbackPass current) {

    /** The value is the message of the CleanedUp condition. */
    Step<String> run() {
        return current.rollback().switchBegun() ? afterSwitch() : beforeSwitch();
    }

    /** A request that was stopped while its Pods started may not have made its set-aside claims yet. */
    private Step<String> afterSwitch() {
        return current.readHandOver()
                .check(handOver -> Step.after(handOver.restoreReclaimPolicies()))
                .check(handOver -> new HistoryChange(current).start())
                .check(handOver -> Step.after(new JobRunner(current.pass())
                        .deleteOwned(current.request().uid(), job -> !job.failed())))
                .then(handOver -> Restart.bindSetAsideClaims(handOver)
                        .replaceWith(
                                "The volumes have been swapped, and stay so. Condition SetAside names the old ones."))
                .onRefusal(namespaceGoes -> Step.go(
                        "The namespace is being deleted. These PersistentVolumes hold the old data, and are retained: %s."
                                .formatted(Text.list(current.rollback().moves().stream()
                                        .filter(VolumeMove::setAside)
                                        .map(VolumeMove::volume)
                                        .toList()))));
    }

    /** The claims that an undo would have used lack the request's label, so they are not removed. */
    private Step<String> beforeSwitch() {
        OpsRequestCleanup cleanup = new OpsRequestCleanup(current.pass(), current.request());
        return cleanup.stopRestores(List.of())
                .check(restores -> current.readHandOver()
                        .thenAwait(handOver -> handOver.withdraw().replaceWith(true)))
                .thenAwait(restores -> OnlyCopies.among(current.pass(), restores))
                .thenAwait(kept -> cleanup.removeClaims(
                                kept.others(current.rollback().stagedClaims()), List.of())
                        .map(result -> ("The database is untouched. " + kept.describe() + result.describe()).strip()));
    }
}
