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
import dev.rekindle.dispatch.verify.VerifiedTarget;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Execs;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PodReadinessGate;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.PodFailurePolicyBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The Job for one slot of a step. */
public record RestoreJobs(StepOrder order, StepOrder.Slot slot, JobImages images) {
    private static final String CONTAINER = "restore";
    private static final String EXTRAS = "dataprotection.kubeblocks.io/backup-extras";

    /** Distinct for each Restore, step and destination. A Pod's replacement is another destination. */
    public String name() {
        String destination = slot.target() == null
                ? Integer.toString(slot.index())
                : Names.digest(slot.target().uid()).substring(0, 8);
        return Names.fit("restore-%s-%s-%s-%s"
                .formatted(
                        order.step().name().toLowerCase(Locale.ROOT),
                        Names.uid8(order.restore()),
                        order.step().backupName(),
                        destination));
    }

    public Verdict<Job> prepareData() {
        ActionSet.JobStep script =
                requireNonNull(order.sources().actionSet().restoreSteps().prepareData());
        return zonesReadable().then(readable -> {
            Environment environment = new JobEnvironment(order, slot, images).forClaims();
            return scriptPod(script, environment).map(pod -> fillClaims(pod, environment));
        });
    }

    private Job fillClaims(PodSpec pod, Environment environment) {
        Map<String, String> labels = new HashMap<>();
        for (StepOrder.ClaimMount mount : slot.mounts()) {
            DataAccess.mount(
                    pod,
                    new VolumeBuilder()
                            .withName(Names.fit("dp-claim-" + mount.claimName()))
                            .withNewPersistentVolumeClaim(mount.claimName(), null)
                            .build(),
                    mount.mountPath(),
                    false);
            labels.putAll(mount.labels());
        }
        // KubeBlocks deletes Jobs by its own restore labels.
        labels.keySet().removeIf(key -> key.startsWith("dataprotection.kubeblocks.io/"));
        // With the workload's labels, a Ready Pod would get the database's traffic. Nothing ever opens this gate.
        pod.setReadinessGates(List.of(new PodReadinessGate("rekindle.dev/serves-traffic")));
        Optional.ofNullable(spec().prepareDataConfig())
                .map(PrepareDataConfig::schedulingSpec)
                .ifPresent(rules -> schedule(pod, rules));

        List<PlanStep> fills = requireNonNull(order.restore().status().plan()).prepareDataSteps();
        boolean last = fills.get(fills.size() - 1).equals(order.step());
        boolean mustHoldData = !Boolean.TRUE.equals(spec().allowEmptyClaims());
        if (mustHoldData) {
            Container container = pod.getContainers().get(0);
            container.setArgs(container.getCommand());
            container.setCommand(
                    last ? Scripts.thenRequireData(slot.mounts()) : Scripts.thenRequireSomeData(slot.mounts()));
        }
        Job job = job(pod, labels, 1, new Receipt(null, List.of(), environment.receipt()));
        if (mustHoldData) {
            job.getSpec()
                    .setPodFailurePolicy(new PodFailurePolicyBuilder()
                            .addNewRule()
                            .withAction("FailJob")
                            .withNewOnExitCodes()
                            .withContainerName(CONTAINER)
                            .withOperator("In")
                            .withValues(Scripts.EMPTY_CLAIM_EXIT)
                            .endOnExitCodes()
                            .endRule()
                            .build());
        }
        return job;
    }

    private static void schedule(PodSpec pod, PrepareDataConfig.Scheduling rules) {
        pod.setAffinity(rules.affinity());
        pod.setTolerations(rules.tolerations());
        pod.setTopologySpreadConstraints(rules.topologySpreadConstraints());
        pod.setNodeSelector(rules.nodeSelector());
        pod.setSchedulerName(rules.schedulerName());
        // Not as nodeName, which bypasses the scheduler: a claim that waits for its first consumer would never bind.
        if (rules.nodeName() != null && !rules.nodeName().isEmpty()) {
            DataAccess.pinToNode(pod, rules.nodeName());
        }
    }

    /** The variables of a postReady job step that do not depend on its Pod. */
    public Verdict<List<EnvReceipt>> variablesWithoutPod() {
        return zonesReadable()
                .map(readable ->
                        new JobEnvironment(order, slot, images).forClaims().receipt());
    }

    public Verdict<Job> postReady(VerifiedTarget target, List<Import> imports) {
        ActionSet.Step step = order.sources()
                .actionSet()
                .restoreSteps()
                .postReady()
                .get(order.step().position());
        return step.exec() != null ? exec(step.exec(), target) : load(requireNonNull(step.job()), target, imports);
    }

