package dev.rekindle.system.backup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.BackupRig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/** What keeps the files of a Backup that a policy's name, or an import, has brought into play. */
@Tag("own-crds")
@Isolated
class PolicyHoldIT {

    @RegisterExtension
    final BackupRig rig = new BackupRig();

    @Test
    void aRequestThatHasNotChosenYetHoldsEveryBackupOfItsPolicy() {
        rig.completeBackup("");
        rig.statefulSet(0);
        String scaleOut = "statefulSetName: db, horizontalScaling: [{scaleOut: {replicaChanges: 1, fromBackup: {%s}}}]";
        rig.backup(rig.space, "unrelated", ApiRig.PHYSICAL, "");
        rig.request("first", scaleOut.formatted("name: unrelated"));
        rig.running();
        rig.request("second", scaleOut.formatted("policyName: policy"));
        rig.awaitRequest("second", Reason.Queued);

        rig.space.delete(Kind.BACKUP, "nightly");

        rig.awaitWords("nightly", BackupStatus::deletionFailureReason, "OpsRequest", "second reads it");
    }

    @Test
    void anImportedBackupLosesItsFilesOnlyWhenItsOwnerSaysSo() {
        for (String name : List.of("kept", "given-up")) {
            rig.backup(rig.space, name, ApiRig.PHYSICAL, "backupRepoName: " + rig.space.name());
            rig.space.patch(
                    Kind.BACKUP,
                    name,
                    "{metadata: {annotations: {rekindle.dev/imported: old-uid}}, spec: {deletionPolicy: Delete, retentionPeriod: 1d}}");
        }
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: no-status, annotations: {rekindle.dev/imported: old-uid}}, spec: {backupPolicyName: policy, backupMethod: one}}");
        rig.space.patch(
                Kind.BACKUP,
                "given-up",
                "metadata: {annotations: {dataprotection.kubeblocks.io/skip-reconciliation: null}}");

        Job removal = rig.job("delete-given-up");
        assertThat(ApiRig.env(removal)).containsEntry("OWNER", "old-uid");
        rig.succeed(removal);
        rig.awaitGone("given-up");
        assertThat(rig.space.get(Kind.BACKUP, "kept").status().expiration()).isNull();
        assertThat(rig.space.get(Kind.BACKUP, "no-status").status().phase()).isNull();
    }
}
