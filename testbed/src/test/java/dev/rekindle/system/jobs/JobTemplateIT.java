package dev.rekindle.system.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.deploy.input.JobTemplateFile;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.BackupRig;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

@Tag("own-crds")
@Isolated
class JobTemplateIT {
    @RegisterExtension
    final BackupRig rig = new BackupRig();

    /** Gives the running Job of that main container, which must have everything that the test's template sets. */
    private Job templated(String container) {
        Job job = rig.space.until(
                "a Job with the container " + container,
                () -> Optional.of(rig.running())
                        .filter(found -> found.getSpec()
                                .getTemplate()
                                .getSpec()
                                .getContainers()
                                .get(0)
                                .getName()
                                .equals(container)));
        PodTemplateSpec pod = job.getSpec().getTemplate();

        assertThat(pod.getMetadata().getLabels()).containsEntry("team", "storage");
        assertThat(pod.getMetadata().getAnnotations()).containsEntry("sidecar.istio.io/inject", "false");
        assertThat(pod.getSpec().getTolerations())
                .extracting(Toleration::getKey)
                .contains("jobs");
        assertThat(pod.getSpec().getNodeSelector()).containsEntry("pool", "jobs");
        assertThat(pod.getSpec().getPriorityClassName()).isEqualTo("urgent");
        assertThat(Stream.concat(pod.getSpec().getInitContainers().stream(), pod.getSpec().getContainers().stream()))
                .allSatisfy(each ->
                        assertThat(each.getResources().getLimits()).containsEntry("memory", new Quantity("3Gi")));
        return job;
    }

    @Test
    void theTemplateReachesEveryKindOfJob(@TempDir Path folder) throws IOException {
        rig.images = rig.images.withPodTemplate(
                JobTemplateFile.read(Files.writeString(folder.resolve("template.yaml"), """
                metadata: {labels: {team: storage}, annotations: {sidecar.istio.io/inject: 'false'}}
                spec:
                  tolerations: [{key: jobs, operator: Exists}]
                  nodeSelector: {pool: jobs}
                  priorityClassName: urgent
                  containers: [{name: '*', resources: {limits: {memory: 3Gi}}}]
                """)));
        rig.start();
        rig.repository("storageProviderRef: pvc, volumeCapacity: 1Gi, pathPrefix: moved");
        rig.succeed(templated("check"));
        rig.awaitRepo(BackupRepo.READY);
        rig.actionSet("preBackup: [{exec: {container: db, command: [flush]}}]");
        rig.space.patch(
                Kind.ACTION_SET,
                rig.space.name(),
                "spec: {restore: {prepareData: %s, postReady: [{job: %1$s}, {exec: {container: db, command: [reload]}}]}}"
                        .formatted(ApiRig.SCRIPT));
        rig.space.patch(
                Kind.BACKUP_POLICY,
                "policy",
                "spec: {backupMethods: [{name: one, actionSetName: %s, target: {podSelector: {matchLabels: {shard: a}}}, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}]}"
                        .formatted(rig.space.name()));

        rig.backUp("backupPolicyName: policy, backupMethod: one");
        rig.succeed(templated("exec"));
        rig.report(templated("backupdata"), "{}");
        rig.succeed(templated("record"));
        rig.awaitPhase(Backup.COMPLETED);

        rig.restore("filled", ApiRig.ONE_CLAIM);
        rig.succeed(templated("restore"));
        rig.awaitRestore("filled", Reason.Completed);
        String target = "{target: {podSelector: {matchLabels: {shard: a}}}}";
        rig.restore("loaded", "readyConfig: {jobAction: %s, execAction: %1$s}".formatted(target));
        rig.succeed(templated("restore"));
        Job exec = templated("restore");
        assertThat(exec.getMetadata().getLabels()).containsEntry(Labels.JOB_ROLE, "PostReadyExec");
        rig.succeed(exec);
        rig.awaitRestore("loaded", Reason.Completed);

        rig.space.delete(Kind.BACKUP, "nightly");
        rig.succeed(templated("delete"));
        rig.awaitGone("nightly");
    }
}
