package dev.rekindle.dp.restore.internal;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.dp.plan.Filling;
import dev.rekindle.dp.plan.Report;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.ClaimRemoval;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Caches;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.control.internal.Outcome;
import dev.rekindle.kube.control.internal.Trimmed;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Cleans up after a Restore whose result is on record. It deletes the Jobs, waits until their Pods are gone, removes
 * the claims that were not filled, and then lets the finalizer go.
 */
record RestoreCleanup(Pass pass, Restore restore) {
    /**
     * A Pod that has ended is garbage-collected within this time. A status write to say that it is still there would
     * tell nobody anything.
     */
    private static final Duration GARBAGE_COLLECTION = Duration.ofSeconds(5);

    Uni<Outcome<RestoreStatus>> run() {
        if (Conditions.isMet(restore.status().conditions(), Conditions.CLEANED_UP)) {
            return just(Outcome.removeFinalizer());
        }
        RestorePlan plan = restore.status().plan();
        if (plan == null) {
            return just(finished("Nothing was created."));
        }
        return restore.status().phase() == RestorePhase.Completed ? afterSuccess(plan) : afterStop(plan);
    }

    /**
     * After a success every Job has ended or never ran, and no claim is removed. So the caches can say what is left.
     */
    private Uni<Outcome<RestoreStatus>> afterSuccess(RestorePlan plan) {
        return Reads.allFound(restore.status().allActions(), new JobResults(pass, restore, plan)::jobOf)
                .map(this::withUnrecordedJobs)
                .chain(new JobRunner(pass)::delete)
                .chain(this::podsLeftAfterSuccess)
                .map(this::outcomeAfterSuccess);
    }

    private Collection<ObservedJob> withUnrecordedJobs(List<ObservedJob> recorded) {
        return Stream.concat(recorded.stream(), new JobRunner(pass).ownedBy(restore.uid()).stream())
                .collect(toMap(ObservedJob::uid, job -> job, (same, again) -> same, LinkedHashMap::new))
                .values();
    }

    private Uni<List<String>> podsLeftAfterSuccess() {
        List<Trimmed<Pod>> cached = new Caches(pass).tagged(Kind.POD, Watched.workingFor(restore.uid()));
        // An OpsRequest that fails removes its claims once this finalizer is gone. A Pod that the cache has missed
        // would make it leave a claim behind.
        boolean mustBeSure =
                cached.isEmpty() && Meta.label(restore, Labels.OPS_UID).isPresent();
        return mustBeSure
                ? listPods().map(pods -> pods.stream().map(Meta::name).sorted().toList())
                : just(cached.stream().map(Trimmed::name).sorted().toList());
    }

    /** A routine clean-up writes no status. */
    private Outcome<RestoreStatus> outcomeAfterSuccess(List<String> pods) {
        if (pods.isEmpty()) {
            boolean reported = Conditions.find(restore.status().conditions(), Conditions.CLEANED_UP)
                    .isPresent();
            return reported ? finished("No Job is running.") : Outcome.removeFinalizer();
        }
        boolean justEnded =
                Meta.within(GARBAGE_COLLECTION, requireNonNull(restore.status().completionTimestamp()), pass.now());
        return justEnded ? Outcome.<RestoreStatus>unchanged().requeueAfter(GARBAGE_COLLECTION) : waitingFor(pods);
    }

    private Uni<Outcome<RestoreStatus>> afterStop(RestorePlan plan) {
        List<String> unfilled = Filling.unfinished(plan, restore.status()).stream()
                .filter(claim -> claim.existingUid() == null)
                .map(RestorePlan.PlannedClaim::name)
                .toList();
        pass.note(new Topic(Kind.POD, pass.namespace(), Watched.workingFor(restore.uid())));
        return new JobRunner(pass)
                .listLabelled(Labels.RESTORE_UID, restore.uid())
                .chain(jobs -> stopJobs(jobs.stream().filter(this::isOwn).toList(), unfilled))
                .chain(pods -> pods.isEmpty() ? removeClaims(plan, unfilled) : just(waitingFor(pods)));
    }

    /** Deletes the Jobs that are not worth keeping, and gives the names of their Pods that still exist. */
    private Uni<List<String>> stopJobs(List<ObservedJob> jobs, List<String> unfilled) {
        Set<String> kept = jobs.stream()
                .filter(job -> worthKeeping(job, unfilled))
                .map(ObservedJob::uid)
                .collect(toSet());
        Predicate<Pod> mustGo = pod -> Meta.controller(pod)
                .filter(owner -> kept.contains(owner.getUid()))
                .isEmpty();
        return new JobRunner(pass)
                .delete(jobs.stream().filter(job -> !kept.contains(job.uid())).toList())
                .chain(this::listPods)
                .map(pods -> pods.stream().filter(mustGo).map(Meta::name).toList());
    }

    private Uni<List<Pod>> listPods() {
        return pass.api()
                .listBeyondDoubt(
                        Kind.POD, Query.in(pass.namespace()).labelled(Labels.RESTORE_UID, restore.uid()), any -> true);
    }

    /**
     * Deleting a Restore with orphaning takes the owner reference off its Jobs, so a recorded Job counts as its own
     * too.
     */
    private boolean isOwn(ObservedJob job) {
        return job.controlledBy(restore.uid())
                || restore.status().allActions().stream()
                        .anyMatch(action -> action.jobUid().equals(job.uid()));
    }

    /**
     * A failed Job is kept for its whole log, unless its Pod would hold on to a claim, or its service account to the
     * right to exec.
     */
    private boolean worthKeeping(ObservedJob job, List<String> unfilled) {
        return restore.status().phase() == RestorePhase.Failed
                && job.failed()
                && !job.hasRole(PlanStep.Action.PostReadyExec.name())
                && Collections.disjoint(job.claimNames(), unfilled);
    }

    private Uni<Outcome<RestoreStatus>> removeClaims(RestorePlan plan, List<String> unfilled) {
        return ClaimRemoval.remove(pass, unfilled, List.of(), Labels.RESTORE_UID, restore.uid())
                .map(result -> finished(
                        ("No Job is running. " + result.describe() + overwritten(plan, restore.status())).strip()));
    }

    /** Names the claims that existed before the Restore, and that a Job may have written to without finishing. */
    static String overwritten(RestorePlan plan, RestoreStatus status) {
        Predicate<RestorePlan.PlannedClaim> hadAJob = claim -> status.allActions().stream()
                .anyMatch(action -> action.fillsClaims() && claim.mountedBy(action.index()));
        List<String> touched = Filling.unfinished(plan, status).stream()
                .filter(claim -> claim.existingUid() != null)
                .filter(hadAJob)
                .map(RestorePlan.PlannedClaim::name)
                .toList();
        return touched.isEmpty()
                ? ""
                : " Claim %s was there before and stays. A Job was created to fill it, so it may be partly overwritten."
                        .formatted(Text.list(touched));
    }

    private Outcome<RestoreStatus> waitingFor(List<String> pods) {
        Problem blocker = Reason.WaitingForPod.because(
                "Waiting for Pod %s to go. If this lasts, check its node.".formatted(Text.list(pods)));
        return save(all -> all.blocked(Conditions.CLEANED_UP, blocker));
    }

    private Outcome<RestoreStatus> finished(String message) {
        return save(all -> all.met(Conditions.CLEANED_UP, Reason.Completed.name(), message))
                .andRemoveFinalizer();
    }

    private Outcome<RestoreStatus> save(UnaryOperator<Conditions> change) {
        return Outcome.save(Report.on(restore, pass.now()).conditions(change).status());
    }
}
