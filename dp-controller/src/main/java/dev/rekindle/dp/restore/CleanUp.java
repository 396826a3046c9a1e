package dev.rekindle.dp.restore;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dp.plan.Filling;
import dev.rekindle.dp.plan.Report;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.ClaimRemoval;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** After the result is on record: delete the Jobs, await their Pods, remove unfinished claims, and let go. */
record CleanUp(Pass pass, Restore restore) {

    /** A Pod that has ended is collected within this, and a write to say so would tell nobody anything. */
    private static final Duration COLLECTION = Duration.ofSeconds(5);

    Uni<Next> run() {
        if (Conditions.isMet(restore.status().conditions(), Conditions.CLEANED_UP)) {
            return letGo(restore);
        }
        RestorePlan plan = restore.status().plan();
        if (plan == null) {
            return finish("Nothing was created.");
        }
        return restore.status().phase() == RestorePhase.Completed ? afterSuccess(plan) : afterStop(plan);
    }

    /** Every Job has ended or never ran, and no claim goes. So the caches can say what is left, and there is nothing to report. */
    private Uni<Next> afterSuccess(RestorePlan plan) {
        return each(restore.status().allActions(), new JobOutcomes(pass, restore, plan)::job)
                .chain(recorded -> each(
                        Stream.concat(
                                        recorded.stream().flatMap(Optional::stream),
                                        pass.tagged(Kind.JOB, Watched.about(restore.uid())).stream())
                                .collect(toMap(Meta::uid, job -> job, (same, again) -> same, LinkedHashMap::new))
                                .values(),
                        job -> pass.api().delete(Kind.JOB, job)))
                .chain(this::podsLeft)
                .chain(left -> {
                    List<String> pods = left.stream().map(Meta::name).sorted().toList();
                    if (pods.isEmpty()) {
                        return Conditions.find(restore.status().conditions(), Conditions.CLEANED_UP)
                                        .isPresent()
                                ? finish("No Job is running.")
                                : letGo(restore);
                    }
                    return Meta.within(
                                    COLLECTION, requireNonNull(restore.status().completionTimestamp()), pass.now())
                            ? just(new Next.After(COLLECTION))
                            : await(pods);
                });
    }

    private Uni<List<Pod>> podsLeft() {
        List<Pod> cached = pass.tagged(Kind.POD, Watched.workingFor(restore.uid()));
        // A request that fails removes its claims once we let go, and would keep one that a Pod still holds.
        return cached.isEmpty() && Meta.label(restore, Labels.OPS_UID).isPresent() ? freshPods() : just(cached);
    }

    private Uni<List<Pod>> freshPods() {
        return pass.api().listBeyondDoubt(Kind.POD, ours(), any -> true);
    }

    private Query ours() {
        return Query.in(pass.namespace()).labelled(Labels.RESTORE_UID, restore.uid());
    }

    private Uni<Next> afterStop(RestorePlan plan) {
        List<String> unfinished = Filling.unfinished(plan, restore.status()).stream()
                .filter(claim -> claim.existingUid() == null)
                .map(RestorePlan.PlannedClaim::name)
                .toList();

        pass.note(new Topic(Kind.POD, pass.namespace(), Watched.workingFor(restore.uid())));
        return pass.api()
                .listBeyondDoubt(Kind.JOB, ours(), any -> true)
                .chain(listed -> {
                    List<Job> jobs = listed.stream().filter(this::isOurs).toList();
                    Set<String> kept = jobs.stream()
                            .filter(job -> worthKeeping(job, unfinished))
                            .map(Meta::uid)
                            .collect(toSet());
                    return each(
                                    jobs.stream()
                                            .filter(job -> !kept.contains(Meta.uid(job)))
                                            .toList(),
                                    job -> pass.api().delete(Kind.JOB, job))
                            .chain(this::freshPods)
                            .map(pods -> pods.stream()
                                    .filter(pod -> Meta.controller(pod)
                                            .filter(owner -> kept.contains(owner.getUid()))
                                            .isEmpty())
                                    .map(Meta::name)
                                    .toList());
                })
                .chain(remaining -> remaining.isEmpty()
                        ? ClaimRemoval.remove(pass, unfinished, List.of(), Labels.RESTORE_UID, restore.uid())
                                .chain(result ->
                                        finish(("No Job is running. " + result.describe() + damage(plan)).strip()))
                        : await(remaining));
    }

    private Uni<Next> await(List<String> pods) {
        return save(all -> all.unmet(
                        Conditions.CLEANED_UP,
                        Reason.WaitingForPod.name(),
                        "Waiting for Pod %s to go. If this lasts, check its node.".formatted(Text.list(pods))))
                .replaceWith(Next.ON_CHANGE);
    }

    /** A deletion that orphans dependents takes the owner off a Job, but not the Job off the record. */
    private boolean isOurs(Job job) {
        return Meta.controlledBy(job, restore.uid())
                || restore.status().allActions().stream()
                        .anyMatch(action -> action.jobUid().equals(Meta.uid(job)));
    }

    /** A failed Job keeps its whole log, unless its Pod would hold on to a claim or its account to a permission. */
    private boolean worthKeeping(Job job, List<String> unfinished) {
        return restore.status().phase() == RestorePhase.Failed
                && Jobs.failed(job)
                && !Meta.hasLabel(job, Labels.JOB_ROLE, PlanStep.Action.PostReadyExec.name())
                && Collections.disjoint(
                        Pods.claimNames(job.getSpec().getTemplate().getSpec()), unfinished);
    }

    private String damage(RestorePlan plan) {
        List<String> touched = Filling.unfinished(plan, restore.status()).stream()
                .filter(claim -> claim.existingUid() != null
                        && restore.status().allActions().stream()
                                .anyMatch(action -> action.fillsClaims() && claim.mountedBy(action.index())))
                .map(RestorePlan.PlannedClaim::name)
                .toList();
        return touched.isEmpty()
                ? ""
                : " Claim %s was there before and stays. A Job was created to fill it, so it may be partly overwritten."
                        .formatted(Text.list(touched));
    }

    private Uni<Next> finish(String message) {
        return save(all -> all.met(Conditions.CLEANED_UP, Reason.Completed.name(), message))
                .invoke(saved -> {
                    if (saved.status().phase() != RestorePhase.Completed) {
                        Events.normal(pass, saved, Conditions.CLEANED_UP, message);
                    }
                })
                .chain(this::letGo);
    }

    private Uni<Next> letGo(Restore asSaved) {
        return Records.removeFinalizer(pass, Kind.RESTORE, asSaved).replaceWith(Next.ON_CHANGE);
    }

    private Uni<Restore> save(UnaryOperator<Conditions> change) {
        return Records.saveStatus(
                pass,
                Kind.RESTORE,
                restore,
                Report.on(restore, pass.now()).conditions(change).status());
    }
}
