package dev.rekindle.api.restore;

import dev.rekindle.api.dataprotection.ConnectionCredential;
import dev.rekindle.api.dataprotection.PodSelector;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The Pods that postReady steps work on. */
@ValidationRule(value = "has(self.jobAction) || has(self.execAction)", message = "needs jobAction or execAction")
public record ReadyConfig(
        @Nullable JobAction jobAction,
        @Nullable ExecAction execAction,
        @Nullable ConnectionCredential connectionCredential,
        @Nullable ReadinessProbe readinessProbe) {

    public record JobAction(
            @Required JobTarget target, @Nullable SourcePodPolicy requiredPolicyForAllPodSelection) {}

    public record JobTarget(@Required PodSelector podSelector, List<VolumeMount> volumeMounts) {}

    public record ExecAction(@Required ExecTarget target) {}

    public record ExecTarget(@Required LabelSelector podSelector) {}

    /** A command that has to succeed before each postReady script starts. */
    public record ReadinessProbe(
            @Required ProbeCommand exec,
            @Min(0) long initialDelaySeconds,
            @Min(1) @Default("30") long timeoutSeconds,
            @Min(1) @Default("5") long periodSeconds) {}

    public record ProbeCommand(
            @Required String image, @Required List<String> command) {}

    /** For any ActionSet: jobs go to one Pod with the first labels, or to each, and execs into every Pod with the second. */
    public static ReadyConfig of(
            Map<String, String> forJobs,
            Map<String, String> forExecs,
            boolean jobPerPod,
            List<VolumeMount> mounts,
            @Nullable String accountSecret) {
        PodSelector pods = new PodSelector(
                forJobs, List.of(), jobPerPod ? PodSelector.Strategy.All : PodSelector.Strategy.Any, null, null);
        return new ReadyConfig(
                new JobAction(new JobTarget(pods, mounts), new SourcePodPolicy(SourcePodPolicy.Mapping.OneToOne, null)),
                new ExecAction(new ExecTarget(new LabelSelector(List.of(), forExecs))),
                accountSecret == null
                        ? null
                        : new ConnectionCredential(accountSecret, "username", "password", null, null),
                null);
    }
}
