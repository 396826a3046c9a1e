package dev.rekindle.system.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.ShippedBackups;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The real scheduler and volume binder, on tainted {@link StandInNodes}. */
@ResourceLock(NodeRig.STANDALONE)
class SchedulingNodeIT {
    private static final String APART =
            "podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}";

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private void statefulSet(String affinity) {
        rig.space.apply("""
                apiVersion: apps/v1
                kind: StatefulSet
                metadata: {name: db}
                spec:
                  replicas: 1
                  selector: {matchLabels: {app: db}}
                  template:
                    metadata: {labels: {app: db}}
                    spec: {tolerations: [%s], affinity: {%s}, containers: [{name: db, image: db, ports: [{containerPort: 1}]}]}
                  volumeClaimTemplates:
                    - metadata: {name: data}
                      spec: {storageClassName: '%%{namespace}', accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
                """.formatted(StandInNodes.TOLERATION, affinity));
        rig.space.await(Kind.POD, "db-0", Pods::available);
    }

    private void addDisks(StandInNodes nodes) {
        for (String node : nodes.names) {
            for (int disk = 0; disk < 4; disk++) {
                new LocalVolumes(rig.space).add(node + "-" + disk, "/disk", "kubernetes.io/hostname", node);
            }
        }
    }

    private List<String> awaitRunning(String label, int count) {
        return rig.space.until(
                count + " running Pods", () -> Optional.of(nodesOf(label)).filter(found -> found.size() == count));
    }

    private List<String> nodesOf(String label) {
        return rig.space.list(Kind.POD).stream()
                .filter(pod -> Meta.label(pod, label).isPresent()
                        && "Running".equals(pod.getStatus().getPhase()))
                .map(pod -> pod.getSpec().getNodeName())
                .toList();
    }

    @Test
    void eachNewInstancesVolumeLandsWhereItsPodMayRun() {
        try (StandInNodes nodes = new StandInNodes(rig.space, 1, 64, 64, 1)) {
            addDisks(nodes);
            statefulSet(APART);
            rig.backup(ApiRig.PHYSICAL, "");

            rig.space.apply(
                    "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: grow}, spec: {type: HorizontalScaling, statefulSetName: db, horizontalScaling: [{scaleOut: {replicaChanges: 3, fromBackup: {name: nightly}}}]}}");

            rig.awaitRequest("grow", Reason.Completed);
            assertThat(nodesOf("app")).containsExactlyInAnyOrderElementsOf(nodes.names);
        }
    }

    /** The larger node is the scheduler's favourite, and no Pod is left whose node the Job could prefer. */
    @Test
    void aRollbackStagesAVolumeWhereTheKeptVolumesAre() {
        try (StandInNodes nodes = new StandInNodes(rig.space, 1, 64)) {
            new LocalVolumes(rig.space).add("logs", "/disk", "kubernetes.io/hostname", nodes.names.get(0));
            rig.space.apply(
                    "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: logs}, spec: {volumeName: '%{namespace}-logs', storageClassName: '%{namespace}', accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}");
            rig.space.await(Kind.CLAIM, "logs", Claims::bound);
            addDisks(nodes);
            statefulSet("");
            rig.space.patch(
                    Kind.STATEFUL_SET,
                    "db",
                    "spec: {template: {spec: {schedulingGates: [{name: example.com/closed}], volumes: [{name: logs, persistentVolumeClaim: {claimName: logs}}]}}}");
            rig.space.await(Kind.POD, "db-0", pod -> pod.getSpec().getNodeName() == null);
            rig.backup(ApiRig.PHYSICAL, "target: {selectedTargetPods: [db-0]}");
            nodes.slow = true;
            rig.space.apply(
                    "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: back}, spec: {type: Rollback, statefulSetName: db, rollback: {fromBackup: {name: nightly}, keepClaims: [logs]}}}");

            assertThat(awaitRunning(Labels.RESTORE_UID, 1)).containsExactly(nodes.names.get(0));
        }
    }