    private Verdict<Job> load(ActionSet.JobStep script, VerifiedTarget target, List<Import> imports) {
        List<VolumeMount> mounts = requireNonNull(ready().jobAction()).target().volumeMounts();
        return zonesReadable()
                .then(readable -> new JobEnvironment(order, slot, images).forPod(target, imports))
                .then(environment -> scriptPod(script, environment)
                        .check(pod -> script.onTargetNode()
                                ? DataAccess.joinTarget(pod, target.pod(), mounts)
                                : Optional.empty())
                        .map(pod -> {
                            Container container = pod.getContainers().get(0);
                            container.setEnvFrom(target.pod()
                                    .getSpec()
                                    .getContainers()
                                    .get(0)
                                    .getEnvFrom());
                            pod.setTolerations(target.pod().getSpec().getTolerations());
                            addProbe(pod, container);
                            return job(
                                    pod,
                                    Map.of(),
                                    0,
                                    new Receipt(target.cluster(), target.checked(), environment.receipt()));
                        }));
    }

    private Verdict<Job> exec(ActionSet.ExecStep script, VerifiedTarget target) {
        // Through env, since the command would otherwise see whatever the database's container sets.
        List<String> facts = new ArrayList<>(List.of("env", "-u", Variables.VERSION_SELECTOR));
        target.variables().forEach(fact -> facts.add(fact.getName() + "=" + fact.getValue()));
        return Execs.command(script, target.pod(), facts).then(command -> exec(script, command, target));
    }

    private Verdict<Job> exec(ActionSet.ExecStep script, List<String> command, VerifiedTarget target) {
        Environment environment = new Environment();
        environment.append(Environment.Layer.VERIFIED, target.variables());

        PodSpec pod = podRunning(images.exec(), command, environment);
        pod.setServiceAccountName(name());
        pod.setTolerations(target.pod().getSpec().getTolerations());
        Execs.deadline(script).ifPresent(pod::setActiveDeadlineSeconds);
        return (ready().readinessProbe() == null ? go(List.<EnvVar>of()) : JobEnvironment.connection(order, target))
                .map(connection -> {
                    addProbe(
                            pod,
                            pod.getContainers()
                                    .get(0)
                                    .edit()
                                    .addAllToEnv(connection)
                                    .build());
                    return job(
                            pod, Map.of(), 0, new Receipt(target.cluster(), target.checked(), environment.receipt()));
                });
    }

    private void addProbe(PodSpec pod, Container like) {
        ReadyConfig.ReadinessProbe probe = ready().readinessProbe();
        if (probe != null) {
            pod.getInitContainers()
                    .add(like.edit()
                            .withName(Jobs.PROBE_CONTAINER)
                            .withImage(probe.exec().image())
                            .withCommand(Scripts.untilReady(probe))
                            .withArgs(probe.exec().command())
                            .withVolumeMounts(List.of())
                            .build());
        }
    }

    private Verdict<PodSpec> scriptPod(ActionSet.JobStep script, Environment environment) {
        return environment.image(script.image()).map(image -> {
            PodSpec pod = podRunning(image, script.command(), environment);
            pod.setServiceAccountName(Optional.ofNullable(spec().serviceAccountName())
                    .filter(account -> !account.isEmpty())
                    .orElse(null));
            Optional.ofNullable(order.sources().repo())
                    .ifPresent(repo -> DataAccess.attachRepository(pod, repo, images.datasafed()));
            if (!extras().isEmpty()) {
                DataAccess.mount(
                        pod,
                        new VolumeBuilder()
                                .withName("dp-downward")
                                .withNewDownwardAPI()
                                .addNewItem()
                                .withPath("status_extras")
                                .withNewFieldRef("v1", "metadata.annotations['" + EXTRAS + "']")
                                .endItem()
                                .endDownwardAPI()
                                .build(),
                        "/dp_downward",
                        true);
            }
            return pod;
        });
    }

    private PodSpec podRunning(String image, List<String> command, Environment environment) {
        return new PodSpecBuilder()
                .addNewContainer()
                .withName(CONTAINER)
                .withImage(image)
                .withImagePullPolicy("IfNotPresent")
                .withCommand(command)
                .withEnv(environment.variables())
                .withResources(spec().containerResources())
                .endContainer()
                .build();
    }

    private Job job(PodSpec pod, Map<String, String> inherited, int defaultBackoffLimit, Receipt receipt) {
        Map<String, String> labels = new HashMap<>(inherited);
        labels.putAll(Map.of(
                Labels.MANAGED_BY,
                "rekindle",
                Labels.RESTORE_UID,
                order.restore().uid(),
                Labels.JOB_ROLE,
                order.step().kind().name()));
        Job job = Jobs.running(
                pod,
                Meta.childOf(order.restore(), name(), labels),
                extras().isEmpty() ? Map.of() : Map.of(EXTRAS, Json.write(extras())),
                requireNonNullElse(spec().backoffLimit(), defaultBackoffLimit));
        // It runs only once it is on record, so a creation that arrives late, or from a former leader, does no harm.
        job.getSpec().setSuspend(true);
        receipt.attachTo(job);
        return images.applyTo(job);
    }

    private Verdict<Boolean> zonesReadable() {
        return Verdict.unless(PlanVariables.unreadableZone(order.sources()), true);
    }

    private List<Map<String, String>> extras() {
        return order.sources().backup().status().extras();
    }

    private RestoreSpec spec() {
        return order.restore().getSpec();
    }

    private ReadyConfig ready() {
        return requireNonNull(spec().readyConfig());
    }
}
