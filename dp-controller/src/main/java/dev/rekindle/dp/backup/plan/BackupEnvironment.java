package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.DataAccess;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Environment.Layer;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.PodVariables;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Builds the variables of a backup script, layer on layer. */
record BackupEnvironment(Backup backup, ActionSet actionSet, BackupRepo repo, JobImages images) {
    /** Where a script writes its report, which gives the Backup's size and time range. */
    static final String INFO_FILE = "/dp-manager/backup.info";

    /**
     * The variables for one copy.
     *
     * @param target the copy's Pod, or empty for a script that runs without one
     * @param archiverSettings empty unless the script is an archiver
     */
    Verdict<Environment> of(Copy copy, Optional<Pod> target, List<EnvVar> archiverSettings) {
        return connection(copy.target(), target).map(connection -> layers(copy, target, archiverSettings, connection));
    }

    private static Verdict<List<EnvVar>> connection(BackupTarget source, Optional<Pod> target) {
        return target.map(pod ->
                        DataAccess.connectionVariables(pod, source.connectionCredential(), source.containerPort()))
                .orElse(go(List.of()));
    }

    private Environment layers(
            Copy copy, Optional<Pod> target, List<EnvVar> archiverSettings, List<EnvVar> connection) {
        List<EnvVar> ofPod = target.map(PodVariables::of).orElse(List.of());
        List<EnvVar> ofActionSet = actionSet.getSpec().env();
        List<EnvVar> ofMethod = requireNonNull(backup.status().backupMethod()).env();

        Environment env = new Environment();
        env.append(Layer.POD, env.admit(Layer.POD, ofPod, Variables::choosesData));
        env.append(Layer.PLAN, backupVariables(copy, target));
        env.append(Layer.PLAN, archiverSettings);
        env.append(Layer.CONNECTION, connection);
        env.append(Layer.ACTION_SET, env.admit(Layer.ACTION_SET, ofActionSet, Variables::isPlanned));
        env.append(Layer.PARAMETERS, env.admit(Layer.PARAMETERS, parameters(), Variables::choosesData));
        env.append(Layer.PLAN, workloadVariables(target));
        env.merge(Layer.METHOD, env.admit(Layer.METHOD, ofMethod, Variables::isPlanned));
        env.append(Layer.REPOSITORY, DataAccess.repositoryVariables(repo, backup.status(), images.datasafed()));
        return env;
    }

    private List<EnvVar> backupVariables(Copy copy, Optional<Pod> target) {
        return List.of(
                Environment.literal("DP_BACKUP_NAME", backup.name()),
                Environment.literal("DP_TARGET_POD_NAME", copy.pod()),
                Environment.literal(
                        "DP_TARGET_POD_ROLE", label(target, Labels.ROLE).orElse("")),
                Environment.literal("DP_BACKUP_BASE_PATH", copy.path(backup)),
                Environment.literal("DP_BACKUP_INFO_FILE", INFO_FILE),
                Environment.literal(
                        "DP_TTL", requireNonNullElse(backup.getSpec().retentionPeriod(), "")));
    }

    private List<EnvVar> parameters() {
        return backup.getSpec().parameters().stream()
                .map(parameter -> Environment.literal(parameter.name(), parameter.value()))
                .toList();
    }

    private List<EnvVar> workloadVariables(Optional<Pod> target) {
        List<EnvVar> variables = new ArrayList<>();
        variables.add(Environment.literal("KB_NAMESPACE", backup.getMetadata().getNamespace()));
        label(target, Labels.INSTANCE).ifPresent(name -> variables.add(Environment.literal("KB_CLUSTER_NAME", name)));
        label(target, Labels.COMPONENT_NAME)
                .ifPresent(name -> variables.add(Environment.literal("KB_COMP_NAME", name)));
        return variables;
    }

    private static Optional<String> label(Optional<Pod> target, String key) {
        return target.flatMap(pod -> Meta.label(pod, key));
    }
}
