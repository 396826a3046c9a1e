package dev.rekindle.dp.backup.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Environment.Layer;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.PodVariables;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The Job that stores one copy. */
public record BackupJobs(
        Backup backup, BackupPolicy policy, ActionSet actionSet, BackupRepo repo, String datasafedImage) {
    private static final String INFO_FILE = "/dp-manager/backup.info";

    /** The script's report leaves as the container's termination message, so the Job needs no sidecar and no token. */
    private static final String HAND_OVER = """
            if [ -e %1$s.exit ] || [ ! -s %1$s ]; then
              echo 'rekindle: the script reported a failure, or wrote nothing to $DP_BACKUP_INFO_FILE' >&2
              exit 1
            fi
            cat %1$s > /dev/termination-log
            """.formatted(INFO_FILE);

    public Verdict<Job> storing(Copy copy, Pod target) {
        BackupMethod method = requireNonNull(backup.status().backupMethod());
        ActionSet.JobStep script =
                requireNonNull(requireNonNull(actionSet.getSpec().backup()).backupData());
        return environment(copy, target, method)
                .then(environment -> environment.image(script.image()).then(image -> {
                    PodSpec pod = new PodSpecBuilder()
                            .withServiceAccountName(copy.target().serviceAccountName())
                            .withTolerations(target.getSpec().getTolerations())
                            .addNewContainer()
                            .withName("backupdata")
                            .withImage(image)
                            .withImagePullPolicy("IfNotPresent")
                            .withCommand(Jobs.thenRun(HAND_OVER))
                            .withArgs(script.command())
                            .withEnv(environment.variables())
                            .addAllToEnvFrom(
                                    target.getSpec().getContainers().get(0).getEnvFrom())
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
                    DataAccess.attachRepository(pod, repo, datasafedImage);
                    Map<String, String> labels = Map.of(
                            Labels.MANAGED_BY,
                            "rekindle",
                            Labels.BACKUP_UID,
                            Meta.uid(backup),
                            Labels.JOB_ROLE,
                            "Backup");
                    return Verdict.unless(
                                    script.onTargetNode()
                                            ? DataAccess.joinTarget(pod, target, method.volumeMounts())
                                            : Optional.empty(),
                                    pod)
                            .map(placed -> Jobs.running(
                                    placed,
                                    Meta.childOf(backup, copy.jobName(backup), labels),
                                    Map.of(),
                                    requireNonNullElse(policy.getSpec().backoffLimit(), 2)));
                }));
    }

    private Verdict<Environment> environment(Copy copy, Pod target, BackupMethod method) {
        return DataAccess.connectionVariables(
                        target,
                        copy.target().connectionCredential(),
                        copy.target().containerPort())
                .map(connection -> {
                    Environment environment = new Environment();
                    environment.append(
                            Layer.POD, environment.admit(Layer.POD, PodVariables.of(target), Variables::choosesData));
                    environment.append(
                            Layer.PLAN,
                            List.of(
                                    Environment.literal("DP_BACKUP_NAME", backup.name()),
                                            Environment.literal("DP_TARGET_POD_NAME", copy.pod()),
                                    Environment.literal(
                                                    "DP_TARGET_POD_ROLE",
                                                    Meta.label(target, Labels.ROLE)
                                                            .orElse("")),
                                            Environment.literal("DP_BACKUP_BASE_PATH", copy.path(backup)),
                                    Environment.literal("DP_BACKUP_INFO_FILE", INFO_FILE),
                                            Environment.literal("DP_TTL", "")));
                    environment.append(Layer.CONNECTION, connection);
                    environment.append(
                            Layer.ACTION_SET,
                            environment.admit(
                                    Layer.ACTION_SET, actionSet.getSpec().env(), Variables::isPlanned));
                    environment.append(
                            Layer.PARAMETERS,
                            environment.admit(
                                    Layer.PARAMETERS,
                                    backup.getSpec().parameters().stream()
                                            .map(parameter -> Environment.literal(parameter.name(), parameter.value()))
                                            .toList(),
                                    Variables::choosesData));
                    environment.append(
                            Layer.PLAN,
                            List.of(Environment.literal(
                                    "KB_NAMESPACE", backup.getMetadata().getNamespace())));
                    environment.merge(
                            Layer.METHOD, environment.admit(Layer.METHOD, method.env(), Variables::isPlanned));
                    environment.append(
                            Layer.REPOSITORY, DataAccess.repositoryVariables(repo, backup.status(), datasafedImage));
                    return environment;
                });
    }
}
