package dev.rekindle.dp.restore;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.kube.Async.ifGo;
import static dev.rekindle.kube.Async.just;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Receipts;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Move;
import dev.rekindle.dp.plan.Report;
import dev.rekindle.dp.plan.Slots;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.TargetPods;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** One pass over a Restore that has a plan. It either records what has happened, or acts on what is on record. */
record Run(Pass pass, Restore restore, RestorePlan plan) {

    /** A healthy Pod is created, scheduled and started within this, and a write for each of those would tell nobody anything. */
    static final Duration STARTING = Duration.ofSeconds(2);

    static Report outcome(Report before, Verdict<Report> verdict) {
        return verdict.match(after -> after, before::waiting, problem -> before.stopped(RestorePhase.Failed, problem));
    }

    Uni<Report> advance(Report report) {
        return guards().glance()
                .map(problem -> Verdict.unless(problem, report))
                .chain(ifGo(intact -> new JobOutcomes(pass, restore, plan)
                        .current()
                        .chain(seen -> seen.actions().equals(restore.status().allActions())
                                ? act(report, seen.jobs())
                                : recordEnds(report, seen.actions()))))
                .map(verdict -> outcome(report, verdict));
    }

    /** Records the Jobs that have ended before it stops the rest: a user who retries must know what was loaded. */
    Uni<Report> stop(Report report, Report stopped) {
        return new JobOutcomes(pass, restore, plan)
                .current()
                .map(JobOutcomes.Seen::actions)
                .chain(actions -> actions.equals(restore.status().allActions())
                        ? just(stopped)
                        : recordEnds(report, actions).map(verdict -> outcome(report, verdict)));
    }

    private Guards guards() {
        return new Guards(pass, restore, plan);
    }

    /** A success counts only if the Backups and claims were still in order when the Job ended. */
    private Uni<Verdict<Report>> recordEnds(Report before, List<RestoreAction> actions) {
        Report report = before.with(before.status().withAllActions(actions));
        Move next = Move.next(restore.getSpec(), plan, report.status());
        return guards().inspect()
                .chain(problem -> problem.isPresent() ? just(problem) : guards().replacedCluster())
                .map(problem -> Verdict.unless(problem, report))
                .chain(ifGo(intact -> next instanceof Move.Complete || next instanceof Move.Fail
                        ? act(report, List.of())
                        : just(go(report))));
    }

    private Uni<Verdict<Report>> act(Report report, List<Job> running) {
        Move move = Move.next(restore.getSpec(), plan, report.status());
        Destinations claims = new Destinations(pass, restore, plan);
        if (move instanceof Move.MakeClaims) {
            return claims.make()
                    .chain(ifGo(
                            uids -> withFirstJobs(report.with(report.status().withClaimUids(uids)))));
        }
        if (move instanceof Move.AwaitSnapshots) {
            return claims.snapshotsUsable()
                    .chain(ifGo(usable -> claims.provisioned()))
                    .map(verdict -> verdict.map(report::snapshotsRestored));
        }
        if (move instanceof Move.Fill fill) {
            return claims.snapshotsUsable()
                    .chain(ifGo(usable -> create(
                            report,
                            fill.step(),
                            sources -> just(go(Slots.forClaims(restore, fill, sources.backup()))))));
        }
        if (move instanceof Move.Load load) {
            return create(
                    report,
                    load.step(),
                    sources -> TargetPods.read(
                                    pass,
                                    List.of(Slots.selector(
                                            requireNonNull(restore.getSpec().readyConfig()), load.step())))
                            .map(found ->
                                    found.then(pods -> Slots.forPods(restore, load.step(), sources.backup(), pods))));
        }
        if (move instanceof Move.AwaitJobs await) {
            return running.stream().anyMatch(Jobs::held)
                    ? release(await).map(verdict -> verdict.map(released -> report))
                    : just(go(progress(report, running)));
        }
        return just(go(
                move instanceof Move.Fail fail
                        ? report.stopped(RestorePhase.Failed, JobOutcomes.problemOf(fail.cause()))
                        : report.completed()));
    }

    /** A Job cannot run before it is on record, so one write can record both it and the claims. */
    private Uni<Verdict<Report>> withFirstJobs(Report claimed) {
        return Move.next(restore.getSpec(), plan, claimed.status()) instanceof Move.Fill
                ? act(claimed, List.of()).map(verdict -> go(outcome(claimed, verdict)))
                : just(go(claimed));
    }

    private Uni<Verdict<Report>> create(
            Report report, PlanStep step, Function<StepOrder.Sources, Uni<Verdict<List<StepOrder.Slot>>>> choose) {
        return guards().sourcesOf(step)
                .chain(ifGo(sources -> choose.apply(sources)
                        .chain(ifGo(slots -> pass.kube()
                                .bus()
                                .ask(
                                        Address.CREATE_JOBS,
                                        new StepOrder(pass.waiter(), restore, step, sources, slots))))))
                .map(created -> created.map(actions -> report.with(report.status()
                                .withAllActions(Receipts.append(report.status().allActions(), actions)))
                        .waiting(Reason.Starting.because(
                                "Job %s: created.".formatted(actions.get(0).jobName())))));
    }

    private Uni<Verdict<List<String>>> release(Move.AwaitJobs await) {
        List<StepOrder.Slot> slots = await.running().stream()
                .map(action -> new StepOrder.Slot(action.index(), null, List.of(), action.target()))
                .toList();
        return guards().clearedToRun(await.step())
                .chain(ifGo(sources -> pass.kube()
                        .bus()
                        .ask(
                                Address.RELEASE_JOBS,
                                new StepOrder(pass.waiter(), restore, await.step(), sources, slots))));
    }

    /** A failure outranks a blocker, and a blocker outranks a Job that is doing well. */
    private Report progress(Report report, List<Job> jobs) {
        Optional<Problem> failure = Move.firstFailure(report.status())
                .map(JobOutcomes::problemOf)
                .map(problem -> problem.within("The Restore will fail once its other Jobs have ended"));
        return failure.or(() ->
                        jobs.stream().map(job -> JobReports.progress(pass, job)).min(comparing(Run::urgency)))
                .filter(problem -> problem.reason() != Reason.WaitingForPod || !justCreated(jobs))
                .map(report::waiting)
                .orElse(report);
    }

    private boolean justCreated(List<Job> jobs) {
        return starting(restore) && jobs.stream().allMatch(job -> Meta.within(STARTING, Meta.created(job), pass.now()));
    }

    static boolean starting(Restore restore) {
        return Conditions.find(restore.status().conditions(), Conditions.READY)
                .filter(ready -> ready.getReason().equals(Reason.Starting.name()))
                .isPresent();
    }

    private static int urgency(Problem problem) {
        return List.of(Reason.WaitingForPod, Reason.JobRunning).indexOf(problem.reason());
    }
}
