package dev.rekindle.dp.backup.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.JobImages;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A running Backup with its ActionSet and target Pod. A test replaces their parts with short YAML. */
final class BackupFixture {
    static final String SCRIPT = "{image: tools, command: [dump]}";
    static final String UID = "01234567-89ab";

    String spec = "retentionPeriod: 1d";
    String status = "phase: Running";
    String target = "selectedTargetPods: [db-0]";
    String actionSet =
            "backup: {preBackup: [{job: %1$s}], backupData: %1$s, postBackup: [{job: %1$s}], preDelete: %1$s}"
                    .formatted(SCRIPT);
    String repo = "spec: {pathPrefix: /team/}, status: {backupPVCName: repo}";
    String podVariables = "[]";

    Backup backup() {
        return Json.readYaml("""
                metadata: {name: nightly, namespace: prod, uid: %s}
                spec: {%s}
                status: {%s, path: /prod/nightly, target: {%s}, backupMethod: {targetVolumes: {volumeMounts: [{name: data, mountPath: /data}, {name: tls, mountPath: /tls}]}}}
                """.formatted(UID, spec, status, target), Backup.class);
    }

    Pod pod() {
        return Json.readYaml("""
                metadata: {name: db-0, namespace: prod}
                spec:
                  nodeName: node-7
                  tolerations: [{key: dedicated}]
                  volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]
                  containers: [{name: db, ports: [{containerPort: 5432}], env: %s}]
                status: {podIP: 192.0.2.7}
                """.formatted(podVariables), Pod.class);
    }

    BackupJobs jobs() {
        return new BackupJobs(
                backup(),
                Json.readYaml("spec: {%s}".formatted(actionSet), ActionSet.class),
                Json.readYaml("{metadata: {name: repo, uid: repo-uid}, %s}".formatted(repo), BackupRepo.class),
                new JobImages("datasafed", "kubectl"),
                2);
    }

    Chores chores() {
        return new Chores(jobs().repo(), jobs().images());
    }

    List<Task> tasks() {
        return Task.of(backup().status(), jobs().actionSet());
    }

    Task task(Task.Stage stage) {
        return tasks().stream()
                .filter(task -> task.stage() == stage)
                .findFirst()
                .orElseThrow();
    }

    Job job(Task.Stage stage) {
        return value(jobs().of(task(stage), pod()));
    }

    static <T> T value(Verdict<T> verdict) {
        assertThat(verdict.obstacle()).isEmpty();
        return ((Verdict.Go<T>) verdict).value();
    }

    static PodSpec podOf(Job job) {
        return job.getSpec().getTemplate().getSpec();
    }

    static Container mainOf(Job job) {
        return podOf(job).getContainers().get(0);
    }

    /** The literal variables as the container sees them. */
    static Map<String, String> variablesOf(Container container) {
        Map<String, String> variables = new HashMap<>();
        container.getEnv().stream()
                .filter(variable -> variable.getValue() != null)
                .forEach(variable -> variables.put(variable.getName(), unescaped(variable.getValue())));
        return variables;
    }

    static String unescaped(String forKubelet) {
        return forKubelet.replace("$$", "$");
    }
}
