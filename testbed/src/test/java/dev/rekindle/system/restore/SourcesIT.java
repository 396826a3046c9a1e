package dev.rekindle.system.restore;

import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.ApiRig.TWO_TARGETS;
import static dev.rekindle.system.rig.ApiRig.claims;
import static dev.rekindle.system.rig.ApiRig.env;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.Space;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourcesIT {
    private static final String FROM_OTHER = "backup: {name: nightly, namespace: '%{other}'}, ";

    @RegisterExtension
    final ApiRig rig = new ApiRig();

    @BeforeEach
    void start() {
        rig.start();
    }

    @Test
    void badRestoresFailByNameAndStopNoOther() {
        rig.backup(PHYSICAL, TWO_TARGETS);
        rig.backup(rig.space, "failed", PHYSICAL, "phase: Failed");
        rig.backup(rig.space, "imported", PHYSICAL, "backupMethod: null");
        BiConsumer<String, String> restore = (name, backup) ->
                rig.restore(name, "backup: {namespace: '%{namespace}', " + backup + "}, " + ONE_CLAIM);
        restore.accept("missing", "name: ../../secrets");
        restore.accept("unknown", "name: nightly, sourceTargetName: c");
        restore.accept("failed", "name: failed");
        restore.accept("imported", "name: imported");
        rig.restore("objects", "resources: {included: [{groupResource: secrets}]}");

        rig.awaitFailure("missing", Reason.BackupNotFound, "../../secrets does not exist");
        rig.awaitFailure("unknown", Reason.SourceTargetUnknown, "no target named c", "a, b");
        rig.awaitFailure("failed", Reason.BackupUnusable, "is Failed");
        rig.awaitFailure("imported", Reason.BackupUnusable, "no status.backupMethod");
        rig.awaitFailure("objects", Reason.UnsupportedField, "spec.resources");
        rig.assertNothingWasCreated();

        restore.accept("good", "name: nightly, sourceTargetName: a");
        rig.succeed(rig.running());
        rig.awaitRestore("good", Reason.Completed);
    }

    @Test
    void d2AndD14AnotherNamespacesBackupNeedsConsentAndItsLocalNamesakeIsNeverUsed() {
        rig.backup(PHYSICAL, "");
        rig.restore("before-it-exists", FROM_OTHER + ONE_CLAIM);
        String absent = Rig.ready(rig.awaitFailure("before-it-exists", Reason.ConsentMissing)
                        .status()
                        .conditions())
                .getMessage();
        Backup theirs = rig.backup(rig.other, "nightly", PHYSICAL, "");
        rig.restore("uninvited", FROM_OTHER + ONE_CLAIM);
        rig.awaitFailure("uninvited", Reason.ConsentMissing, absent);
        rig.assertNothingWasCreated();

        rig.other.apply("""
                {apiVersion: gateway.networking.k8s.io/v1beta1, kind: ReferenceGrant, metadata: {name: grant},
                spec: {from: [{group: rekindle.dev, kind: Restore, namespace: %s}], to: [{group: dataprotection.kubeblocks.io, kind: Backup}]}}""".formatted(rig.space.name()));
        rig.restore("granted", FROM_OTHER + claims(2, "Serial"));
        Job first = rig.running();
        assertThat(env(first))
                .containsEntry("DP_BACKUP_BASE_PATH", theirs.status().path() + "/main");

        rig.other.delete(Kind.REFERENCE_GRANT, "grant");
        rig.succeed(first);
        assertThat(rig.awaitFailure("granted", Reason.ConsentMissing).status().allActions())
                .hasSize(1);
    }

    @Test
    void d13ABaseThatCompletesLaterDoesNotChangeARunningRestore() {
        rig.restoreToATime("Running");
        Job base = rig.running();
        rig.backup(rig.space, "newer", PHYSICAL, "completionTimestamp: '2026-03-05T13:00:00Z'");
        rig.start();
        rig.succeed(base);
        assertThat(env(rig.running()))
                .containsEntry("DP_BACKUP_NAME", "log")
                .containsEntry("DP_BASE_BACKUP_NAME", "base");

        rig.space.delete(Kind.BACKUP, "base");
        rig.awaitFailure("r", Reason.BackupChanged, "/base is pinned");
        assertThat(rig.claims()).isEmpty();
    }

    @Test
    void eachWaitBeforeThePlanIsNamedAndEndsWhenItsCauseDoes() {
        rig.repository("s3", "Tool", "PreChecking");
        rig.space.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: repo}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {phrase: x}}");
        rig.backup(
                PHYSICAL,
                "phase: Running, backupRepoName: %s, encryptionConfig: {algorithm: AES-256-CFB, passPhraseSecretKeyRef: {name: keys, key: phrase}}"
                        .formatted(rig.space.name()));
        rig.restore("r", ONE_CLAIM);
        assertThat(rig.awaitRestore("r", Reason.BackupNotReady).status().phase())
                .isEqualTo(RestorePhase.Pending);

        rig.space.delete(Kind.ACTION_SET, rig.space.name() + "-nightly");
        rig.awaitRestore("r", Reason.ActionSetNotFound);
        rig.backup(PHYSICAL, "");
        rig.awaitRestore("r", Reason.RepositoryNotReady, "PreChecking");
        rig.assertNothingWasCreated();

        rig.repository("s3", "Tool", "Ready");
        assertThat(env(rig.running())).containsKey("DATASAFED_ENCRYPTION_PASS_PHRASE");
        rig.awaitEvents("r", "BackupNotReady", "ActionSetNotFound", "RepositoryNotReady");
    }

    @Test
    void kubeBlocksIsAskedForRepositoryAccessOnlyAfterConsent() {
        rig.repository("s3", "Mount", "Ready");
        rig.backup(rig.other, "nightly", PHYSICAL, "backupRepoName: " + rig.space.name());
        rig.restore("uninvited", FROM_OTHER + ONE_CLAIM);
        rig.awaitFailure("uninvited", Reason.ConsentMissing);
        assertThat(rig.space.list(Kind.KUBEBLOCKS_RESTORE)).isEmpty();

        rig.consent();
        rig.restore("r", FROM_OTHER + ONE_CLAIM);
        rig.awaitRestore("r", Reason.RepositoryNotReady, "PersistentVolumeClaim repo");
        assertThat(rig.space.list(Kind.KUBEBLOCKS_RESTORE))
                .singleElement()
                .satisfies(parked -> assertThat(parked.<Object>get("spec", "prepareDataConfig", "dataSourceRef"))
                        .isNotNull());
        rig.claim("{name: repo}");
        assertThat(Pods.claimNames(rig.running().getSpec().getTemplate().getSpec()))
                .containsExactly("repo", "data");
    }

    @Test
    void whatCannotWorkAcrossNamespacesIsRefused() {
        rig.backup(rig.other, "nightly", PHYSICAL, "backupRepoName: " + rig.space.name());
        rig.consent();
        rig.restore("no-repository", FROM_OTHER + ONE_CLAIM);
        rig.awaitFailure("no-repository", Reason.RepositoryNotFound);

        rig.repository("pvc", "Mount", "Ready");
        bindRepository(rig.other, "/exports/prod");
        bindRepository(rig.space, "/exports/dev");
        rig.restore("other-volume", FROM_OTHER + ONE_CLAIM);
        rig.awaitFailure("other-volume", Reason.CrossNamespaceUnsupported, "a volume of its own");

        rig.other.setStatus(
                Kind.BACKUP,
                "nightly",
                "encryptionConfig: {algorithm: AES-256-CFB, passPhraseSecretKeyRef: {name: keys, key: phrase}}");
        rig.other.apply("{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {phrase: x}}");
        rig.restore("no-key", FROM_OTHER + ONE_CLAIM);
        rig.awaitFailure("no-key", Reason.SecretMissing, "never copied");
        rig.assertNothingWasCreated();
    }

    private Job restoreThroughASecondVolume() {
        rig.repository("pvc", "Mount", "Ready");
        rig.backup(rig.other, "nightly", PHYSICAL, "backupRepoName: " + rig.space.name());
        rig.consent();
        bindRepository(rig.other, "/exports/all");
        bindRepository(rig.space, "/exports/all");
        rig.restore("r", FROM_OTHER + ONE_CLAIM);
        return rig.running();
    }

    @Test
    void twoVolumesOverTheSameStorageDoWorkAcrossNamespaces() {
        Job job = restoreThroughASecondVolume();
        assertThat(Pods.claimNames(job.getSpec().getTemplate().getSpec())).contains("repo");
        rig.succeed(job);
        rig.awaitRestore("r", Reason.Completed);
    }

    /** No Pod of its own namespace holds that claim, so its provisioner may wipe the files under the Job. */
    @Test
    void aSuccessDoesNotCountIfTheSourcesVolumeWasGivenUpMeanwhile() {
        Job job = restoreThroughASecondVolume();
        rig.other.delete(Kind.CLAIM, "repo");
        rig.succeed(job);
        rig.awaitFailure("r", Reason.BackupChanged, rig.other.name() + "/repo");
    }

    @Test
    void aRepositoryThatIsDeletedBeforeItIsReadyEndsTheWait() {
        rig.repository("s3", "Tool", "Failed");
        rig.space.patch(Kind.BACKUP_REPO, rig.space.name(), "metadata: {finalizers: [example.com/held]}");
        rig.backup(PHYSICAL, "backupRepoName: " + rig.space.name());
        rig.restore("r", ONE_CLAIM);
        rig.awaitRestore("r", Reason.RepositoryNotReady);

        rig.space.delete(Kind.BACKUP_REPO, rig.space.name());
        rig.awaitFailure("r", Reason.RepositoryNotFound, "is being deleted");
        rig.space.patch(Kind.BACKUP_REPO, rig.space.name(), "metadata: {finalizers: null}");
    }

    private static void bindRepository(Space space, String path) {
        space.apply("""
                {apiVersion: v1, kind: PersistentVolume, metadata: {name: '%%{namespace}'}, spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, hostPath: {path: %s}}}
                ---
                {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: repo}, spec: {volumeName: '%%{namespace}', accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}""".formatted(path));
    }

    private void snapshotBackup(String method) {
        rig.space.apply(
                "{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: snap}, spec: {source: {persistentVolumeClaimName: live}}}");
        rig.backup(
                PHYSICAL,
                "actions: [{name: snapshot, volumeSnapshots: [{name: snap, volumeName: data}]}], backupMethod: {name: snap, snapshotVolumes: true, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}"
                        + method + "}");
    }

    @Test
    void aClaimIsMadeFromASnapshotAndCountsOnceItIsBound() {
        snapshotBackup("");
        rig.restore("r", ONE_CLAIM);
        rig.awaitRestore("r", Reason.SnapshotNotReady);
        rig.space.setStatus(Kind.SNAPSHOT, "snap", "readyToUse: true");
        rig.awaitRestore("r", Reason.ClaimUnbound);
        assertThat(rig.space.get(Kind.CLAIM, "data").getSpec().getDataSource().getName())
                .isEqualTo("snap");

        rig.space.setStatus(Kind.CLAIM, "data", "phase: Bound");
        assertThat(rig.awaitRestore("r", Reason.Completed).status().allActions())
                .isEmpty();
        rig.awaitSettled("r");
        assertThat(rig.claims()).containsExactly("data");
    }

    @Test
    void d16ASnapshotThatFailsLaterFailsTheRestore() {
        snapshotBackup("");
        rig.space.setStatus(Kind.SNAPSHOT, "snap", "readyToUse: true");
        rig.restore("r", ONE_CLAIM);
        rig.awaitRestore("r", Reason.ClaimUnbound);
        rig.space.setStatus(Kind.SNAPSHOT, "snap", "{readyToUse: false, error: {message: disk is gone}}");
        rig.awaitFailure("r", Reason.SnapshotUnusable, "disk is gone");
        assertThat(rig.claims()).isEmpty();
    }

    @Test
    void d16ASnapshotsPrepareDataStepRunsWithoutARepository() {
        snapshotBackup(", actionSetName: " + rig.space.name() + "-nightly");
        rig.space.setStatus(Kind.SNAPSHOT, "snap", "readyToUse: true");
        rig.restore("r", ONE_CLAIM);
        rig.succeed(rig.running());
        assertThat(rig.awaitRestore("r", Reason.Completed)
                        .status()
                        .plan()
                        .claims()
                        .get(0)
                        .snapshot())
                .isEqualTo("snap");
    }

    @Test
    void aLogWhoseStartMovesPastItsBaseIsNotReplayedOverTheGap() {
        rig.restoreToATime("Running");
        Job base = rig.running();
        rig.space.setStatus(Kind.BACKUP, "log", "timeRange: {start: '2026-03-05T13:00:00Z'}");
        rig.succeed(base);
        rig.awaitFailure("r", Reason.RestoreTimeUnreachable, "no longer");
    }

    @ParameterizedTest
    @CsvSource({"csi.example.com, Completed", "example.com/folders, SnapshotUnusable"})
    void onlyTheSnapshotsOwnDriverIsTrustedToFillAClaim(String provisioner, Reason reason) {
        snapshotBackup("");
        rig.space.apply("""
                {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotContent, metadata: {name: '%%{namespace}'}, spec: {driver: csi.example.com}}
                ---
                {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: '%%{namespace}'}, provisioner: %s, volumeBindingMode: WaitForFirstConsumer}""".formatted(provisioner));
        rig.space.setStatus(
                Kind.SNAPSHOT,
                "snap",
                "{readyToUse: true, boundVolumeSnapshotContentName: %s}".formatted(rig.space.name()));
        rig.restore("r", ONE_CLAIM.replace("accessModes", "storageClassName: '%{namespace}', accessModes"));
        rig.awaitRestore("r", reason);
    }
}
