package dev.rekindle.dp.restore;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Draft;
import dev.rekindle.dp.restore.internal.RestorePlanFlow;
import dev.rekindle.kube.control.Pass;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/**
 * Gathers what the Restore planner needs. It creates no claim and no Job.
 *
 * @deprecated The operator no longer uses it. {@code Forecaster} plans a Restore as the operator does.
 */
@Deprecated
public record Planning(Pass pass, Restore restore) {
    /** The plan of a Restore that does not exist yet. */
    public Uni<Verdict<RestorePlan>> rehearse() {
        return new RestorePlanFlow(pass, restore).draft().map(Draft::plan).verdict();
    }

    /** The plan, before anything is known of its repositories. */
    public Uni<Verdict<Draft>> checkedDraft() {
        return new RestorePlanFlow(pass, restore).draft().verdict();
    }

    /** Goes ahead once every Job of the draft could read its files. */
    public Uni<Verdict<List<Optional<BackupRepo>>>> repositories(Draft draft) {
        return new RestorePlanFlow(pass, restore).reachRepositories(draft).verdict();
    }
}
