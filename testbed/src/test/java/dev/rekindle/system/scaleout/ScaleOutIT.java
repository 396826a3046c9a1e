package dev.rekindle.system.scaleout;

import static dev.rekindle.system.rig.ApiRig.LOGICAL;
import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static dev.rekindle.system.rig.ApiRig.SCRIPT;
import static dev.rekindle.system.rig.ApiRig.TWO_TARGETS;
import static dev.rekindle.system.rig.ApiRig.env;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.OpsRig;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Which data a scale-out gets, and into which claims. KubeBlocks' controllers are the testbed's stand-in. */
class ScaleOutIT {
    @RegisterExtension
    final OpsRig rig = new OpsRig();

    @BeforeEach
    void start() {
        rig.statefulSet(0);
        rig.start();
    }

    private Restore onlyRestore() {
        return rig.space.list(Kind.RESTORE).stream()
                .reduce((first, second) -> null)
                .orElseThrow();
    }

    @Test
    void theChosenTargetAndRestoreEnvReachTheJobAndReplicasRiseOnlyAfterAll() {
        Backup backup = rig.backup(PHYSICAL, TWO_TARGETS);
        rig.scaleOut("grow", 2, "sourceTargetName: b, restoreEnv: [{name: MODE, value: replica}]");
        List<Job> jobs = rig.running(2);
        assertThat(jobs)
                .allSatisfy(job -> assertThat(env(job))
                        .containsEntry("DP_BACKUP_BASE_PATH", backup.status().path() + "/b")
                        .containsEntry("MODE", "replica"));

        rig.succeed(jobs.get(0));
        rig.awaitSettled(Meta.controller(jobs.get(0)).orElseThrow().getName());
        assertThat(rig.awaitRequest("grow", Reason.WaitingForPod, Meta.name(jobs.get(1)))
                        .status()
                        .components()
                        .get("db")
                        .message())
                .isEqualTo("Restore Data In Progress");
        assertThat(rig.replicas()).isEqualTo(1);

        rig.succeed(jobs.get(1));
        rig.arrive("grow", "db-1");
        assertThat(rig.awaitRequest("grow", Reason.WaitingForInstances, "db-2")
                        .status()
                        .progress())
                .isEqualTo("1/2");
        rig.arrive("grow", "db-2");
        OpsStatus status =
                rig.awaitEnd("grow", OpsPhase.Succeed, Reason.Completed).status();
        assertThat(status.components().get("db").progressDetails())
                .extracting(OpsStatus.InstanceProgress::objectKey, OpsStatus.InstanceProgress::status)
                .containsExactly(
                        tuple("Pod/db-1", OpsStatus.State.Succeed), tuple("Pod/db-2", OpsStatus.State.Succeed));
        assertThat(status.conditions())
                .extracting(Condition::getType)
                .contains("WaitForProgressing", "Validated", "HorizontalScaling", "Succeed");
        assertThat(rig.replicas()).isEqualTo(3);
        assertThat(rig.claims()).containsExactly("data-db-1", "data-db-2");
    }

    @ParameterizedTest
    @CsvSource({", SourceTargetAmbiguous", "c, SourceTargetUnknown"})
    void anAbsentOrWrongSelectorPassesThroughAndItsRefusalComesBack(String selector, Reason reason) {
        rig.backup(PHYSICAL, TWO_TARGETS);
        rig.scaleOut("grow", 1, selector == null ? "" : "sourceTargetName: " + selector);
        rig.awaitEnd("grow", OpsPhase.Failed, reason, "one of: a, b");
        assertThat(onlyRestore().getSpec().backup().sourceTargetName()).isEqualTo(selector);
        assertThat(rig.replicas()).isEqualTo(1);
        rig.assertNothingWasCreated();
    }

    @Test
    void aSingularTargetIsUsedDespiteADifferingSelectorAndBothWarningsShow() {
        rig.backup("backupType: Full, restore: {prepareData: %s, postReady: [{job: %1$s}]}".formatted(SCRIPT), "");
        rig.scaleOut("grow", 1, "sourceTargetName: other");
        Job job = rig.running();
        assertThat(env(job)).containsEntry("DP_TARGET_RELATIVE_PATH", "main");
        rig.succeed(job);
        assertThat(rig.awaitRequest("grow", Reason.WaitingForInstances)
                        .status()
                        .plan()
                        .warnings())
                .satisfiesExactly(
                        warning -> assertThat(warning).contains("a scale-out runs none"),
                        warning -> assertThat(warning).contains("sourceTargetName is other"));
        assertThat(onlyRestore().status().allActions()).hasSize(1);
        rig.awaitEvents("grow", "PlanWarning");
    }

