package dev.rekindle.dp.restore;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;
import static java.util.function.Predicate.not;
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
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Learns how the recorded Jobs of a Restore have ended. */
record JobOutcomes(Pass pass, Restore restore, RestorePlan plan) {

    /** Every action, brought up to date, and the Jobs of those that were under way. */
    record Seen(List<RestoreAction> actions, List<Job> jobs) {}

    /** An action that has ended is never looked at again. */
    Uni<Seen> current() {
        List<RestoreAction> actions = restore.status().allActions();
        return each(
                        actions,
                        action -> action.status() == RestoreAction.State.Processing
                                ? job(action)
                                : just(Optional.<Job>empty()))
                .chain(jobs -> each(
                                IntStream.range(0, actions.size()).boxed().toList(),
                                index -> updated(actions.get(index), jobs.get(index)))
                        .map(now -> new Seen(
                                Receipts.brief(now),
                                jobs.stream().flatMap(Optional::stream).toList())));
    }

    /** The recorded Job, never a namesake. It may be trimmed, unless it is suspended: a cache can be behind our own release. */
    Uni<Optional<Job>> job(RestoreAction action) {
        Predicate<Job> recorded = job -> Meta.uid(job).equals(action.jobUid());
        return pass.confirmed(
                        Kind.JOB, ObjectKey.of(restore).sibling(action.jobName()), recorded.and(not(Jobs::suspended)))
                .map(found -> found.filter(recorded));
    }

    private Uni<RestoreAction> updated(RestoreAction action, Optional<Job> found) {
        if (action.status() != RestoreAction.State.Processing) {
            return just(action);
        }
        if (found.filter(job -> Jobs.ended(job) || !Meta.terminating(job)).isEmpty()) {
            return just(
                    failed(
                            action,
                            Reason.JobVanished,
                            "It was deleted before its end was seen, so nobody knows how far it came, and it is not run again. Check the destination, then create the request again."));
        }
        Job job = found.get();
        if (Jobs.succeeded(job)) {
            return just(action.withStatus(RestoreAction.State.Completed).withEndTime(pass.now()));
        }
        if (!Jobs.failed(job)) {
            return just(action);
        }
        boolean exec = plan.steps().stream()
                .anyMatch(step -> step.name().equals(action.name()) && step.kind() == PlanStep.Action.PostReadyExec);
        Set<String> shown = Receipts.of(action, restore.status().allActions()).stream()
                .filter(variable -> variable.value() != null)
                .map(EnvReceipt::name)
                .collect(toSet());
        return (exec
                        ? pass.api()
                                .get(
                                        Kind.POD,
                                        ObjectKey.of(restore)
                                                .sibling(requireNonNull(action.target())
                                                        .name()))
                        : just(Optional.<Pod>empty()))
                .chain(target -> JobReports.failure(pass, job, shown, target))
                .map(details -> Jobs.failedByPolicy(job)
                        ? failed(
                                action,
                                Reason.ClaimEmpty,
                                "Its script succeeded, but left a claim without data. Check that the repository holds the Backup's files, or set allowEmptyClaims. "
                                        + details)
                        : failed(
                                action,
                                Reason.JobFailed,
                                details
                                        + (exec
                                                ? "\nIf the Job was cut off, its command may still be running in the target Pod."
                                                : "")));
    }

    private RestoreAction failed(RestoreAction action, Reason reason, String message) {
        return action.withStatus(RestoreAction.State.Failed)
                .withReason(reason.name())
                .withMessage(Text.shorten(message, 1400))
                .withEndTime(pass.now());
    }

    static Problem problemOf(RestoreAction failed) {
        return Reason.valueOf(requireNonNull(failed.reason()))
                .because("Job %s of step %s failed. %s".formatted(failed.jobName(), failed.name(), failed.message()));
    }
}
