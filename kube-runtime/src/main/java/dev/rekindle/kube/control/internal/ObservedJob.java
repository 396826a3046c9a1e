package dev.rekindle.kube.control.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Instant;
import java.util.List;

/** A Job, from the cache or from a fresh read. It answers only the questions that a trimmed Job can answer too. */
public final class ObservedJob {
    private final Job job;
    private final boolean whole;

    private ObservedJob(Job job, boolean whole) {
        this.job = job;
        this.whole = whole;
    }

    /** Wraps a Job as the API server has just given it. */
    public static ObservedJob ofWhole(Job job) {
        return new ObservedJob(job, true);
    }

    public static ObservedJob ofCached(Trimmed<Job> job) {
        return new ObservedJob(job.keptFields(), false);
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
        return Jobs.succeeded(job);
    }

    public boolean failed() {
        return Jobs.failed(job);
    }

    /** Whether the Job failed with the exit code that its Pod failure policy names. */
    public boolean failedByPolicy() {
        return Jobs.failedByPolicy(job);
    }

    public boolean ended() {
        return Jobs.ended(job);
    }

    public boolean suspended() {
        return Jobs.suspended(job);
    }

    /**
     * Whether the Job is known to await its first release. A cached Job lacks the annotation that records a release, so
     * the answer for a cached Job is always no.
     */
    public boolean awaitsRelease() {
        return whole && Jobs.held(job);
    }

    public Trimmed<Job> trimmed() {
        return Trimmed.of(job);
    }
}
