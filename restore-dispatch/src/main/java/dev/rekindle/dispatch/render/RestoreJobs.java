package dev.rekindle.dispatch.render;

import static dev.rekindle.api.decision.Verdict.go;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.dispatch.render.internal.WorkloadPlacement;
import dev.rekindle.dispatch.verify.VerifiedTarget;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Execs;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Variables;
import dev.rekindle.kube.model.internal.JobTemplate;
import dev.rekindle.kube.model.internal.RunAs;
import dev.rekindle.kube.model.internal.ShellScript;
import dev.rekindle.kube.model.internal.Volumes;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Builds the Job for one slot of a Restore's step: one set of claims, or one target Pod. */
public record RestoreJobs(StepOrder order, StepOrder.Slot slot, JobImages images) {
    private static final String CONTAINER = "restore";
    private static final String EXTRAS_ANNOTATION = "dataprotection.kubeblocks.io/backup-extras";
    private static final int PREPARE_DATA_RETRIES = 1;
    private static final int POST_READY_RETRIES = 0;

    /**
     * The Job's name, which differs for each Restore, step and destination. A replaced target Pod is a new destination.
     */
    public String name() {
        String step = order.step().name().toLowerCase(Locale.ROOT);
        String destination = slot.target() == null
                ? Integer.toString(slot.index())
                : Names.digest(slot.target().uid()).substring(0, 8);
        return Names.fit("restore-%s-%s-%s-%s"
                .formatted(step, Names.uid8(order.restore()), order.step().backupName(), destination));
    }

    /** The Job of a prepareData step, which fills the slot's claims. */
    public Verdict<Job> prepareData() {
        return environment().map(JobEnvironment::withoutTargetPod).then(this::prepareDataJob);
    }

    private Verdict<Job> prepareDataJob(Environment environment) {
        ActionSet.JobStep script =
                requireNonNull(order.sources().actionSet().restoreSteps().prepareData());
        Receipt receipt = new Receipt(null, List.of(), environment.receipt());
        return scriptTemplate(script, environment, List.of())
                .map(this::mountClaims)
                .map(this::schedule)
                .map(this::failOnEmptyClaims)
                .then(template -> ownerOfRestoredFiles().map(template::runAs))
                .map(template -> build(template.jobOnlyLabels(claimLabels()), PREPARE_DATA_RETRIES, receipt));
    }

    /** The Restore may name the user. Otherwise it is the user of the database that the chain's base was taken from. */
    private Verdict<RunAs> ownerOfRestoredFiles() {
        if (namesUser()) {
            return RunAs.recordedOn(order.restore());
        }
        StepOrder.Sources sources = order.sources();
        return RunAs.needsRoot(sources.actionSet())
                ? go(RunAs.ROOT)
                : RunAs.recordedOn(requireNonNullElse(sources.base(), sources.backup()));
    }

    private Verdict<RunAs> userBeside(Pod target) {
        StepOrder.Sources sources = order.sources();
        return namesUser()
                ? RunAs.recordedOn(order.restore())
                : RunAs.beside(target, sources.actionSet(), sources.backup(), sources.repo());
    }

    private boolean namesUser() {
        return Meta.annotation(order.restore(), Labels.RUN_AS).isPresent();
    }

    private JobTemplate mountClaims(JobTemplate template) {
        for (StepOrder.ClaimMount mount : slot.mounts()) {
            String volume = Names.fit("dp-claim-" + mount.claimName());
            template.mount(Volumes.ofClaim(volume, mount.claimName()), mount.mountPath());
        }
        // The administrator's template may add a label that a Service selects.
        return template.neverReady();
    }

    private JobTemplate schedule(JobTemplate template) {
        Optional.ofNullable(spec().prepareDataConfig())
                .map(PrepareDataConfig::schedulingSpec)
                .ifPresent(rules -> template.scheduling(rulesForJob(rules))
                        .podOnlyLabels(WorkloadPlacement.labelsForJob(rules, workloadLabels())));
        boolean forAWorkload = Meta.label(order.restore(), Labels.OPS_UID).isPresent();
        return forAWorkload ? template.placedByWorkloadAlone() : template;
    }

