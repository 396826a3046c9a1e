package dev.rekindle.system.backup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.AdmissionBlock;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.BackupRig;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Backups and schedules that cannot go on, and what they say. The test plays the Jobs. */
@Tag("own-crds")
@Isolated
class BackupStallIT {
    private static final String RUNNING = "phase: Running";

    @RegisterExtension
    final BackupRig rig = new BackupRig();

    private Job startBackup() {
        rig.backUp("backupPolicyName: policy, backupMethod: one");
        return rig.job("dp-backup");
    }

    private void firstPodFailed(Job job) {
        rig.space.setStatus(Kind.JOB, Meta.name(job), "{startTime: '%s', failed: 1}".formatted(Meta.created(job)));
    }

    @Test
    void aRetryThatCanNeverBeScheduledFailsTheBackupWithItsBlocker() {
        Job job = startBackup();
        firstPodFailed(job);
        rig.podOf(
                job,
                "retry",
                "",
                "phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: no room}]");

        rig.restartLater(Duration.ofHours(1));

        assertThat(rig.awaitPhase(Backup.FAILED).failureReason())
                .contains("did not start within", "fits no node: no room");
    }

    @Test
    void aLongScriptWhosePodIsEvictedIsGivenTimeForItsRetry() {
        Job job = startBackup();
        rig.stop();
        rig.space.setStatus(
                Kind.BACKUP,
                "nightly",
                rig.space
                        .get(Kind.BACKUP, "nightly")
                        .status()
                        .with(status -> status.actions(status.actions().stream()
                                .map(action ->
                                        action.withStartTimestamp(Instant.now().minus(Duration.ofHours(2))))
                                .toList())));
        rig.podOf(job, "evicted", "nodeName: node", RUNNING);
        rig.space.delete(Kind.POD, "evicted");
        rig.start();

        rig.awaitEvents("nightly", "PodTerminating");
        rig.complete();
        rig.awaitPhase(Backup.COMPLETED);
    }

    @Test
    void aSuccessWhosePodIsGoneSaysThatItsReportIsLost() {
        rig.succeed(startBackup());

        assertThat(rig.awaitPhase(Backup.FAILED).failureReason())
                .contains("Pod was removed before its report was read")
                .doesNotContain("Correct the script");
    }

    @Test
    void theReportIsThatOfThePodThatSucceeded() {
        Job job = startBackup();
        rig.podOf(
                job,
                "a-second",
                "",
                "phase: Succeeded, containerStatuses: [{name: backupdata, state: {terminated: {exitCode: 0, message: '{\"totalSize\": \"5\"}'}}}]");
        rig.podOf(job, "z-first", "", "phase: Failed");
        rig.succeed(job);

        rig.succeed(rig.job("dp-record"));
        assertThat(rig.awaitPhase(Backup.COMPLETED).totalSize()).isEqualTo("5");
    }

