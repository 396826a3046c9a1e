package dev.rekindle.ops;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.BackupContents;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.plan.Growth;
import dev.rekindle.ops.plan.ScaleOutPlanner;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * Gathers what the scale-out planner needs. It only reads.
 *
 * @param describe asks the Restore side what a Backup holds
 */
public record ScaleOutPlanning(Pass pass, Function<ObjectKey, Uni<Verdict<BackupContents>>> describe) {

    public Uni<Verdict<ScaleOutPlan>> plan(ScaleOutPlanner planner, List<Growth> growths) {
        return each(planner.backups(), describe)
                .map(answers -> Verdict.all(answers).then(contents -> planner.plan(growths, contents)))
                .chain(ifGo(plan -> Async.found(
                                ScaleOutPlanner.unrestoredClaims(plan, growths).stream(),
                                name -> pass.fresh(Kind.CLAIM, name))
                        .map(left -> left.isEmpty()
                                ? go(plan)
                                : refuse(
                                        Reason.ClaimExists,
                                        "Claim %s is left from an earlier replica, and the new one would start on it beside the restored data. Delete it if its data is of no use."
                                                .formatted(Text.list(new TreeSet<>(left.keySet())))))));
    }
}
