package dev.rekindle.api.bus.internal;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.RestoreDrill;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Optional;

/** What a RestoreDrill asks of the controllers that read Backups and build Jobs. */
public final class DrillQuestions {
    /** Ops to Restore: what does this run restore? Consent is checked as for a Restore. */
    public static final Address<PlanQuestion, Verdict<DrillPlan>> PLAN = new Address<>("rekindle.restore.plan-drill");

    /** Ops to dispatch: run this Job for the current run. The answer waits, with the Job's progress, until the Job has ended. */
    public static final Address<JobOrder, Verdict<JobEnd>> RUN_JOB = new Address<>("rekindle.dispatch.drill-job");

    /** The value of the label rekindle.dev/job-role on a check. */
    public static final String CHECK = "DrillCheck";

    /** The value of that label on a scratch server. */
    public static final String SCRATCH_SERVER = "DrillScratchServer";

    /** The port on which a scratch server is told to listen. */
    public static final int SCRATCH_PORT = 15_432;

    private DrillQuestions() {}

    /**
     * A run that is about to start.
     *
     * @param runName the name that the run's claims begin with
     * @param draw a number that is not negative, which decides a random point
     */
    public record PlanQuestion(Waiter waiter, RestoreDrill drill, String runName, long draw) {}

    /**
     * A check or a scratch server, as the role in the metadata says.
     *
     * @param login the Secret with the keys username and password, for a scratch server or for the server below
     * @param server the Pod of a recovered CloudNativePG Cluster, which the check connects to
     */
    public record JobOrder(
            Waiter waiter, RestoreDrill drill, ObjectMeta metadata, Optional<String> login, Optional<Pod> server) {}

    /**
     * How a Job ended.
     *
     * @param failure the exit code and the last log lines, if the Job failed
     * @param output the last log lines alone
     */
    public record JobEnd(Optional<String> failure, String output) {}
}
