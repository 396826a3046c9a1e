package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Execs;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.PodVariables;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The Jobs that run a Backup's ActionSet. */
public record BackupJobs(Backup backup, ActionSet actionSet, BackupRepo repo, JobImages images, int retries) {
    public static final String PROGRESS_CONTAINER = "progress";
    /** The variables whose values a failure's log may show. */
    public static final Set<String> SHOWN = Set.of(
            "DP_BACKUP_NAME",
            "DP_BACKUP_BASE_PATH",
            "DP_TARGET_POD_NAME",
            "DP_DB_HOST",
            "DP_DB_PORT",
            "KB_NAMESPACE",
            "FOLDER");

    private static final String INFO_FILE = "/dp-manager/backup.info";

    /** The script's report leaves as the container's termination message, so the Job needs no sidecar and no token. */
    private static final String HAND_OVER = """
            if [ -e %1$s.exit ] || [ ! -s %1$s ]; then
              echo 'rekindle: the script reported a failure, or wrote nothing to $DP_BACKUP_INFO_FILE' >&2
              exit 1
            fi
            cat %1$s > /dev/termination-log
            """.formatted(INFO_FILE);

    /**
     * A script that never ends reports through a log that holds nothing else. The kubelet stops this container after
     * the script's, and the log goes with the Pod, so it lingers for the operator to read the last report.
     */
    private static final String REPORT_CHANGES = """
            report() {
              now=`head -c 4096 %s 2>/dev/null | tr -d '\\n'`
              [ -z "$now" ] || [ "$now" = "${last:-}" ] || printf '%%s\\n' "$now"
              last=$now
            }
            trap 'report; sleep 4; exit' TERM
            while sleep 1; do report; done
            """.formatted(INFO_FILE);

    static Map<String, String> labels(HasMetadata owner, String role) {
        return Map.of(Labels.MANAGED_BY, "rekindle", Labels.BACKUP_UID, Meta.uid(owner), Labels.JOB_ROLE, role);
    }

    public Verdict<Job> of(Task task, Pod target) {
        ActionSet.ExecStep exec = task.step().exec();
        if (exec != null) {
            return Execs.command(exec, target, List.of()).map(command -> {
                PodSpec pod = new PodSpecBuilder()
                        .withServiceAccountName(task.jobName(backup))
                        .withTolerations(target.getSpec().getTolerations())
                        .addNewContainer()
                        .withName("exec")
                        .withImage(images.exec())
                        .withImagePullPolicy("IfNotPresent")
                        .withCommand(command)
                        .endContainer()
                        .withActiveDeadlineSeconds(Execs.deadline(exec).orElse(null))
                        .build();
                return job(task.jobName(backup), PlanStep.Action.PostReadyExec.name(), pod, retries);
            });
        }
        return pod(requireNonNull(task.step().job()), task.copy(), Optional.of(target), List.of())
                .map(pod -> {
                    if (task.stage() == Task.Stage.DATA) {
                        Container script = pod.getContainers().get(0);
                        script.setArgs(script.getCommand());
                        script.setCommand(Jobs.thenRun(HAND_OVER));
                    }
                    // Not a post step, which must run even when the repository is the trouble.
                    if (task.stage() != Task.Stage.POST) {
                        pod.getInitContainers().add(new Chores(repo, images).claiming(backup, pod));
                    }
                    return job(task.jobName(backup), "Backup", pod, retries);
                });
    }

    /** Named after all that it holds, so that it is replaced when its Pod or its settings change. */
    public Verdict<Job> archiving(Task task, Pod target, Duration interval, boolean mayPrune) {
        return archiving(
                task, target, interval, Retention.period(backup.getSpec()).filter(period -> mayPrune));
    }

