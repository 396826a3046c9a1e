package dev.rekindle.kube.model.internal;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.JobImages;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodReadinessGate;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpecBuilder;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.JobSpec;
import io.fabric8.kubernetes.api.model.batch.v1.PodFailurePolicyBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Builds every Job that Rekindle creates, and the Job's Pod. A caller says what its Job needs; whatever applies to all
 * Jobs belongs in {@link #build}.
 *
 * <p>The Pod has one main container, which does the work. Volumes and init containers keep the order of the calls.
 */
public final class JobTemplate {
    private static final ShellScript RUN_ARGUMENTS = ShellScript.load(JobTemplate.class, "run-arguments.sh");

    private final PodSpec pod;
    private final JobImages images;
    private final JobSpec spec = new JobSpec();
    private Map<String, String> podAnnotations = Map.of();
    private String restartPolicy = "Never";

    public JobTemplate(Container main, JobImages images) {
        this(new PodSpecBuilder().withContainers(main).build(), images);
    }

    private JobTemplate(PodSpec pod, JobImages images) {
        this.pod = pod;
        this.images = images;
    }

    /** Builds a Job around a finished Pod, without the administrator's settings. Only {@code Jobs.running} needs this. */
    public static Job around(PodSpec pod, ObjectMeta metadata, Map<String, String> podAnnotations, int backoffLimit) {
        return new JobTemplate(pod, new JobImages("", ""))
                .podAnnotations(podAnnotations)
                .assemble(metadata, backoffLimit);
    }

    /** Starts a container for a Job's Pod. */
    public static ContainerBuilder container(String name, String image, List<String> command) {
        return new ContainerBuilder()
                .withName(name)
                .withImage(image)
                .withImagePullPolicy("IfNotPresent")
                .withCommand(command);
    }

    /** The command that runs a container's arguments and then, only if they succeed, the epilogue. */
    public static List<String> argumentsThen(ShellScript epilogue) {
        return RUN_ARGUMENTS.followedBy(epilogue).commandWithArguments();
    }

    /** A copy of the main container as it is now, with the mounts that have been added. */
    public Container mainContainer() {
        return main().edit().build();
    }

    private Container main() {
        return pod.getContainers().get(0);
    }

    /** Runs a script after the main container's command has succeeded. */
    public JobTemplate thenRun(ShellScript epilogue) {
        main().setArgs(main().getCommand());
        main().setCommand(argumentsThen(epilogue));
        return this;
    }

    public JobTemplate initContainer(Container container) {
        pod.getInitContainers().add(container);
        return this;
    }

    /** Adds an init container that keeps running beside the main container, and is stopped after it. */
    public JobTemplate sidecar(Container container) {
        return initContainer(container.edit().withRestartPolicy("Always").build());
    }

    /** Runs the Pod under a ServiceAccount, with that account's API token. A null or empty name means none. */
    public JobTemplate serviceAccount(@Nullable String name) {
        pod.setServiceAccountName(name == null || name.isEmpty() ? null : name);
        return this;
    }

    public JobTemplate mount(Volume volume, String path) {
        DataAccess.mount(pod, volume, path, false);
        return this;
    }

    public JobTemplate mountReadOnly(Volume volume, String path) {
        DataAccess.mount(pod, volume, path, true);
        return this;
    }

    /** Gives the main container datasafed, and the repository's claim or configuration. */
    public JobTemplate repository(BackupRepo repo) {
        DataAccess.attachRepository(pod, repo, images.datasafed());
        return this;
    }

    /** Lets the Pod run on the tainted nodes that the target Pod may run on. */
    public JobTemplate tolerationsOf(Pod target) {
        pod.setTolerations(target.getSpec().getTolerations());
        return this;
    }

    /** Runs the Pod on the target Pod's node, with some of its volumes. {@link DataAccess#joinTarget} has the rules. */
    public Verdict<JobTemplate> shareVolumesOf(Pod target, List<VolumeMount> mounts) {
        return Verdict.unless(DataAccess.joinTarget(pod, target, mounts), this);
    }

    public JobTemplate scheduling(PrepareDataConfig.Scheduling rules) {
        pod.setAffinity(rules.affinity());
        pod.setTolerations(rules.tolerations());
        pod.setTopologySpreadConstraints(rules.topologySpreadConstraints());
        pod.setNodeSelector(rules.nodeSelector());
        pod.setSchedulerName(rules.schedulerName());
        // The Pod's nodeName would bypass the scheduler, and a claim that waits for its first consumer would never
        // bind.
        if (rules.nodeName() != null && !rules.nodeName().isEmpty()) {
            DataAccess.pinToNode(pod, rules.nodeName());
        }
        return this;
    }

    /** Keeps the Pod out of every Service, by a readiness gate that nothing opens. */
    public JobTemplate neverReady() {
        pod.setReadinessGates(List.of(new PodReadinessGate("rekindle.dev/serves-traffic")));
        return this;
    }

    public JobTemplate podAnnotations(Map<String, String> annotations) {
        podAnnotations = annotations;
        return this;
    }

    /** Limits each try, from the start of its Pod. */
    public JobTemplate podDeadlineSeconds(long seconds) {
        pod.setActiveDeadlineSeconds(seconds);
        return this;
    }

    /** Limits the whole Job, including any time in which it has no Pod. */
    public JobTemplate jobDeadline(Duration deadline) {
        spec.setActiveDeadlineSeconds(deadline.toSeconds());
        return this;
    }

    /** Fails the Job without a retry if the main container exits with this code. */
    public JobTemplate failOnExitCode(int code) {
        spec.setPodFailurePolicy(new PodFailurePolicyBuilder()
                .addNewRule()
                .withAction("FailJob")
                .withNewOnExitCodes()
                .withContainerName(main().getName())
                .withOperator("In")
                .withValues(code)
                .endOnExitCodes()
                .endRule()
                .build());
        return this;
    }

    /** Has the kubelet restart a failed container in the same Pod, which works even while no operator runs. */
    public JobTemplate restartOnFailure() {
        restartPolicy = "OnFailure";
        return this;
    }

    public JobTemplate suspended() {
        spec.setSuspend(true);
        return this;
    }

    /** The Pod as the caller has described it so far, as JSON. What {@link #build} adds is not part of it. */
    public String podJson() {
        return Json.write(pod);
    }

    /** Builds a Job that runs one Pod at a time, with the administrator's settings. The Pod gets the Job's labels. */
    public Job build(ObjectMeta metadata, int backoffLimit) {
        return images.applyTo(assemble(metadata, backoffLimit));
    }

    private Job assemble(ObjectMeta metadata, int backoffLimit) {
        PodTemplateSpec template = new PodTemplateSpecBuilder()
                .withNewMetadata()
                .withLabels(metadata.getLabels())
                .withAnnotations(podAnnotations)
                .endMetadata()
                .withSpec(podWithDefaults())
                .build();
        return new JobBuilder()
                .withMetadata(metadata)
                .withNewSpecLike(spec)
                .withBackoffLimit(backoffLimit)
                // Otherwise a replacement Pod starts while its predecessor still writes.
                .withPodReplacementPolicy("Failed")
                .withTemplate(template)
                .endSpec()
                .build();
    }

    private PodSpec podWithDefaults() {
        return pod.edit()
                .withRestartPolicy(restartPolicy)
                .withEnableServiceLinks(false)
                .withAutomountServiceAccountToken(pod.getServiceAccountName() != null)
                // Addons' scripts expect to run as root.
                .withNewSecurityContext()
                .withRunAsUser(0L)
                .endSecurityContext()
                .build();
    }
}
