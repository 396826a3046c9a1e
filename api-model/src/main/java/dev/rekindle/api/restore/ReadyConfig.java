package dev.rekindle.api.restore;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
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
        @JsonPropertyDescription("The target Pods of the ActionSet's job steps.") @Nullable
        JobAction jobAction,

        @JsonPropertyDescription("The target Pods of the ActionSet's exec steps.") @Nullable
        ExecAction execAction,

        @JsonPropertyDescription("The Secret behind DP_DB_USER and DP_DB_PASSWORD.") @Nullable
        ConnectionCredential connectionCredential,

        @JsonPropertyDescription(
                "A command that must succeed before each postReady script starts. It is tried until it succeeds.")
        @Nullable
        ReadinessProbe readinessProbe) {

    public record JobAction(
            @JsonPropertyDescription("The Pods that the Jobs connect to.") @Required
            JobTarget target,

            @JsonPropertyDescription(
                    "Which source Pod's copy each target Pod gets, where the Backup holds one copy for each Pod.")
            @Nullable
            SourcePodPolicy requiredPolicyForAllPodSelection) {}

    public record JobTarget(
            @JsonPropertyDescription(
                    "Chooses the target Pods. With strategy Any, later steps keep to the first step's Pod while it matches.")
            @Required
            PodSelector podSelector,

            @JsonPropertyDescription(
                    "Volumes of the target Pod to mount in the Job, for a step with runOnTargetPodNode.")
            List<VolumeMount> volumeMounts) {}

    public record ExecAction(
            @JsonPropertyDescription("The Pods that the commands run in.") @Required
            ExecTarget target) {}

    public record ExecTarget(
            @JsonPropertyDescription("An exec step runs in every Pod that matches.") @Required
            LabelSelector podSelector) {}

    /** A command that has to succeed before each postReady script starts. */
    public record ReadinessProbe(
            @JsonPropertyDescription("The command, and the image that runs it.") @Required
            ProbeCommand exec,

            @JsonPropertyDescription("How long to wait before the first try.") @Min(0)
            long initialDelaySeconds,

            @JsonPropertyDescription("How long one try may take.") @Min(1) @Default("30")
            long timeoutSeconds,

            @JsonPropertyDescription("The pause between tries.") @Min(1) @Default("5")
            long periodSeconds) {}

    public record ProbeCommand(
            @JsonPropertyDescription("The image, which needs /bin/sh and sleep.") @Required
            String image,

            @JsonPropertyDescription("The command and its arguments.") @Required
            List<String> command) {}

    /** A configuration that suits any ActionSet. Job steps go to one Pod with the labels {@code forJobs}, or with
     * {@code jobPerPod} to each such Pod. Exec steps run in every Pod with the labels {@code forExecs}. */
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