    @Test
    void d2ABackupOfAnotherNamespaceNeedsConsentAndIsNotItsLocalNamesake() {
        rig.backup(PHYSICAL, "");
        Backup theirs = rig.backup(rig.other, "nightly", PHYSICAL, "");
        rig.scaleOut("uninvited", 1, "namespace: " + rig.other.name());
        rig.awaitEnd("uninvited", OpsPhase.Failed, Reason.ConsentMissing);
        assertThat(rig.space.list(Kind.RESTORE)).isEmpty();

        rig.consent();
        rig.scaleOut("invited", 1, "namespace: " + rig.other.name());
        assertThat(env(rig.running()))
                .containsEntry("DP_BACKUP_BASE_PATH", theirs.status().path() + "/main");
        assertThat(onlyRestore().getSpec().backup().key()).isEqualTo(ObjectKey.of(theirs));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 300, 600})
    void d5AnOrdinalRangeGivesTheNewInstancesOwnClaimAndSourcePod(int start) {
        rig.cluster(
                "replicas: 1, instances: [{name: big, replicas: 1, ordinals: {ranges: [{start: %d, end: %d}]}}]"
                        .formatted(start, start + 99),
                "");
        rig.backup(
                PHYSICAL,
                "target: {name: main, podSelector: {strategy: All}, selectedTargetPods: [old-big-%d, old-big-%d]}"
                        .formatted(start + 1, start));
        rig.scaleComponent("grow", "instances: [{name: big, replicaChanges: 1}]");
        Job job = rig.running();
        assertThat(env(job)).containsEntry("DP_TARGET_RELATIVE_PATH", "main/old-big-" + (start + 1));
        assertThat(Pods.claimNames(job.getSpec().getTemplate().getSpec()))
                .containsExactly("data-shop-db-big-" + (start + 1));
        finish(job);
    }

    private void finish(Job job) {
        rig.succeed(job);
        rig.awaitRequest("grow", Reason.WaitingForInstances, "does not exist yet");
        rig.settle();
        rig.awaitEnd("grow", OpsPhase.Succeed, Reason.Completed);
    }

    @Test
    void aBrandNewOrdinalNeedsSourcePodName() {
        rig.backup(PHYSICAL, "target: {podSelector: {strategy: All}, selectedTargetPods: [db-0]}");
        rig.scaleOut("unnamed", 1, "");
        rig.awaitEnd("unnamed", OpsPhase.Failed, Reason.SourcePodUnresolved, "sourcePodName");
        rig.scaleOut("named", 1, "sourcePodName: db-0");
        assertThat(env(rig.running())).containsEntry("DP_TARGET_RELATIVE_PATH", "db-0");
    }

    @Test
    void aPointInTimeInAnyOffsetReachesARunningContinuousBackup() {
        rig.backup(
                PHYSICAL.replace("Full", "Continuous").replace("restore: {", "restore: {baseBackupRequired: false, "),
                "phase: Running, timeRange: {start: '2026-03-05T06:00:00Z', end: '2026-03-05T07:00:00Z'}");
        rig.scaleOut("grow", 1, "restorePointInTime: 'Mar 05,2026 14:30:00 UTC+0800'");
        assertThat(env(rig.running())).containsEntry("DP_RESTORE_TIME", "2026-03-05T06:30:00Z");
    }

    @Test
    void d17ALogicalBackupAndAMalformedTimeFailAtOnce() {
        rig.backup(LOGICAL, "");
        rig.space.setStatus(Kind.BACKUP, "nightly", "backupMethod: {targetVolumes: null}");
        rig.scaleOut("logical", 1, "");
        rig.scaleOut("malformed", 1, "restorePointInTime: yesterday");
        rig.awaitEnd("logical", OpsPhase.Failed, Reason.NothingToRestore, "holds the volumes: none");
        rig.awaitEnd("malformed", OpsPhase.Failed, Reason.InvalidSpec, "yesterday");
        assertThat(rig.space.list(Kind.RESTORE)).isEmpty();
    }

    @Test
    @Tag("after-kubeblocks-1.0")
    void d8AndD9ComponentOrdinalsAndTheInstanceApiGiveClaimsThatAreAdopted() {
        rig.cluster("replicas: 1, enableInstanceAPI: true, ordinals: {ranges: [{start: 300, end: 399}]}", "");
        rig.backup(PHYSICAL, "");
        rig.scaleComponent("grow", "replicaChanges: 1");
        finish(rig.running());
        assertThat(rig.restoredClaims()).containsExactly("data-shop-db-301");
        assertThat(Meta.controller(rig.space.get(Kind.CLAIM, "data-shop-db-301"))
                        .map(OwnerReference::getKind))
                .contains("Instance");
    }

    @Test
    void d18EachClaimCarriesItsOwnTemplatesName() {
        rig.cluster("replicas: 1", "");
        rig.backup(PHYSICAL, "");
        rig.space.setStatus(
                Kind.BACKUP,
                "nightly",
                "backupMethod: {targetVolumes: {volumeMounts: [{name: data, mountPath: /data}, {name: logs, mountPath: /logs}]}}");
        rig.scaleComponent("grow", "replicaChanges: 1");
        rig.running();
        assertThat(rig.restoredClaims())
                .extracting(
                        name -> name,
                        name -> rig.space
                                .get(Kind.CLAIM, name)
                                .getMetadata()
                                .getLabels()
                                .get(Labels.CLAIM_TEMPLATE))
                .containsExactly(tuple("data-shop-db-1", "data"), tuple("logs-shop-db-1", "logs"));
    }

    @Test
    void theClusterDiffersInItsReplicaFieldsOnly() {
        rig.cluster(
                "replicas: 2, env: [{name: KEPT, value: 'yes'}], offlineInstances: [shop-db-0, shop-db-9], instances: [{name: big, replicas: 1, annotations: {kept: too}}]",
                "");
        rig.backup(PHYSICAL, "");
        ObjectNode expected = cluster();
        rig.scaleComponent(
                "grow",
                "instances: [{name: big, replicaChanges: 1}], newInstances: [{name: east, replicas: 1, env: [{name: ZONE, value: east}]}], offlineInstancesToOnline: [shop-db-0]");
        List<Job> jobs = rig.running(3);
        assertThat(cluster()).isEqualTo(expected);
        rig.succeed(jobs.get(0));
        rig.succeed(jobs.get(1));
        finish(jobs.get(2));

        ObjectNode component = ((ObjectNode) expected.at("/spec/componentSpecs/0")).put("replicas", 5);
        component.putArray("offlineInstances").add("shop-db-9");
        ((ObjectNode) component.at("/instances/0")).put("replicas", 2);
        component
                .withArrayProperty("instances")
                .add(Json.readYaml("{name: east, replicas: 1, env: [{name: ZONE, value: east}]}", JsonNode.class));
        assertThat(cluster()).isEqualTo(expected);
        assertThat(rig.space.get(Kind.CLUSTER, "shop").getMetadata().getGeneration())
                .isEqualTo(2);
        assertThat(rig.restoredClaims()).containsExactly("data-shop-db-0", "data-shop-db-big-1", "data-shop-db-east-0");
    }

    private ObjectNode cluster() {
        ObjectNode cluster = Json.MAPPER.valueToTree(rig.space.get(Kind.CLUSTER, "shop"));
        cluster.withObjectProperty("metadata").remove(List.of("resourceVersion", "generation", "managedFields"));
        return cluster.without("status");
    }

    @Test
    void aShardingAndAMissingWorkloadAreRefusedByName() {
        rig.space.apply(
                "{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: shop}, spec: {terminationPolicy: Delete, shardings: [{name: db, shards: 2, template: {replicas: 1}}]}}");
        rig.scaleComponent("sharding", "replicaChanges: 1");
        rig.request(
                "missing",
                "clusterName: blog, horizontalScaling: [{componentName: db, scaleOut: {fromBackup: {name: nightly}}}]");
        rig.space.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: restart}, spec: {type: Restart, clusterName: shop, restart: [{componentName: db}]}}");

        rig.awaitEnd("sharding", OpsPhase.Failed, Reason.UnsupportedField, "db is a sharding");
        rig.awaitEnd("restart", OpsPhase.Failed, Reason.UnsupportedField, "KubeBlocks' own OpsRequest");
        assertThat(rig.awaitEnd("missing", OpsPhase.Failed, Reason.WorkloadNotFound)
                        .status()
                        .conditions())
                .extracting(Condition::getReason)
                .contains("ClusterNotFound");
    }

    @Test
    void aLeftoverClaimOfAVolumeThatIsNotRestoredIsRefused() {
        rig.cluster("replicas: 1", "");
        rig.backup(PHYSICAL, "");
        rig.claim("{name: logs-shop-db-1}");
        rig.scaleComponent("grow", "replicaChanges: 1");
        rig.awaitEnd("grow", OpsPhase.Failed, Reason.ClaimExists, "logs-shop-db-1");
        assertThat(rig.claims()).contains("logs-shop-db-1");
    }

    @Test
    void aVolumeWithNoClaimAndAnAddonThatLoadsDataItselfAreWarnedOf() {
        rig.cluster("replicas: 1", "");
        rig.space.patch(
                Kind.COMPONENT_DEFINITION,
                rig.space.name(),
                "spec: {lifecycleActions: {dataDump: {exec: {command: [dump]}}, dataLoad: {exec: {command: [load]}}}}");
        rig.backup(PHYSICAL, "");
        rig.space.setStatus(Kind.BACKUP, "nightly", "backupMethod: {targetVolumes: {volumes: [wal]}}");
        rig.scaleComponent("grow", "replicaChanges: 1");
        rig.running();
        assertThat(rig.space.get(Kind.OPS_REQUEST, "grow").status().plan().warnings())
                .satisfiesExactlyInAnyOrder(
                        warning -> assertThat(warning).contains("volume wal"),
                        warning -> assertThat(warning).contains("dataLoad"));
    }
}
