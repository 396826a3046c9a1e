package dev.rekindle.kube.model.internal;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.internal.PodSettings.Placement;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodReadinessGate;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpecBuilder;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.JobSpec;
import io.fabric8.kubernetes.api.model.batch.v1.PodFailurePolicyBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.PodFailurePolicyRule;
import io.fabric8.kubernetes.api.model.batch.v1.PodFailurePolicyRuleBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds every Job that Rekindle creates, and the Job's Pod. A caller says what its Job needs; whatever applies to all
 * Jobs belongs in {@link #build}, or in {@link PodSettings} if it is a choice about the Pod.
 *
 * <p>The Pod has one main container, which does the work. Volumes and init containers keep the order of the calls.
 */
public final class JobTemplate {
    private static final ShellScript RUN_ARGUMENTS = ShellScript.load(JobTemplate.class, "run-arguments.sh");

    private final PodSpec pod;
    private final JobImages images;
    private final JobSpec spec = new JobSpec();
    private Map<String, String> podAnnotations = Map.of();
    private Map<String, String> jobOnlyLabels = Map.of();
    private Map<String, String> podOnlyLabels = Map.of();
    private String restartPolicy = "Never";
    private RunAs user = RunAs.ROOT;
    private Placement placement = Placement.FREE;
    private Optional<String> singleNodeClaim = Optional.empty();
    private boolean keepsVolumeModes;
    private boolean safeToRepeat;

    public JobTemplate(Container main, JobImages images) {
        this(new PodSpecBuilder().withContainers(main).build(), images);
    }

    private JobTemplate(PodSpec pod, JobImages images) {
        this.pod = pod;
        this.images = images;
    }

    /** Builds a Job around a finished Pod, without the administrator's settings. Only {@code Jobs.running} needs this. */
    public static Job around(PodSpec pod, ObjectMeta metadata, Map<String, String> podAnnotations, int backoffLimit) {
        JobTemplate template = new JobTemplate(pod, new JobImages("", ""));
        return template.assemble(
                        metadata,
                        metadata.getLabels(),
                        podAnnotations,
                        template.basePod().build(),
                        backoffLimit)
                .build();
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

    /** Replaces the command of the init container of that name, if there is one. */
    public JobTemplate initCommand(String name, List<String> command) {
        pod.getInitContainers().stream()
                .filter(container -> container.getName().equals(name))
                .forEach(container -> container.setCommand(command));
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
        if (repo.mounted() && !"ReadWriteMany".equals(repo.getSpec().config().get("accessMode"))) {
            singleNodeClaim = Optional.ofNullable(repo.accessName()).map(Names::fit);
        }
        return this;
    }

    /** Makes every mount of a claim read-only. */
    public JobTemplate readOnlyClaims() {
        pod.getVolumes().stream()
                .flatMap(volume -> Stream.ofNullable(volume.getPersistentVolumeClaim()))
                .forEach(claim -> claim.setReadOnly(true));
        return this;
    }

    /** Has Kubernetes delete the Job once it has ended, for a Job that no controller cleans up after. */
    public JobTemplate deletedOnceEnded() {
        spec.setTtlSecondsAfterFinished(60);
        return this;
    }

    /** Lets the Pod run on the tainted nodes that the target Pod may run on. */
    public JobTemplate tolerationsOf(Pod target) {
        return tolerations(target.getSpec().getTolerations());
    }

    public JobTemplate tolerations(List<Toleration> tolerations) {
        pod.setTolerations(tolerations);
        return this;
    }

    /** Without this call, the Job runs as root. */
    public JobTemplate runAs(RunAs chosen) {
        user = chosen;
        return this;
    }

    /**
     * Has the kubelet give a volume to the Pod's group only if the volume's top folder does not belong to that group
     * yet. Otherwise each Job would open up the files that the Job before it restored, which a database may refuse.
     */
    public JobTemplate keepVolumeModes() {
        keepsVolumeModes = true;
        return this;
    }

    /** Runs the Pod on the target Pod's node, with some of its volumes. {@link DataAccess#joinTarget} has the rules. */
    public Verdict<JobTemplate> shareVolumesOf(Pod target, List<VolumeMount> mounts) {
        placement = Placement.BESIDE_TARGET;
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
            placement = Placement.PINNED;
        }
        return this;
    }

    /** Keeps the administrator's tolerations and node selector off a Job whose {@link #scheduling} is a workload's. */
    public JobTemplate placedByWorkloadAlone() {
        placement = Placement.WORKLOAD;
        return this;
    }

    /** Adds labels to the Job, and not to its Pod, which Services and disruption budgets would select by them. */
    public JobTemplate jobOnlyLabels(Map<String, String> labels) {
        jobOnlyLabels = labels;
        return this;
    }

    public JobTemplate podOnlyLabels(Map<String, String> labels) {
        podOnlyLabels = labels;
        return this;
    }

    /** Starts a new Pod after an eviction, even though the Job has no retries. */
    public JobTemplate safeToRepeat() {
        safeToRepeat = true;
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

    /**
     * Holds the Job until it is released. It is suspended, and it may run no Pod, so that it also stays idle if a queue
     * such as Kueue resumes it.
     */
    public JobTemplate held() {
        spec.setSuspend(true);
        spec.setParallelism(0);
        spec.setCompletions(1);
        return this;
    }

    /**
     * A text that changes when the Pod does, its user and the administrator's template included. The defaults are not
     * part of it, so that an upgrade does not change it.
     */
    public String fingerprint() {
        return Json.write(pod)
                + (user.isRoot() ? "" : user.text())
                + (admin().equals(AdminTemplate.NONE) ? "" : Json.write(admin()));
    }

    private AdminTemplate admin() {
        return images.podTemplate();
    }

    /** Builds a Job that runs one Pod at a time, with the administrator's settings. The Pod gets the Job's labels. */
    public Job build(ObjectMeta metadata, int backoffLimit) {
        Map<String, String> labels = Overlay.ofMaps(admin().metadata().labels(), metadata.getLabels());
        Map<String, String> podLabels = Overlay.ofMaps(podOnlyLabels, labels);
        singleNodeClaim.ifPresent(claim -> podLabels.put(Labels.REPOSITORY_CLAIM, claim));
        JobBuilder job = assemble(
                metadata.edit()
                        .withLabels(Overlay.ofMaps(jobOnlyLabels, labels))
                        .build(),
                podLabels,
                Overlay.ofMaps(admin().metadata().annotations(), podAnnotations),
                finishedPod(),
                backoffLimit);
        // A Job that may be retried is safe to run again. Kubernetes allows no such policy where the kubelet restarts.
        boolean outlivesEvictions = (safeToRepeat || backoffLimit > 0) && restartPolicy.equals("Never");
        return images.applyTo((outlivesEvictions ? ignoringDisruptions(job) : job).build());
    }

    /** The rule comes first, since the exit code of a container that was evicted says nothing about its work. */
    private static JobBuilder ignoringDisruptions(JobBuilder job) {
        PodFailurePolicyRule rule = new PodFailurePolicyRuleBuilder()
                .withAction("Ignore")
                .addNewOnPodCondition("True", "DisruptionTarget")
                .build();
        return job.editSpec()
                .editOrNewPodFailurePolicy()
                .addToRules(0, rule)
                .endPodFailurePolicy()
                .endSpec();
    }

    private JobBuilder assemble(
            ObjectMeta metadata,
            Map<String, String> podLabels,
            Map<String, String> annotations,
            PodSpec finished,
            int backoffLimit) {
        PodTemplateSpec template = new PodTemplateSpecBuilder()
                .withNewMetadata()
                .withLabels(podLabels)
                .withAnnotations(annotations)
                .endMetadata()
                .withSpec(finished)
                .build();
        return new JobBuilder()
                .withMetadata(metadata)
                .withNewSpecLike(spec)
                .withBackoffLimit(backoffLimit)
                // Otherwise a replacement Pod starts while its predecessor still writes.
                .withPodReplacementPolicy("Failed")
                .withTemplate(template)
                .endSpec();
    }

    private PodSpecBuilder basePod() {
        return pod.edit()
                .withRestartPolicy(restartPolicy)
                .withEnableServiceLinks(false)
                .withAutomountServiceAccountToken(pod.getServiceAccountName() != null)
                .withSecurityContext(settings().securityContext());
    }

    private PodSpec finishedPod() {
        PodSettings settings = settings();
        return basePod()
                .withPriorityClassName(admin().spec().priorityClassName())
                .withInitContainers(settings.completed(pod.getInitContainers()))
                .withContainers(settings.completed(pod.getContainers()))
                .addAllToTolerations(settings.addedTolerations())
                .withNodeSelector(settings.nodeSelector())
                .withAffinity(settings.affinity())
                .build();
    }

    private PodSettings settings() {
        return new PodSettings(pod, images, user, placement, singleNodeClaim, keepsVolumeModes);
    }
}
