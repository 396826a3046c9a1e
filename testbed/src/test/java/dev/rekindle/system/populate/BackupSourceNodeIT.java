package dev.rekindle.system.populate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.Needs;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Sources;
import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Claims that name a BackupSource, on the real node. The Backup's script writes one file. */
class BackupSourceNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig(false);

    private void awaitClaims(String... names) {
        rig.space.until(
                "only the claims " + List.of(names),
                () -> Optional.of(rig.space.list(Kind.CLAIM).stream()
                                .map(Meta::name)
                                .toList())
                        .filter(List.of(names)::equals));
    }

    @Test
    @Needs(Needs.Need.NATIVE_CLUSTER)
    void aClaimStaysPendingThroughAFailureAndIsLeftAloneOnceBound() {
        Sources sources = new Sources(rig.space);
        String immediate = sources.storageClass("now", "provisioner: kubernetes.io/host-path");
        rig.backup(rig.filling("echo half >/data/content; eval $THEN; echo whole >/data/content"), "");
        sources.claim("name: data", "storageClassName: %s, %s".formatted(immediate, Sources.naming("nightly")));
        rig.awaitEvents("data", "SourceNotFound");

        sources.apply("nightly", "backup: {name: nightly}, env: [{name: THEN, value: exit 3}]");
        sources.await("nightly", "data", Reason.JobFailed, "kubectl delete rkrestore");
        rig.awaitEvents("data", "JobFailed");
        assertThat(sources.isBound("data")).isFalse();
        Restore failed = rig.space.list(Kind.RESTORE).get(0);
        rig.space.delete(Kind.RESTORE, Meta.name(failed));
        rig.space.await(Kind.RESTORE, Meta.name(failed), again -> !again.uid().equals(failed.uid()));

        sources.apply("nightly", "backup: {name: nightly}");
        sources.await("nightly", "data", Reason.Completed, "hold Backup");
        awaitClaims("data");
        PersistentVolumeClaim bound = rig.space.get(Kind.CLAIM, "data");
        rig.space.delete(Kind.BACKUP, "nightly");
        rig.space.delete(Kind.BACKUP_SOURCE, "nightly");
        rig.awaitGone(Kind.BACKUP_SOURCE, "nightly");

        assertThat(rig.inClaim("data", "cat /claim/content")).isEqualTo("whole");
        assertThat(rig.space.get(Kind.CLAIM, "data")).isEqualTo(bound);
        assertThat(rig.space
                        .get(Kind.VOLUME, bound.getSpec().getVolumeName())
                        .getSpec()
                        .getPersistentVolumeReclaimPolicy())
                .isEqualTo("Delete");
    }

    @Test
    @Needs(Needs.Need.NATIVE_CLUSTER)
    void deletingAPendingClaimRemovesItsRestoreAndItsStagedClaim() {
        Sources sources = new Sources(rig.space);
        rig.backup(rig.filling("trap exit TERM; sleep 9999 & wait"), "");
        sources.apply("nightly", "backup: {name: nightly}");
        sources.claim(
                "name: data",
                "storageClassName: %s, %s"
                        .formatted(
                                sources.storageClass("now", "provisioner: kubernetes.io/host-path"),
                                Sources.naming("nightly")));
        sources.await("nightly", "data", Reason.JobRunning);
        String restore = Meta.name(rig.space.list(Kind.RESTORE).get(0));

        rig.space.delete(Kind.CLAIM, "data");

        // The Restore goes only after it has removed its staged claim, and the BackupSource has passes of its own.
        awaitClaims();
        rig.awaitGone(Kind.RESTORE, restore);
        rig.space.await(
                Kind.BACKUP_SOURCE, "nightly", source -> source.status().fills().isEmpty());
        assertThat(rig.space.list(Kind.RESTORE)).isEmpty();
        assertThat(rig.space.list(Kind.CLAIM)).isEmpty();
    }

    @Test
    @Needs(Needs.Need.NATIVE_CLUSTER)
    void aPodsClaimsAreFilledTogetherOnItsNodeAndALostPrimaryWaitsForConsent() {
        Sources sources = new Sources(rig.space);
        String mounts = "volumeMounts: [{name: data, mountPath: /data}, {name: wal, mountPath: /wal}]";
        rig.backup(
                rig.filling("echo $HOSTNAME | tee /data/job /wal/job"),
                "target: {selectedTargetPods: [db-0]}, backupMethod: {name: method, actionSetName: %s-nightly, targetVolumes: {%s}}"
                        .formatted(rig.space.name(), mounts));
        sources.apply("nightly", "backup: {name: nightly}");
        rig.space.apply("""
                {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, podManagementPolicy: Parallel, selector: {matchLabels: {app: db}},
                 template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, %s, %s}]}},
                 volumeClaimTemplates: [{metadata: {name: data}, spec: %s}, {metadata: {name: wal}, spec: %3$s}, {metadata: {name: logs}, spec: %4$s}]}}""".formatted(
                        rig.script("trap exit TERM; sleep 9999 & wait"),
                        mounts,
                        Sources.volume(Sources.naming("nightly")),
                        Sources.volume("storageClassName: "
                                + sources.storageClass("now", "provisioner: kubernetes.io/host-path"))));

        for (String pod : List.of("db-0", "db-1")) {
            rig.space.await(Kind.POD, pod, Pods::available);
            assertThat(rig.space.exec(pod, "cat", "/data/job"))
                    .isNotEmpty()
                    .isEqualTo(rig.space.exec(pod, "cat", "/wal/job"));
        }
        String node = rig.space.get(Kind.POD, "db-0").getSpec().getNodeName();
        assertThat(rig.space.list(Kind.RESTORE))
                .hasSize(2)
                .allSatisfy(restore -> assertThat(restore.getSpec()
                                .prepareDataConfig()
                                .schedulingSpec()
                                .nodeName())
                        .isEqualTo(node));

        List.of("data-db-0", "wal-db-0").forEach(claim -> rig.space.delete(Kind.CLAIM, claim));
        rig.space.delete(Kind.POD, "db-0");
        sources.await("nightly", "db-0", Reason.PrimaryClaimLost, "data-db-1", "rekindle.dev/fill-as=Standby");
        rig.space.patch(Kind.CLAIM, "data-db-0", "metadata: {annotations: {rekindle.dev/fill-as: Standby}}");
        sources.await("nightly", "db-0", Reason.BackupNotFound, "a Backup of that database as it is now");

        List.of("data-db-1", "wal-db-1").forEach(claim -> rig.space.delete(Kind.CLAIM, claim));
        sources.await("nightly", "db-0", Reason.ClaimExists, "a database may still run on it");
        rig.space
                .all(Kind.STATEFUL_SET)
                .withName("db")
                .withPropagationPolicy(DeletionPropagation.ORPHAN)
                .delete();
        sources.await("nightly", "db-0", Reason.WorkloadNotFound, "StatefulSet db has been deleted");
        assertThat(sources.isBound("data-db-0")).isFalse();
    }
}
