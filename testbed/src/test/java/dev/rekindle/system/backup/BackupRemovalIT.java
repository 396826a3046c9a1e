package dev.rekindle.system.backup;

import static dev.rekindle.system.rig.ApiRig.env;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.BackupRig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/** The expiry and deletion of a Backup that is in use, against a real API server. The test plays the Jobs. */
@Tag("own-crds")
@Isolated
class BackupRemovalIT {
    @RegisterExtension
    final BackupRig rig = new BackupRig();

    private BackupStatus backUpAndBeginARestore() {
        rig.space.patch(
                Kind.ACTION_SET,
                rig.space.name(),
                "spec: {backup: {preDelete: %s}, restore: {postReady: [{job: %1$s}]}}".formatted(ApiRig.SCRIPT));
        rig.backUp("backupPolicyName: policy, backupMethod: one, retentionPeriod: 1d12h");
        rig.complete();
        BackupStatus status = rig.awaitPhase(Backup.COMPLETED);
        rig.restore("r", ApiRig.INTO_PODS);
        rig.awaitRestore("r", Reason.TargetPodNotReady);
        return status;
    }

    private void awaitHeld(String why) {
        rig.space.await(
                Kind.BACKUP,
                "nightly",
                backup ->
                        String.valueOf(backup.status().deletionFailureReason()).contains(why));
    }

    private Job letTheRestoreRun() {
        rig.database("shop-0");
        rig.awaitRestore("r", Reason.WaitingForPod);
        return rig.running();
    }

    private void assertItGoesWithItsFiles(BackupStatus status) {
        rig.succeed(rig.job("predelete"));
        Job delete = rig.job("-delete-");
        assertThat(env(delete)).containsEntry("FOLDER", status.path());
        rig.succeed(delete);
        rig.awaitGone("nightly");
    }

    @Test
    void anExpiredBackupStaysWhileARestoreReadsItAndThenGoesWithItsFiles() {
        BackupStatus status = backUpAndBeginARestore();
        assertThat(status.expiration()).isEqualTo(status.completionTimestamp().plus(Duration.ofHours(36)));

        rig.restartLater(Duration.ofDays(2));
        Job reading = letTheRestoreRun();
        assertThat(Meta.terminating(rig.space.get(Kind.BACKUP, "nightly"))).isFalse();
        rig.succeed(reading);

        assertThat(rig.awaitSettled("r").status().phase()).isEqualTo(RestorePhase.Completed);
        assertItGoesWithItsFiles(status);
    }

    @Test
    void aDeletedBackupLetsItsRestoreFinishAndIsRefusedOnceItsFilesMayGo() {
        BackupStatus status = backUpAndBeginARestore();

        rig.space.delete(Kind.BACKUP, "nightly");
        awaitHeld("Restore " + rig.space.name() + "/r reads it");
        rig.succeed(letTheRestoreRun());
        assertThat(rig.awaitSettled("r").status().phase()).isEqualTo(RestorePhase.Completed);

        rig.job("predelete");
        rig.restore("late", ApiRig.INTO_PODS);
        rig.awaitFailure("late", Reason.BackupUnusable, "is being deleted");
        assertItGoesWithItsFiles(status);
    }

    /** Its script prunes, and nothing would tell it of a Restore that comes later. */
    @Test
    void theArchiverOfADeletedLogStopsThoughTheFilesMustStay() {
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: Continuous}");
        rig.backUp("backupPolicyName: policy, backupMethod: one");
        rig.job("dp-backup");
        rig.space.apply("""
                apiVersion: dataprotection.kubeblocks.io/v1alpha1
                kind: Backup
                metadata: {name: heir, annotations: {dataprotection.kubeblocks.io/skip-reconciliation: "true"}}
                spec: {backupPolicyName: policy, backupMethod: one, parentBackupName: nightly}
                """);

        rig.space.delete(Kind.BACKUP, "nightly");

        awaitHeld("Backup heir cannot be restored without it");
        assertThat(rig.space.list(Kind.JOB)).noneMatch(job -> Meta.name(job).contains("dp-backup"));
    }
}