    /** Every node has a Pod that repels its siblings, so a Job with the workload's rules would fit none. */
    @Test
    void aRollbackStagesEachVolumeBesideThePodThatItReplaces() {
        try (StandInNodes nodes = new StandInNodes(rig.space, 1, 64, 8)) {
            addDisks(nodes);
            statefulSet(APART);
            rig.space.patch(Kind.STATEFUL_SET, "db", "spec: {replicas: 3}");
            List<String> before = awaitRunning("app", 3);
            rig.backup(ApiRig.PHYSICAL, "target: {selectedTargetPods: [db-0]}");
            rig.space.apply(
                    "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: back}, spec: {type: Rollback, statefulSetName: db, rollback: {fromBackup: {name: nightly}}}}");

            rig.awaitRequest("back", Reason.Completed);
            assertThat(nodesOf("app")).isEqualTo(before);
        }
    }

    @Test
    void theJobsOfSeparateRestoresKeepApartAsTheirWorkloadsPodsMust() {
        try (StandInNodes nodes = new StandInNodes(rig.space, 1, 64)) {
            addDisks(nodes);
            nodes.slow = true;
            rig.backup(ApiRig.PHYSICAL, "");
            for (String name : List.of("a", "b")) {
                rig.restore(
                        name,
                        LocalVolumes.claim(name + ", labels: {app: db}")
                                .replace(
                                        "{volumeClaims:",
                                        "{schedulingSpec: {tolerations: [%s], affinity: {%s}}, volumeClaims:"
                                                .formatted(StandInNodes.TOLERATION, APART)));
            }

            assertThat(awaitRunning(Labels.RESTORE_UID, 2)).containsExactlyInAnyOrderElementsOf(nodes.names);
        }
    }

    /** Each volume can be reached from every stand-in, as a cloud's disk can, and from no other node. */
    @Test
    void everyJobOfABackupToleratesWhatItsDatabaseDoesAndThoseOnOneClaimShareANode() {
        try (StandInNodes nodes = new StandInNodes(rig.space, 1, 1, 1, 1)) {
            for (int disk = 0; disk < 4; disk++) {
                new LocalVolumes(rig.space).add("disk-" + disk, "/disk", StandInNodes.POOL, rig.space.name());
            }
            statefulSet("");
            new ShippedBackups(rig)
                    .repository(
                            "storageProviderRef: pvc, volumeCapacity: 1Gi, config: {storageClassName: '%{namespace}'}");
            rig.space.apply("""
                    {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: ActionSet, metadata: {name: '%{namespace}'},
                     spec: {backup: {backupData: {image: tools, command: [store]}}}}
                    ---
                    {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupPolicy, metadata: {name: db}, spec: {backupRepoName: '%{namespace}',
                     target: {podSelector: {matchLabels: {app: db}}}, backupMethods: [{name: full, actionSetName: '%{namespace}'}]}}""");
            rig.space.await(
                    Kind.BACKUP_REPO,
                    rig.space.name(),
                    repo -> BackupRepo.READY.equals(repo.status().phase()));

            nodes.slow = true;
            List<String> backups = List.of("a", "b", "c");
            backups.forEach(name -> rig.space.apply(
                    "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: %s}, spec: {backupPolicyName: db, backupMethod: full}}"
                            .formatted(name)));
            List<String> used = awaitRunning(Labels.REPOSITORY_CLAIM, 3);
            assertThat(used).containsOnly(used.get(0));
            nodes.slow = false;
            backups.forEach(name -> rig.space.await(Kind.BACKUP, name, backup -> backup.inPhase(Backup.COMPLETED)));

            rig.space.delete(Kind.STATEFUL_SET, "db");
            rig.awaitGone(Kind.POD, "db-0");
            rig.space.delete(Kind.BACKUP, "a");
            rig.awaitGone(Kind.BACKUP, "a");
        }
    }
}
