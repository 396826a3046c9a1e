package dev.rekindle.system.backup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.BackupRig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/** A BackupRepo is pointed at another bucket while it holds Backups. The test plays the Jobs. */
@Tag("own-crds")
@Isolated
class RepositoryMoveIT {
    @RegisterExtension
    final BackupRig rig = new BackupRig();

    @BeforeEach
    void useABucket() {
        rig.space.delete(Kind.BACKUP_REPO, rig.space.name());
        rig.awaitGone(Kind.BACKUP_REPO, rig.space.name());
        pointAt("first");
    }

    private void pointAt(String bucket) {
        rig.repository("storageProviderRef: s3, accessMethod: Tool, config: {region: r, bucket: " + bucket + "}");
        rig.succeed(rig.space.until(
                "the repository's check",
                () -> rig.space.list(Kind.JOB).stream()
                        .filter(job -> Meta.name(job).startsWith("check-") && !Jobs.ended(job))
                        .findAny()));
        rig.awaitRepo(BackupRepo.READY);
    }

    @Test
    void anOlderBackupIsNeitherReadFromNorDeletedInTheNewBucket() {
        rig.completeBackup("");
        pointAt("second");

        rig.restore("r", ApiRig.ONE_CLAIM);
        rig.awaitFailure("r", Reason.BackupUnusable, "was stored in s3://first", "s3://second");
        rig.space.delete(Kind.BACKUP, "nightly");
        rig.awaitWords("nightly", BackupStatus::deletionFailureReason, "was stored in s3://first");
        rig.running(0);

        pointAt("first");
        rig.succeed(rig.job("-delete-"));
        rig.awaitGone("nightly");
    }

    @Test
    void aRestoreWhoseJobMayHaveReadTheNewBucketFails() {
        rig.completeBackup("");
        rig.restore("r", ApiRig.ONE_CLAIM);
        Job reading = rig.job("restore-");

        pointAt("second");
        rig.succeed(reading);

        rig.awaitFailure("r", Reason.BackupUnusable, "was stored in s3://first");
    }

    @Test
    void aBackupThatIsUnderWayFailsRatherThanLieInTwoBuckets() {
        rig.backUp("backupPolicyName: policy, backupMethod: one");
        Job storing = rig.job("dp-backup");

        pointAt("second");
        rig.report(storing, "{}");

        assertThat(rig.awaitPhase(Backup.FAILED).failureReason()).contains("was stored in s3://first");
    }

    @Test
    void anArchiverStopsRatherThanGoOnInTheNewBucket() {
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: Continuous}");
        rig.backUp("backupPolicyName: policy, backupMethod: one");
        rig.job("dp-backup");

        pointAt("second");

        rig.awaitWords("nightly", BackupStatus::failureReason, "was stored in s3://first");
        rig.running(0);
        pointAt("first");
        rig.job("dp-backup");
    }
}