    private PrepareDataConfig.Scheduling rulesForJob(PrepareDataConfig.Scheduling rules) {
        PrepareDataConfig.Scheduling forJob = WorkloadPlacement.rulesForJob(rules, workloadLabels());
        return Meta.annotation(order.restore(), Labels.REPLACES).isPresent()
                ? WorkloadPlacement.besidePresentPods(forJob, workloadLabels())
                : forJob;
    }

    private Map<String, String> workloadLabels() {
        Map<String, String> labels = new HashMap<>();
        slot.mounts().forEach(mount -> labels.putAll(mount.labels()));
        return labels;
    }

    private Map<String, String> claimLabels() {
        Map<String, String> labels = workloadLabels();
        // KubeBlocks deletes Jobs that carry its own restore labels.
        labels.keySet().removeIf(key -> key.startsWith("dataprotection.kubeblocks.io/"));
        return labels;
    }

    /**
     * After the last step, every claim must hold data. After an earlier step, one such claim is enough, since a later
     * step may fill the others.
     */
    private JobTemplate failOnEmptyClaims(JobTemplate template) {
        if (Boolean.TRUE.equals(spec().allowEmptyClaims())) {
            return template;
        }
        List<PlanStep> steps = requireNonNull(order.restore().status().plan()).prepareDataSteps();
        boolean lastStep = steps.get(steps.size() - 1).equals(order.step());
        ShellScript check = lastStep
                ? RestoreScripts.requireDataInEveryClaim(slot.mounts())
                : RestoreScripts.requireDataInAnyClaim(slot.mounts());
        return template.thenRun(check).failOnExitCode(RestoreScripts.EMPTY_CLAIM_EXIT);
    }

    /** The variables of a postReady job step that do not depend on the target Pod. */
    public Verdict<List<EnvReceipt>> variablesWithoutPod() {
        return environment().map(JobEnvironment::withoutTargetPod).map(Environment::receipt);
    }

    /** The Job of a postReady step, which works on a running target Pod. */
    public Verdict<Job> postReady(VerifiedTarget target, List<Import> imports) {
        ActionSet.Step step = order.sources()
                .actionSet()
                .restoreSteps()
                .postReady()
                .get(order.step().position());
        if (step.exec() != null) {
            return execJob(step.exec(), target);
        }
        return environment()
                .then(environment -> environment.withTargetPod(target, imports))
                .then(environment -> scriptJob(requireNonNull(step.job()), target, environment));
    }

    private Verdict<Job> scriptJob(ActionSet.JobStep script, VerifiedTarget target, Environment environment) {
        Pod pod = target.pod();
        List<VolumeMount> mounts =
                requireNonNull(readyConfig().jobAction()).target().volumeMounts();
        return scriptTemplate(
                        script,
                        environment,
                        pod.getSpec().getContainers().get(0).getEnvFrom())
                .then(template -> script.onTargetNode() ? template.shareVolumesOf(pod, mounts) : go(template))
                .then(template -> userBeside(pod).map(template::runAs))
                .map(template -> awaitReadiness(template, List.of()))
                .map(template -> buildPostReady(template, target, environment));
    }

    private Verdict<Job> execJob(ActionSet.ExecStep step, VerifiedTarget target) {
        Environment environment = new Environment();
        environment.append(Environment.Layer.VERIFIED, target.variables());
        return Execs.command(step, target.pod(), envCommand(target))
                .map(command -> execTemplate(step, command, environment))
                .then(template -> userOfExec(target.pod()).map(template::runAs))
                .then(template -> probeConnection(target).map(connection -> awaitReadiness(template, connection)))
                .map(template -> buildPostReady(template, target, environment));
    }

    /** kubectl needs no root, but a readinessProbe in the same Pod is a script like any other. */
    private Verdict<RunAs> userOfExec(Pod target) {
        return readyConfig().readinessProbe() == null ? go(RunAs.of(target).orNobody()) : userBeside(target);
    }

    /** Sets the verified facts for an exec step, which would otherwise see whatever the database's container sets. */
    private static List<String> envCommand(VerifiedTarget target) {
        List<String> command = new ArrayList<>(List.of("env", "-u", Variables.VERSION_SELECTOR));
        target.variables().forEach(fact -> command.add(fact.getName() + "=" + fact.getValue()));
        return command;
    }

