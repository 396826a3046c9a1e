package dev.rekindle.system;

import static dev.rekindle.system.ApiRig.env;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("own-crds")
class BackupIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    @BeforeEach
    void start() {
        rig.standalone = true;
        rig.start();
        for (String pod : List.of("a-0", "b-0", "b-1")) {
            rig.space.apply(
                    "{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {shard: %s}}, spec: {nodeName: node, containers: [{name: db, image: db}]}}"
                            .formatted(pod, pod.charAt(0)));
            rig.markReady(pod);
        }
        rig.space.apply("""
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupRepo, metadata: {name: '%{namespace}'}, spec: {storageProviderRef: pvc, volumeCapacity: 1Gi, pathPrefix: all}}
                ---
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: ActionSet, metadata: {name: '%{namespace}'}, spec: {backup: {backupData: {image: tools, command: [store]}}}}
                ---
                apiVersion: dataprotection.kubeblocks.io/v1alpha1
                kind: BackupPolicy
                metadata: {name: policy}
                spec:
                  backupRepoName: '%{namespace}'
                  pathPrefix: /shop
                  backupMethods: [{name: full, actionSetName: '%{namespace}'}, {name: snap, snapshotVolumes: true}]
                  targets: [{name: a, podSelector: {matchLabels: {shard: a}}}, {name: b, podSelector: {strategy: All, matchLabels: {shard: b}}}]
                """);
    }

    private void backUp(String spec) {
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: nightly}, spec: {"
                        + spec + "}}");
    }

    private BackupStatus awaitPhase(String phase) {
        return rig.space
                .await(Kind.BACKUP, "nightly", backup -> backup.inPhase(phase))
                .status();
    }

    private void report(Job job, String info) {
        String pod = Meta.name(job) + "-pod";
        rig.pod("{name: %s, labels: {batch.kubernetes.io/controller-uid: %s}}".formatted(pod, Meta.uid(job)), "any");
        rig.space.setStatus(
                Kind.POD,
                pod,
                "containerStatuses: [{name: db, state: {terminated: {exitCode: 0, message: '%s'}}}]".formatted(info));
        rig.succeed(job);
    }

    @Test
    void eachCopyHasItsOwnPathAndTheScriptsReportsAreSummedAndFiltered() {
        backUp("backupPolicyName: policy, backupMethod: full");
        List<Job> jobs = rig.running(3);
        String path = "/all/" + rig.space.name() + "/shop/nightly";
        assertThat(jobs)
                .extracting(job -> env(job).get("DP_BACKUP_BASE_PATH"))
                .containsExactly(path + "/a", path + "/b/b-0", path + "/b/b-1");

        jobs.forEach(job -> report(job, "{\"totalSize\": \"1Ki\", \"path\": \"/elsewhere\", \"phase\": \"Failed\"}"));
        BackupStatus status = awaitPhase(Backup.COMPLETED);
        assertThat(status)
                .extracting(BackupStatus::totalSize, BackupStatus::path)
                .containsExactly("3072", path);
        assertThat(status.targets())
                .extracting(BackupTarget::selectedTargetPods)
                .containsExactly(List.of("a-0"), List.of("b-0", "b-1"));
        assertThat(rig.space.get(Kind.BACKUP, "nightly").getMetadata().getLabels())
                .containsEntry(Labels.BACKUP_TYPE, "Full")
                .containsEntry(Labels.BACKUP_POLICY, "policy");
    }

    @Test
    void oneFailedCopyFailsTheBackup() {
        backUp("backupPolicyName: policy, backupMethod: full");
        List<Job> jobs = rig.running(3);
        report(jobs.get(0), "{}");
        rig.fail(jobs.get(2));
        assertThat(awaitPhase(Backup.FAILED).failureReason()).contains(Meta.name(jobs.get(2)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            backupPolicyName: absent, backupMethod: full                      | BackupPolicy absent does not exist
            backupPolicyName: policy, backupMethod: absent                    | It has: full, snap
            backupPolicyName: policy, backupMethod: snap                      | snapshotVolumes
            backupPolicyName: policy, backupMethod: full, retentionPeriod: 7d | retentionPeriod
            """)
    void whatCannotBeTakenIsRefusedByName(String spec, String why) {
        backUp(spec);
        assertThat(awaitPhase(Backup.FAILED).failureReason()).contains(why);
        assertThat(rig.space.list(Kind.JOB)).isEmpty();
    }

    @Test
    void aWaitAndARefusedWriteAreAnnouncedAndACorrectedPolicyIsPickedUp() {
        rig.start("cannot-create-job");
        rig.space.patch(
                Kind.BACKUP_POLICY,
                "policy",
                "spec: {targets: [{name: a, podSelector: {matchLabels: {shard: typo}}}]}");
        backUp("backupPolicyName: policy, backupMethod: full");
        rig.awaitEvents("nightly", "TargetPodNotReady");
        rig.space.patch(
                Kind.BACKUP_POLICY, "policy", "spec: {targets: [{name: a, podSelector: {matchLabels: {shard: a}}}]}");
        rig.awaitEvents("nightly", "ApiError");
    }
}
