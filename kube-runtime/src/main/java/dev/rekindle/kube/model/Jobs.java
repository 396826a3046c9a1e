package dev.rekindle.kube.model;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.kube.model.internal.JobTemplate;
import dev.rekindle.kube.model.internal.ShellScript;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Questions about a Job's state, and the escaping of text for its command. */
public final class Jobs {
    /** The name of the init container that waits for a Restore's readinessProbe. */
    public static final String PROBE_CONTAINER = "readiness-probe";

    private Jobs() {}

    public static boolean succeeded(Job job) {
        return condition(job, "Complete").isPresent();
    }

    public static boolean failed(Job job) {
        return condition(job, "Failed").isPresent();
    }

    public static Optional<Instant> failedAt(Job job) {
        return condition(job, "Failed").map(JobCondition::getLastTransitionTime).map(Instant::parse);
    }

    public static boolean ended(Job job) {
        return succeeded(job) || failed(job);
    }

    public static boolean suspended(Job job) {
        return Boolean.TRUE.equals(job.getSpec().getSuspend());
    }

    /** Whether the Job can start no Pod, because it is suspended or its parallelism is zero. */
    public static boolean idle(Job job) {
        return suspended(job) || Objects.equals(job.getSpec().getParallelism(), 0);
    }

    /** Whether the Job was created idle and Rekindle has not yet released it. A Job that somebody suspended later is not held. */
    public static boolean held(Job job) {
        return idle(job) && Meta.annotation(job, Labels.RELEASED).isEmpty();
    }

    /** Whether the Job failed because a rule of its podFailurePolicy matched. */
    public static boolean failedByPolicy(Job job) {
        return condition(job, "Failed")
                .filter(failed -> "PodFailurePolicy".equals(failed.getReason()))
                .isPresent();
    }

    /** The reason and message of the Job's Failed condition, or an empty text if it has not failed. */
    public static String failureText(Job job) {
        return condition(job, "Failed")
                .map(failed ->
                        "%s: %s.".formatted(failed.getReason(), requireNonNullElse(failed.getMessage(), "no details")))
                .orElse("");
    }

    private static Optional<JobCondition> condition(Job job, String type) {
        return Stream.ofNullable(job.getStatus())
                .flatMap(status -> status.getConditions().stream())
                .filter(condition -> type.equals(condition.getType()) && "True".equals(condition.getStatus()))
                .findFirst();
    }

    /**
     * Builds a Job that runs one Pod at a time, as root.
     *
     * @deprecated Rekindle builds its own Jobs with an internal class. This method remains for callers of the release.
     */
    @Deprecated
    @SuppressWarnings("InlineMeSuggester") // Inlining would make callers depend on an internal class.
    public static Job running(PodSpec pod, ObjectMeta metadata, Map<String, String> podAnnotations, int backoffLimit) {
        return JobTemplate.around(pod, metadata, podAnnotations, backoffLimit);
    }

    /** Escapes text so that the kubelet passes it on unchanged, instead of expanding {@code $(NAME)} in it. */
    public static String literal(String text) {
        return text.replace("$", "$$");
    }

    /**
     * A container command that runs the container's arguments and, only if they succeed, the epilogue. The arguments
     * reach the program unchanged, and SIGTERM is passed on to it.
     */
    public static List<String> thenRun(String epilogue) {
        return JobTemplate.argumentsThen(new ShellScript(epilogue));
    }

    /** Quotes text as a single shell word. */
    public static String quoted(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }
}
