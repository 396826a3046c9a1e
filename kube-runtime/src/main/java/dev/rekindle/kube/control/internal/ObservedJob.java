package dev.rekindle.kube.control.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.internal.ScriptEnd;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobStatus;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A Job, from the cache or from a fresh read. It answers only the questions that a trimmed Job can answer too. */
public final class ObservedJob {
    private final Job job;

    private final Optional<ScriptEnd> scriptEnd;

    private ObservedJob(Job job, Optional<ScriptEnd> scriptEnd) {
        this.scriptEnd = scriptEnd;
        this.job = job;
    }

    /** Wraps a Job as the API server has just given it. */
    public static ObservedJob ofWhole(Job job) {
        return new ObservedJob(job, Optional.empty());
    }

    public static ObservedJob ofCached(Trimmed<Job> job) {
        return new ObservedJob(job.keptFields(), Optional.empty());
    }

    /** The same Job, which counts as ended if its Pods show that only an injected container keeps it running. */
    ObservedJob withPods(List<Pod> pods) {
        return new ObservedJob(job, ScriptEnd.of(job, pods));
    }

    /** Whether the Job's Pod runs on although its script has ended. It goes only when the Job is deleted. */
    public boolean outlivesScript() {
        return scriptEnd.isPresent();
    }

    public String name() {
        return Meta.name(job);
    }

    public String uid() {
        return Meta.uid(job);
    }

    public Instant created() {
        return Meta.created(job);
    }

    public ObjectReference reference() {
        return Meta.reference(job);
    }

    public boolean terminating() {
        return Meta.terminating(job);
    }

    public boolean controlledBy(String ownerUid) {
        return Meta.controlledBy(job, ownerUid);
    }

    /** Whether the Job's label {@link Labels#JOB_ROLE} has this value. */
    public boolean hasRole(String role) {
        return Meta.hasLabel(job, Labels.JOB_ROLE, role);
    }

    public List<String> claimNames() {
        return Pods.claimNames(job.getSpec().getTemplate().getSpec());
    }

    public boolean succeeded() {
        return scriptEnd.map(ScriptEnd::succeeded).orElseGet(() -> Jobs.succeeded(job));
    }

    public boolean failed() {
        return scriptEnd.map(end -> !end.succeeded()).orElseGet(() -> Jobs.failed(job));
    }

    /** Whether the Job failed with the exit code that its Pod failure policy names. */
    public boolean failedByPolicy() {
        return scriptEnd.map(end -> end.failsByPolicyOf(job)).orElseGet(() -> Jobs.failedByPolicy(job));
    }

    public boolean ended() {
        return succeeded() || failed();
    }

    /** Whether the Job has yet to get its first Pod, as when a quota or Pod Security refuses that Pod. */
    public boolean neverHadPod() {
        JobStatus status = requireNonNullElse(job.getStatus(), new JobStatus());
        return !ended()
                && Stream.of(status.getActive(), status.getFailed(), status.getSucceeded(), status.getTerminating())
                        .allMatch(count -> count == null || count == 0);
    }

    public boolean idle() {
        return Jobs.idle(job);
    }

    /** Whether the Job awaits its first release. A cached Job may say so just after that release too. */
    public boolean awaitsRelease() {
        return Jobs.held(job);
    }

    public Trimmed<Job> trimmed() {
        return Trimmed.of(job);
    }
}