    private JobTemplate execTemplate(ActionSet.ExecStep step, List<String> command, Environment environment) {
        Container kubectl = mainContainer(images.exec(), command, environment).build();
        JobTemplate template = new JobTemplate(kubectl, images).serviceAccount(name());
        Execs.deadline(step).ifPresent(template::podDeadlineSeconds);
        return template;
    }

    /** An exec step needs the connection variables only for its readinessProbe. */
    private Verdict<List<EnvVar>> probeConnection(VerifiedTarget target) {
        return readyConfig().readinessProbe() == null ? go(List.of()) : JobEnvironment.connection(order, target);
    }

    /**
     * Adds the readinessProbe, if there is one, as an init container with the main container's variables and some more.
     */
    private JobTemplate awaitReadiness(JobTemplate template, List<EnvVar> moreVariables) {
        ReadyConfig.ReadinessProbe probe = readyConfig().readinessProbe();
        if (probe == null) {
            return template;
        }
        return template.initContainer(template.mainContainer()
                .edit()
                .withName(Jobs.PROBE_CONTAINER)
                .withImage(probe.exec().image())
                .withCommand(RestoreScripts.awaitReadiness(probe).commandWithArguments())
                .withArgs(probe.exec().command())
                .addAllToEnv(moreVariables)
                .withVolumeMounts(List.of())
                .build());
    }

    private Verdict<JobTemplate> scriptTemplate(
            ActionSet.JobStep script, Environment environment, List<EnvFromSource> envFrom) {
        return environment
                .image(script.image())
                .map(image -> mainContainer(image, script.command(), environment)
                        .withEnvFrom(envFrom)
                        .build())
                .map(container -> new JobTemplate(container, images).serviceAccount(spec().serviceAccountName()))
                .map(this::mountBackup);
    }

    /** Mounts the Backup's repository, and its status.extras as a file. */
    private JobTemplate mountBackup(JobTemplate template) {
        Optional.ofNullable(order.sources().repo()).ifPresent(template::repository);
        // The repository's claim is the only one that is mounted so far, and a drill must not be able to write to it.
        if (Meta.label(order.restore(), Labels.DRILL_UID).isPresent()) {
            template.readOnlyClaims();
        }
        if (!extras().isEmpty()) {
            template.mountReadOnly(
                    Volumes.ofAnnotation("dp-downward", "status_extras", EXTRAS_ANNOTATION), "/dp_downward");
        }
        return template;
    }

    private ContainerBuilder mainContainer(String image, List<String> command, Environment environment) {
        return JobTemplate.container(CONTAINER, image, command)
                .withEnv(environment.variables())
                .withResources(spec().containerResources());
    }

    private Job buildPostReady(JobTemplate template, VerifiedTarget target, Environment environment) {
        Receipt receipt = new Receipt(target.cluster(), target.checked(), environment.receipt());
        return build(template.tolerationsOf(target.pod()), POST_READY_RETRIES, receipt);
    }

    private Job build(JobTemplate template, int defaultRetries, Receipt receipt) {
        Map<String, String> labels = Map.of(
                Labels.MANAGED_BY, "rekindle",
                Labels.RESTORE_UID, order.restore().uid(),
                Labels.JOB_ROLE, order.step().kind().name());
        ObjectMeta metadata = Meta.childOf(order.restore(), name(), labels);
        metadata.setAnnotations(receipt.asAnnotation());
        // The Job is released only once the Restore's status records it. So a create call that takes effect late, or
        // that comes from a former leader, does no harm.
        return template.held()
                .keepVolumeModes()
                .podAnnotations(extras().isEmpty() ? Map.of() : Map.of(EXTRAS_ANNOTATION, Json.write(extras())))
                .build(metadata, requireNonNullElse(spec().backoffLimit(), defaultRetries));
    }

    private Verdict<JobEnvironment> environment() {
        return Verdict.unless(PlanVariables.unreadableZone(order.sources()), order)
                .map(checked -> new JobEnvironment(checked, slot, images));
    }

    private List<Map<String, String>> extras() {
        return order.sources().backup().status().extras();
    }

    private RestoreSpec spec() {
        return order.restore().getSpec();
    }

    private ReadyConfig readyConfig() {
        return requireNonNull(spec().readyConfig());
    }
}
