package dev.rekindle.dp.restore;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.SnapshotStatus;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Draft;
import dev.rekindle.dp.plan.Preflight;
import dev.rekindle.dp.plan.RestorePlanner;
import dev.rekindle.dp.plan.SpecCheck;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Gathers what the planner needs. It creates no claim and no Job. */
public record Planning(Pass pass, Restore restore) {

    Uni<Verdict<RestorePlan>> plan() {
        return checkedDraft()
                .chain(ifGo(draft -> repositories(draft).map(reachable -> reachable.map(repos -> draft.plan()))));
    }

    /** The plan of a Restore that does not exist yet. */
    public Uni<Verdict<RestorePlan>> rehearse() {
        return checkedDraft().map(verdict -> verdict.map(Draft::plan));
    }

    /** The plan, before anything is known of its repositories. */
    public Uni<Verdict<Draft>> checkedDraft() {
        SourceReader sources = new SourceReader(pass);
        return just(Verdict.unless(
                        SpecCheck.objection(restore), restore.getSpec().backup().key()))
                .chain(ifGo(sources::consented))
                .chain(ifGo(backup -> sources.libraryFor(backup)
                        .map(found -> found.then(library -> RestorePlanner.draft(restore, backup, library)))))
                .chain(ifGo(draft -> destination(draft.plan())
                        .map(destination -> Preflight.check(restore, draft, destination)
                                .map(plan -> new Draft(plan, draft.backups(), draft.shares())))));
    }

    private Uni<Preflight.Destination> destination(RestorePlan plan) {
        List<String> names =
                plan.claims().stream().map(RestorePlan.PlannedClaim::name).toList();
        return Uni.combine()
                .all()
                .unis(
                        Async.found(names.stream(), name -> pass.fresh(Kind.CLAIM, name)),
                        pass.freshPodsMounting(names),
                        Async.found(
                                plan.claims().stream()
                                        .map(RestorePlan.PlannedClaim::snapshot)
                                        .filter(Objects::nonNull),
                                name -> snapshot(pass, name)))
                .with(Preflight.Destination::new);
    }

    static Uni<Optional<SnapshotStatus>> snapshot(Pass pass, String name) {
        return pass.fresh(Kind.SNAPSHOT, name)
                .map(found ->
                        found.filter(snapshot -> !Meta.terminating(snapshot)).map(SnapshotStatus::of));
    }

    /** Goes ahead once every Job of the draft could read its files. */
    public Uni<Verdict<List<Optional<BackupRepo>>>> repositories(Draft draft) {
        Set<String> read = draft.plan().steps().stream()
                .filter(step -> step.kind() != PlanStep.Action.PostReadyExec)
                .map(PlanStep::backupName)
                .collect(toSet());
        return each(
                        draft.backups().stream()
                                .filter(backup -> read.contains(backup.name()))
                                .toList(),
                        new RepositoryAccess(pass, restore)::to)
                .map(Verdict::all);
    }
}