    /** The same, for a script that must keep so much of the log, or all of it. */
    public Verdict<Job> archiving(Task task, Pod target, Duration interval, Optional<Duration> kept) {
        List<EnvVar> timing = List.of(
                Environment.literal("DP_ARCHIVE_INTERVAL", interval.toSeconds() + "s"),
                Environment.literal(
                        "DP_TTL_SECONDS",
                        kept.map(length -> Long.toString(length.toSeconds())).orElse("")));
        return pod(requireNonNull(task.step().job()), task.copy(), Optional.of(target), timing)
                .map(pod -> {
                    Container script = pod.getContainers().get(0);
                    pod.getInitContainers().add(new Chores(repo, images).claiming(backup, pod));
                    pod.getInitContainers()
                            .add(new ContainerBuilder()
                                    .withName(PROGRESS_CONTAINER)
                                    .withImage(images.datasafed())
                                    .withImagePullPolicy("IfNotPresent")
                                    .withRestartPolicy("Always")
                                    .withCommand("/bin/sh", "-c", Jobs.literal(REPORT_CHANGES))
                                    .withResources(script.getResources())
                                    .addNewVolumeMount()
                                    .withName("dp-manager")
                                    .withMountPath("/dp-manager")
                                    .endVolumeMount()
                                    .build());
                    Job job = job(
                            Names.fit(task.name() + "-" + backup.name() + "-"
                                    + Names.digest(Meta.uid(backup) + Json.write(pod))),
                            "Backup",
                            pod,
                            Integer.MAX_VALUE);
                    // The kubelet restarts it, even while no operator runs.
                    job.getSpec().getTemplate().getSpec().setRestartPolicy("OnFailure");
                    return job;
                });
    }

    /** One for each copy. They need no Pod, which may be long gone. None if nothing shows that the folder is its own. */
    public Verdict<List<Job>> beforeDeletion() {
        return Verdict.all(Stream.ofNullable(
                        hasStored(backup) ? actionSet.backupSteps().preDelete() : null)
                .flatMap(script -> Copy.of(backup.status().allTargets()).stream()
                        .map(copy -> pod(script, copy, Optional.empty(), List.of())
                                .map(pod -> job(
                                        Names.fit(Names.uid8(backup) + "-" + copy.action("predelete", "") + "-"
                                                + backup.name()),
                                        "Backup",
                                        pod,
                                        retries))))
                .toList());
    }

    /** Whether a script of the Backup has reported that it stored something. */
    static boolean hasStored(Backup backup) {
        return backup.status().timeRange() != null
                || backup.status().actions().stream()
                        .anyMatch(action -> String.valueOf(action.name()).startsWith("dp-backup-")
                                && Backup.COMPLETED.equals(action.phase()));
    }

    private Job job(String name, String role, PodSpec pod, int backoffLimit) {
        return images.applyTo(
                Jobs.running(pod, Meta.childOf(backup, name, labels(backup, role)), Map.of(), backoffLimit));
    }

    /** The warning for a task's Job, if its Pod lacks a volume that the method mounts. */
    public Optional<String> skippedVolumes(Task task, Job job) {
        return Optional.ofNullable(task.step().job())
                .filter(ActionSet.JobStep::onTargetNode)
                .flatMap(script -> DataAccess.skippedVolumes(
                        job,
                        task.copy().pod(),
                        requireNonNull(backup.status().backupMethod()).volumeMounts()));
    }

