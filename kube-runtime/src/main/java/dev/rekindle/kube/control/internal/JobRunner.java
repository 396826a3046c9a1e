package dev.rekindle.kube.control.internal;

import static dev.rekindle.kube.Async.each;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.control.Children;
import dev.rekindle.kube.control.Events;
import dev.rekindle.kube.control.ExecAccess;
import dev.rekindle.kube.control.JobLaunch;
import dev.rekindle.kube.control.JobReports;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.internal.Reads;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.DatabasePort;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.Watched;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Creates, releases, follows and deletes the Jobs of a pass's namespace. Every controller runs its Jobs through this
 * class, whatever they do: restore, back up, archive, check a repository or delete files.
 */
public record JobRunner(Pass pass) {
    /**
     * Creates the Job, after the service account that it may need. A Job of that name is adopted if it has the same
     * owner, and refused if not.
     */
    @CheckReturnValue
    public Step<Job> create(Job job, JobImages images) {
        return Step.of(JobLaunch.ensure(pass, job, images));
    }

    /** Gives the owner a warning Event if the script of its new Job reads a port that is unknown. */
    public void warnOfUnknownPort(HasMetadata owner, Job created) {
        DatabasePort.warning(created).ifPresent(warning -> Events.warning(pass, owner, "PortUnknown", warning));
    }

    /**
     * Reads the owner's Job of that name afresh. The value is empty if the name is free, and another owner's Job is
     * refused.
     */
    @CheckReturnValue
    public Step<Optional<Job>> existing(String name, String ownerUid) {
        return Step.from(Children.existing(pass, Kind.JOB, name, ownerUid))
                .decide(found -> found.map(adopted -> adopted.map(Optional::of)).orElse(Verdict.go(Optional.empty())));
    }

    /** Lets an exec Job enter the Pod of that name, and no other Pod. */
    @CheckReturnValue
    public Step<?> allowExec(ObservedJob job, String pod) {
        return Step.of(ExecAccess.grant(pass, job.trimmed().keptFields(), pod));
    }

    /**
     * Starts a Job that was created held. It fails with 409 if the Job has changed since it was read.
     *
     * @param nodes replaces the Pod's node affinity, which Kubernetes allows only if the Job was never resumed
     */
    @CheckReturnValue
    public Uni<Job> release(Job asRead, Optional<NodeAffinity> nodes) {
        Map<String, Object> spec = new HashMap<>();
        spec.put("parallelism", 1);
        // Kueue stops a running Job that it has not admitted at this size, and its script would then run a second time.
        spec.put("suspend", Meta.label(asRead, Labels.KUEUE_QUEUE).isPresent());
        nodes.ifPresent(affinity ->
                spec.put("template", Map.of("spec", Map.of("affinity", Map.of("nodeAffinity", affinity)))));
        Map<String, ?> metadata =
                Map.of("annotations", Map.of(Labels.RELEASED, pass.now().toString()));
        return pass.api().patch(Kind.JOB, asRead, Map.of("metadata", metadata, "spec", spec));
    }

    /** Reads the whole Job afresh. */
    @CheckReturnValue
    public Uni<Optional<Job>> read(String name) {
        return pass.fresh(Kind.JOB, name);
    }

    /** Lists afresh the Jobs that have the label. It fails if one of them cannot be decoded. */
    @CheckReturnValue
    public Uni<List<ObservedJob>> listLabelled(String label, String value) {
        return pass.api()
                .listBeyondDoubt(Kind.JOB, Query.in(pass.namespace()).labelled(label, value), any -> true)
                .map(jobs -> jobs.stream().map(ObservedJob::ofWhole).toList());
    }

    public Optional<ObservedJob> cached(String name) {
        return caches().get(Kind.JOB, name).map(ObservedJob::ofCached).map(this::withPods);
    }

    /** Wraps a Job as the API server has just given it. */
    public ObservedJob observe(Job job) {
        return withPods(ObservedJob.ofWhole(job));
    }

    /** The cached Pods are enough, since a container that has ended for good stays so. */
    private ObservedJob withPods(ObservedJob job) {
        return job.ended()
                ? job
                : job.withPods(Trimmed.keptFieldsOf(caches().tagged(Kind.POD, Watched.about(job.uid()))));
    }

    /** Gives the cached Job if it is as expected, and otherwise reads it afresh. */
    @CheckReturnValue
    public Uni<Optional<ObservedJob>> find(String name, Predicate<ObservedJob> expected) {
        Optional<ObservedJob> cached = cached(name).filter(expected);
        return cached.isPresent() ? just(cached) : read(name).map(found -> found.map(this::observe));
    }

    /** Gives the cached Jobs that the owner controls. */
    public List<ObservedJob> ownedBy(String ownerUid) {
        return caches().tagged(Kind.JOB, Watched.about(ownerUid)).stream()
                .map(ObservedJob::ofCached)
                .map(this::withPods)
                .toList();
    }

    /** Has a change of any Job that the owner controls wake the pass. */
    public void watchOwnedBy(String ownerUid) {
        pass.note(new Topic(Kind.JOB, pass.namespace(), Watched.about(ownerUid)));
    }

