package dev.rekindle.deploy.forecast;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Buildable;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a Restore or OpsRequest would do if it were created now.
 *
 * @param problem why it would wait or be refused
 * @param decidedLater what cannot be known yet
 * @param restores those that an OpsRequest would create
 */
@Buildable
public record Forecast(
        String kind,
        String namespace,
        String name,
        Outcome outcome,
        @Nullable Problem problem,
        @Nullable String restoreTime,
        @Nullable RestorePlan plan,
        List<PlannedJob> jobs,
        @Nullable ScaleOutPlan scaleOut,
        @Nullable NewClusterPlan newCluster,
        List<Forecast> restores,
        List<String> decidedLater)
        implements ForecastBuilder.With {

    /** From best to worst. */
    public enum Outcome {
        Run,
        Wait,
        Refuse
    }

    /** One Job. Its Pod and image are absent while no Pod can be chosen. */
    public record PlannedJob(
            String step,
            String backupName,
            @Nullable String sourcePod,
            Map<String, String> claims,
            @Nullable String targetPod,
            @Nullable String image,
            List<EnvReceipt> env) {}

    static Forecast of(HasMetadata request) {
        return ForecastBuilder.builder()
                .kind(request.getKind())
                .namespace(request.getMetadata().getNamespace())
                .name(Meta.name(request))
                .outcome(Outcome.Run)
                .build();
    }

    /** Takes the verdict's outcome and problem, if that outcome is worse than the outcome so far. */
    Forecast given(Verdict<?> verdict) {
        return given(
                verdict.match(value -> Outcome.Run, wait -> Outcome.Wait, refusal -> Outcome.Refuse),
                verdict.obstacle().orElse(null));
    }

    Forecast given(Outcome other, @Nullable Problem why) {
        return other.compareTo(outcome) > 0 ? withOutcome(other).withProblem(why) : this;
    }

    /** Adds the forecasts of a request's Restores, and takes the worst of their outcomes. */
    Forecast including(List<Forecast> children) {
        Forecast whole = withRestores(children);
        for (Forecast child : children) {
            whole = whole.given(child.outcome(), child.problem());
        }
        return whole;
    }

    Forecast later(String note) {
        return withDecidedLater(
                Stream.concat(decidedLater.stream(), Stream.of(note)).distinct().toList());
    }

    /** Goes on with the step's value, or ends with its wait or refusal. */
    <T> Uni<Forecast> then(Step<T> step, Function<T, Uni<Forecast>> next) {
        return step.verdict()
                .chain(verdict -> verdict instanceof Verdict.Go<T> go ? next.apply(go.value()) : just(given(verdict)));
    }

    Forecast adding(List<PlannedJob> more) {
        return withJobs(Stream.concat(jobs.stream(), more.stream()).toList());
    }
}
