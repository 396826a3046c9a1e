package dev.rekindle.dp.restore.internal;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Receipts;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.ScriptResult;
import dev.rekindle.dp.plan.internal.ScriptResults;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.JobRunner;
import dev.rekindle.kube.control.internal.ObservedJob;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.JobContainers;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Learns how the recorded Jobs of a Restore have ended. Each Job's record in the status is a {@link RestoreAction}. */
record JobResults(Pass pass, Restore restore, RestorePlan plan) {
    private static final int MESSAGE_LENGTH = 1400;

    private static final Problem NO_RESULT = Reason.JobFailed.because(
            "Its script succeeded, but left no forStandbys in its result, or its Pod was removed before the result was read. The standbys cannot be restored without that. Create the Restore again.");

    /** Every action and result, brought up to date, and the Jobs of the actions that were on record as running. */
    record Current(List<RestoreAction> actions, List<ScriptResult> results, List<ObservedJob> running) {}

    private record Followed(RestoreAction action, Optional<ObservedJob> job, Optional<ScriptResult> result) {}

    Uni<Current> read() {
        return each(restore.status().allActions(), this::follow).map(this::gather);
    }

    private Current gather(List<Followed> all) {
        return new Current(
                Receipts.brief(all.stream().map(Followed::action).toList()),
                Stream.concat(restore.status().results().stream(), all.stream().flatMap(one -> one.result().stream()))
                        .toList(),
                all.stream().flatMap(one -> one.job().stream()).toList());
    }

    /** An action that has ended is never looked at again. */
    private Uni<Followed> follow(RestoreAction action) {
        if (action.status() != RestoreAction.State.Processing) {
            return just(new Followed(action, Optional.empty(), Optional.empty()));
        }
        return jobOf(action).chain(job -> update(action, job).chain(updated -> withResult(updated, job)));
    }

    private Uni<Followed> withResult(RestoreAction action, Optional<ObservedJob> job) {
        if (action.status() != RestoreAction.State.Completed || !ScriptResults.isExpected(plan, action)) {
            return just(new Followed(action, job, Optional.empty()));
        }
        return new JobRunner(pass)
                .lastPod(job.orElseThrow())
                .map(pod -> pod.flatMap(JobContainers::terminationMessage)
                        .flatMap(message -> ScriptResults.parse(action.jobName(), message)))
                .map(result -> new Followed(
                        ScriptResults.isNeeded(plan, action)
                                        && result.map(ScriptResult::forStandbys).isEmpty()
                                ? failed(action, NO_RESULT)
                                : action,
                        job,
                        result));
    }

    /**
     * Finds the recorded Job, never a namesake. A Job that seems to be suspended is read afresh, since the Restore would
     * report that. A held Job need not be, because dispatch reads it before the release.
     */
    Uni<Optional<ObservedJob>> jobOf(RestoreAction action) {
        Predicate<ObservedJob> recorded = job -> job.uid().equals(action.jobUid());
        return new JobRunner(pass)
                .find(action.jobName(), recorded.and(job -> !job.idle() || job.awaitsRelease()))
                .map(found -> found.filter(recorded));
    }

    private Uni<RestoreAction> update(RestoreAction action, Optional<ObservedJob> found) {
        if (found.filter(job -> job.ended() || !job.terminating()).isEmpty()) {
            return just(
                    failed(
                            action,
                            Reason.JobVanished.because(
                                    "It was deleted before its end was seen, so nobody knows how far it came, and it is not run again. Check the destination, then create the request again.")));
        }
        ObservedJob job = found.get();
        if (job.succeeded()) {
            return just(action.withStatus(RestoreAction.State.Completed).withEndTime(pass.now()));
        }
        if (!job.failed()) {
            return just(action);
        }
        return new JobRunner(pass)
                .failure(job, shownVariables(action), readExecTarget(action))
                .map(details -> failed(action, explain(action, job, details)));
    }

    /** The variables whose values the receipt shows, and which therefore need no masking in the log. */
    private Set<String> shownVariables(RestoreAction action) {
        Stream<EnvReceipt> receipt = Receipts.of(action, restore.status().allActions()).stream();
        return receipt.filter(variable -> variable.value() != null)
                .map(EnvReceipt::name)
                .collect(toSet());
    }

    private boolean isExec(RestoreAction action) {
        return plan.steps().stream()
                .anyMatch(step -> step.name().equals(action.name()) && step.kind() == PlanStep.Action.PostReadyExec);
    }

    private Uni<Optional<Pod>> readExecTarget(RestoreAction action) {
        if (!isExec(action)) {
            return Reads.nothing();
        }
        return pass.api()
                .get(
                        Kind.POD,
                        ObjectKey.of(restore)
                                .sibling(requireNonNull(action.target()).name()));
    }

    private Problem explain(RestoreAction action, ObservedJob job, String details) {
        if (job.failedByPolicy()) {
            return Reason.ClaimEmpty.because(
                    "Its script succeeded, but left a claim without data. Check that the repository holds the Backup's files. Set allowEmptyClaims only if the script is meant to write nothing, or just an empty marker for a postReady step. "
                            + details);
        }
        String caveat =
                isExec(action) ? "\nIf the Job was cut off, its command may still be running in the target Pod." : "";
        return Reason.JobFailed.because(details + caveat);
    }

    private RestoreAction failed(RestoreAction action, Problem cause) {
        return action.withStatus(RestoreAction.State.Failed)
                .withReason(cause.reason().name())
                .withMessage(Text.shorten(cause.message(), MESSAGE_LENGTH))
                .withEndTime(pass.now());
    }

    /** The problem with which a failed action fails its Restore. */
    static Problem problemOf(RestoreAction failed) {
        return Reason.valueOf(requireNonNull(failed.reason()))
                .because("Job %s of step %s failed. %s".formatted(failed.jobName(), failed.name(), failed.message()));
    }
}