    private Verdict<PodSpec> pod(ActionSet.JobStep script, Copy copy, Optional<Pod> target, List<EnvVar> more) {
        BackupMethod method = requireNonNull(backup.status().backupMethod());
        return environment(copy, target, method, more)
                .then(environment -> environment.image(script.image()).then(image -> {
                    PodSpec pod = new PodSpecBuilder()
                            .withServiceAccountName(
                                    Optional.ofNullable(copy.target().serviceAccountName())
                                            .filter(account -> !account.isEmpty())
                                            .orElse(null))
                            .withTolerations(target.map(found -> found.getSpec().getTolerations())
                                    .orElse(List.of()))
                            .addNewContainer()
                            .withName("backupdata")
                            .withImage(image)
                            .withImagePullPolicy("IfNotPresent")
                            .withCommand(script.command())
                            .withEnv(environment.variables())
                            .addAllToEnvFrom(target.map(found -> found.getSpec()
                                            .getContainers()
                                            .get(0)
                                            .getEnvFrom())
                                    .orElse(List.of()))
                            .addAllToEnvFrom(actionSet.getSpec().envFrom())
                            .withResources(
                                    method.runtimeSettings() == null
                                            ? null
                                            : method.runtimeSettings().resources())
                            .endContainer()
                            .build();
                    DataAccess.mount(
                            pod,
                            new VolumeBuilder()
                                    .withName("dp-manager")
                                    .withNewEmptyDir()
                                    .endEmptyDir()
                                    .build(),
                            "/dp-manager",
                            false);
                    DataAccess.attachRepository(pod, repo, images.datasafed());
                    return Verdict.unless(
                            target.filter(found -> script.onTargetNode())
                                    .flatMap(found -> DataAccess.joinTarget(pod, found, method.volumeMounts())),
                            pod);
                }));
    }

    private Verdict<Environment> environment(Copy copy, Optional<Pod> target, BackupMethod method, List<EnvVar> more) {
        return target.map(pod -> DataAccess.connectionVariables(
                        pod, copy.target().connectionCredential(), copy.target().containerPort()))
                .orElse(go(List.of()))
                .map(connection -> {
                    Environment environment = new Environment();
                    environment.append(
                            Environment.Layer.POD,
                            environment.admit(
                                    Environment.Layer.POD,
                                    target.map(PodVariables::of).orElse(List.of()),
                                    Variables::choosesData));
                    environment.append(
                            Environment.Layer.PLAN,
                            List.of(
                                    Environment.literal("DP_BACKUP_NAME", backup.name()),
                                    Environment.literal("DP_TARGET_POD_NAME", copy.pod()),
                                    Environment.literal(
                                            "DP_TARGET_POD_ROLE",
                                            target.flatMap(pod -> Meta.label(pod, Labels.ROLE))
                                                    .orElse("")),
                                    Environment.literal("DP_BACKUP_BASE_PATH", copy.path(backup)),
                                    Environment.literal("DP_BACKUP_INFO_FILE", INFO_FILE),
                                    Environment.literal(
                                            "DP_TTL",
                                            requireNonNullElse(backup.getSpec().retentionPeriod(), ""))));
                    environment.append(Environment.Layer.PLAN, more);
                    environment.append(Environment.Layer.CONNECTION, connection);
                    environment.append(
                            Environment.Layer.ACTION_SET,
                            environment.admit(
                                    Environment.Layer.ACTION_SET,
                                    actionSet.getSpec().env(),
                                    Variables::isPlanned));
                    environment.append(
                            Environment.Layer.PARAMETERS,
                            environment.admit(
                                    Environment.Layer.PARAMETERS,
                                    backup.getSpec().parameters().stream()
                                            .map(parameter -> Environment.literal(parameter.name(), parameter.value()))
                                            .toList(),
                                    Variables::choosesData));
                    environment.append(
                            Environment.Layer.PLAN,
                            List.of(Environment.literal(
                                    "KB_NAMESPACE", backup.getMetadata().getNamespace())));
                    Map.of("KB_CLUSTER_NAME", Labels.INSTANCE, "KB_COMP_NAME", Labels.COMPONENT_NAME)
                            .entrySet()
                            .stream()
                            .sorted(Map.Entry.comparingByKey())
                            .forEach(fact -> target.flatMap(pod -> Meta.label(pod, fact.getValue()))
                                    .ifPresent(value -> environment.append(
                                            Environment.Layer.PLAN,
                                            List.of(Environment.literal(fact.getKey(), value)))));
                    environment.merge(
                            Environment.Layer.METHOD,
                            environment.admit(Environment.Layer.METHOD, method.env(), Variables::isPlanned));
                    environment.append(
                            Environment.Layer.REPOSITORY,
                            DataAccess.repositoryVariables(repo, backup.status(), images.datasafed()));
                    return environment;
                });
    }
}