    @Test
    void aScriptThatHangsFailsItsBackupAndItsScheduleAndTheNextRunIsTaken() {
        rig.schedule("{backupMethod: one, enabled: true, cronExpression: '@daily'}");
        rig.restartLater(Duration.ofDays(1));
        Job hanging = rig.job("dp-backup");
        rig.podOf(hanging, "hanging", "nodeName: node", RUNNING);

        rig.restartLater(Duration.ofDays(3));

        rig.awaitSchedule(Backup.FAILED, "did not end within 24h", "Pod hanging is running");
        rig.awaitGone(Kind.JOB, Meta.name(hanging));
        rig.complete();
        rig.awaitSchedule("Available");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Backup", "BackupPolicy"})
    void theDeadlineCanBeSet(String kind) {
        rig.podOf(startBackup(), "slow", "nodeName: node", RUNNING);
        rig.space.patch(
                kind.equals("Backup") ? Kind.BACKUP : Kind.BACKUP_POLICY,
                kind.equals("Backup") ? "nightly" : "policy",
                "metadata: {annotations: {rekindle.dev/backup-timeout: 90m}}");

        rig.restartLater(Duration.ofHours(2));

        assertThat(rig.awaitPhase(Backup.FAILED).failureReason()).contains("did not end within 1h30m");
    }

    @Test
    void aBackupThatWaitsForItsPodHasTheDeadlineToo() {
        rig.space.setStatus(Kind.POD, "a-0", "conditions: [{type: Ready, status: 'False'}]");
        rig.backUp("backupPolicyName: policy, backupMethod: one");
        rig.awaitEvents("nightly", "TargetPodNotReady");

        rig.restartLater(Duration.ofDays(2));

        assertThat(rig.awaitPhase(Backup.FAILED).failureReason()).contains("did not end within 24h", "not Ready: a-0");
    }

    @Test
    void aBackupOfEveryPodWaitsForReplicasThatDoNotExistYet() {
        rig.space.apply(
                "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: b}, spec: {replicas: 3, selector: {matchLabels: {shard: b}}, template: {metadata: {labels: {shard: b}}, spec: {containers: [{name: db, image: db}]}}}}");
        rig.backUp("backupPolicyName: policy, backupMethod: full");
        rig.awaitEvents("nightly", "TargetPodNotReady");

        rig.space.apply(
                "{apiVersion: v1, kind: Pod, metadata: {name: b-2, labels: {shard: b}}, spec: {nodeName: node, containers: [{name: db, image: db}]}}");

        assertThat(rig.running(4))
                .extracting(job -> ApiRig.env(job).get("DP_TARGET_POD_NAME"))
                .containsExactly("a-0", "b-0", "b-1", "b-2");
    }

    @Test
    void onlyEnabledEntriesAndTheirOwnMethodsCount() {
        rig.space.patch(Kind.BACKUP_POLICY, "policy", "spec: {targets: null}");
        rig.schedule("""
                {backupMethod: one, enabled: true, cronExpression: '@yearly'}, {backupMethod: one, enabled: false, cronExpression: never},
                {backupMethod: snap, enabled: false, cronExpression: '@daily'}, {backupMethod: absent, cronExpression: '@daily'}""");

        assertThat(rig.space
                        .await(
                                Kind.BACKUP_SCHEDULE,
                                "s",
                                schedule -> schedule.status().phase() != null)
                        .status())
                .extracting(BackupSchedule.State::phase, BackupSchedule.State::failureReason)
                .containsExactly("Available", null);
    }

    @Test
    void aScheduleWhoseBackupIsForbiddenSaysSoAndTakesItAfterwards() {
        try (AdmissionBlock block = new AdmissionBlock(rig.space, "backups")) {
            block.saying("no Backups today");
            rig.schedule("{backupMethod: one, enabled: true, cronExpression: '@daily'}");
            rig.restartLater(Duration.ofDays(1));

            rig.awaitSchedule(Backup.FAILED, "no Backups today");
        }
        rig.job("dp-backup");
    }

    @Test
    void aRepositoryWhoseCheckIsForbiddenSaysSo() {
        try (AdmissionBlock block = new AdmissionBlock(rig.space, "jobs");
                AdmissionBlock elsewhere = new AdmissionBlock(rig.other, "jobs")) {
            block.saying("no Jobs today");
            elsewhere.saying("no Jobs today");
            rig.repository("storageProviderRef: pvc, volumeCapacity: 2Gi");

            rig.space.await(
                    Kind.BACKUP_REPO,
                    rig.space.name(),
                    repo -> repo.status().conditions().stream()
                            .anyMatch(condition -> condition.getMessage().contains("no Jobs today")));
        }
    }

    @Test
    void anArchiverOnALostNodeIsNamed() {
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: Continuous}");
        rig.podOf(startBackup(), "stranded", "nodeName: lost", RUNNING);
        rig.space.patch(Kind.BACKUP, "nightly", "spec: {retentionPeriod: 3d}");
        rig.running(0);
        rig.space.delete(Kind.POD, "stranded");

        rig.restartLater(Duration.ofHours(1));

        rig.awaitWords("nightly", BackupStatus::failureReason, "Pod stranded", "node lost");
    }

    private void mountDataAndTls() {
        rig.space.apply(
                "{apiVersion: v1, kind: Pod, metadata: {name: c-0, labels: {shard: c}}, spec: {nodeName: node, containers: [{name: db, image: db}], volumes: [{name: data, persistentVolumeClaim: {claimName: live}}]}}");
        rig.markReady("c-0");
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backup: {backupData: {runOnTargetPodNode: true}}}");
        rig.space.patch(Kind.BACKUP_POLICY, "policy", """
                spec: {backupMethods: [{name: one, actionSetName: %s, target: {podSelector: {matchLabels: {shard: c}}},
                  targetVolumes: {volumeMounts: [{name: data, mountPath: /data}, {name: tls, mountPath: /etc/pki/tls}]}}]}""".formatted(rig.space.name()));
    }

    @Test
    void aVolumeThatThePodLacksIsSkippedWithAWarning() {
        mountDataAndTls();

        assertThat(startBackup()
                        .getSpec()
                        .getTemplate()
                        .getSpec()
                        .getContainers()
                        .get(0)
                        .getVolumeMounts())
                .extracting(VolumeMount::getName)
                .contains("data")
                .doesNotContain("tls");
        rig.awaitEvents("nightly", "VolumeSkipped");
    }

    @Test
    void aScriptThatReadsAnUnknownPortGetsAWarning() {
        rig.space.patch(
                Kind.ACTION_SET, rig.space.name(), "spec: {backup: {backupData: {command: [store, $DP_DB_PORT]}}}");

        startBackup();

        rig.awaitEvents("nightly", "PortUnknown");
    }

    @Test
    void aFailedJobLetsGoOfAClaimThatIsDeleted() {
        mountDataAndTls();
        rig.space.patch(
                Kind.BACKUP_POLICY,
                "policy",
                "spec: {backupMethods: [{name: one, actionSetName: %s, target: {podSelector: {matchLabels: {shard: c}}}, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}]}"
                        .formatted(rig.space.name()));
        rig.claim("{name: live}");
        Job job = startBackup();
        rig.fail(job);
        rig.awaitPhase(Backup.FAILED);
        rig.awaitEvents("nightly", "BackupFailed");
        assertThat(rig.space.find(Kind.JOB, Meta.name(job)))
                .as("kept for its log")
                .isPresent();

        rig.space.delete(Kind.CLAIM, "live");

        rig.awaitGone(Kind.JOB, Meta.name(job));
    }
}