    /** Like {@link #ownedBy}, but a change of those Jobs does not wake the pass, and their Pods are not looked at. */
    public List<ObservedJob> peekOwnedBy(String ownerUid) {
        return caches().peekTagged(Kind.JOB, Watched.about(ownerUid)).stream()
                .map(ObservedJob::ofCached)
                .toList();
    }

    /**
     * Goes ahead if the Job has succeeded, and waits, with its progress, until it has ended. If the Job has failed, the
     * refusal's message is its exit code and its last log lines.
     *
     * @param shown the variables whose values people may see; all other values are masked in the log
     */
    @CheckReturnValue
    public Step<ObservedJob> outcome(ObservedJob job, Set<String> shown) {
        return outcome(job, shown, Reads::nothing);
    }

    /**
     * Like {@link #outcome(ObservedJob, Set)}, for a Job that may be an exec Job.
     *
     * @param execTarget reads the Pod that the command ran in, whose variables must be masked too
     */
    @CheckReturnValue
    public Step<ObservedJob> outcome(ObservedJob job, Set<String> shown, Supplier<Uni<Optional<Pod>>> execTarget) {
        if (job.succeeded()) {
            return Step.go(job);
        }
        if (!job.failed()) {
            return Step.waitFor(progress(job));
        }
        return Step.from(failure(job, shown, execTarget.get()))
                .decide(details -> Verdict.refuse(Reason.JobFailed, details));
    }

    /**
     * Gives the exit code and the masked last log lines of a failed Job. The parameters are those of {@link #outcome}.
     */
    @CheckReturnValue
    public Uni<String> failure(ObservedJob failed, Set<String> shown, Uni<Optional<Pod>> execTarget) {
        return execTarget.chain(
                target -> JobReports.failure(pass, failed.trimmed().keptFields(), shown, target));
    }

    /** Gives the masked last log lines of one container of a Job that has ended. */
    @CheckReturnValue
    public Uni<String> output(ObservedJob ended, String container, Set<String> shown) {
        return JobReports.output(pass, ended.trimmed().keptFields(), container, shown);
    }

    /** Says what an unfinished Job is doing, or what it waits for. */
    public Problem progress(ObservedJob job) {
        return JobReports.progress(pass, job.trimmed().keptFields());
    }

    /** Whether the API server has refused to create a Pod for the Job. */
    public boolean wasRefusedPod(ObservedJob job) {
        return JobReports.surroundings(pass).warningsAbout(job.trimmed().keptFields()).stream()
                .anyMatch(warning -> "FailedCreate".equals(warning.getReason()));
    }

    /** Reads afresh the Job's Pod that succeeded, or else its newest Pod. */
    @CheckReturnValue
    public Uni<Optional<Pod>> lastPod(ObservedJob job) {
        return JobReports.lastPod(pass, job.trimmed().keptFields());
    }

    /**
     * Whether the Job mounts a claim that is being deleted. Kubernetes keeps such a claim for as long as a Pod names
     * it, even a Pod that has ended, so the Job has to go.
     */
    public boolean holdsDeletedClaim(ObservedJob job) {
        return job.claimNames().stream()
                .anyMatch(name -> caches().get(Kind.CLAIM, name)
                        .filter(Trimmed::terminating)
                        .isPresent());
    }

    /** Deletes these very Jobs, never namesakes. Their Pods go later. */
    @CheckReturnValue
    public Uni<Void> delete(Collection<ObservedJob> jobs) {
        return each(jobs, job -> pass.api().delete(Kind.JOB, job.trimmed().keptFields()))
                .replaceWithVoid();
    }

    /** Deletes those of the owner's cached Jobs that are unwanted, and gives them. */
    @CheckReturnValue
    public Uni<List<ObservedJob>> deleteOwned(String ownerUid, Predicate<ObservedJob> unwanted) {
        List<ObservedJob> jobs = ownedBy(ownerUid).stream().filter(unwanted).toList();
        return delete(jobs).replaceWith(jobs);
    }

    /**
     * Deletes the owner's Jobs whose Pods run on after their scripts, and would keep their volumes from the next Job.
     *
     * @param recordedAsEnded the UIDs of the Jobs whose results are on record. No other Job is deleted
     */
    @CheckReturnValue
    public Uni<List<ObservedJob>> deleteOutlivingScripts(String ownerUid, Set<String> recordedAsEnded) {
        return deleteOwned(ownerUid, job -> job.outlivesScript() && recordedAsEnded.contains(job.uid()));
    }

    /**
     * For a Job that has failed or cannot start, and may simply run again. The Job and its log stay for the delay. It is
     * then deleted, so that the next pass creates it anew.
     */
    @CheckReturnValue
    public Uni<Next> retryAfter(ObservedJob failed, Duration delay) {
        Instant retry = Jobs.failedAt(failed.trimmed().keptFields())
                .orElse(failed.created())
                .plus(delay);
        return pass.now().isBefore(retry)
                ? just(Next.atLatest(Optional.of(retry), pass.now()))
                : delete(List.of(failed)).replaceWith(Next.ON_CHANGE);
    }

    private Caches caches() {
        return new Caches(pass);
    }
}
