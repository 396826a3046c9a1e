package dev.rekindle.system.scaleout;

import static dev.rekindle.system.rig.ApiRig.PHYSICAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.NewClusterRig;
import dev.rekindle.system.rig.OpsRig;
import dev.rekindle.testbed.KubeBlocksStandIn;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A scale-out that is cancelled, overtaken or interrupted. KubeBlocks' controllers are the testbed's stand-in. */
class ScaleOutSafetyIT {
    @RegisterExtension
    final OpsRig rig = new OpsRig();

    @BeforeEach
    void start() {
        rig.statefulSet(0);
        rig.backup(PHYSICAL, "");
        rig.start();
    }

    @ParameterizedTest
    @ValueSource(strings = {"cancel", "timeout", "failure", "deletion", "restore deleted"})
    void d1StoppingBeforeReplicasRiseRemovesEveryClaimFilledOrNotAndNeverRaises(String how) {
        rig.scaleOut("grow", 2, "");
        List<Job> jobs = rig.running(2);
        String finished = Meta.controller(jobs.get(0)).orElseThrow().getName();
        rig.succeed(jobs.get(0));
        rig.awaitSettled(finished);
        assertThat(rig.claims()).hasSize(2);

        switch (how) {
            case "cancel" -> {
                rig.space.patch(Kind.OPS_REQUEST, "grow", "spec: {cancel: true}");
                rig.awaitEnd("grow", OpsPhase.Cancelled, Reason.Cancelled);
            }
            case "timeout" -> {
                rig.space.patch(Kind.OPS_REQUEST, "grow", "spec: {timeoutSeconds: 2}");
                rig.awaitEnd("grow", OpsPhase.Aborted, Reason.TimedOut);
            }
            case "failure" -> {
                rig.fail(jobs.get(1));
                rig.awaitEnd("grow", OpsPhase.Failed, Reason.JobFailed);
            }
            case "deletion" -> {
                rig.space.delete(Kind.OPS_REQUEST, "grow");
                awaitGone("grow");
            }
            default -> {
                rig.space.delete(Kind.RESTORE, finished);
                rig.awaitEnd("grow", OpsPhase.Failed, Reason.RestoreVanished);
            }
        }
        assertThat(rig.claims()).isEmpty();
        assertThat(rig.space.list(Kind.JOB)).isEmpty();
        assertThat(rig.space.get(Kind.STATEFUL_SET, "db").getMetadata().getGeneration())
                .isEqualTo(1);
    }

    private void awaitGone(String request) {
        rig.space.until(
                request + " to go",
                () -> Optional.of(request)
                        .filter(name -> rig.space.find(Kind.OPS_REQUEST, name).isEmpty()));
    }

    @Test
    void twoRequestsAtOnceRunInOrder() {
        rig.stop();
        rig.scaleOut("first", 1, "");
        rig.scaleOut("second", 1, "");
        rig.start();
        assertThat(rig.awaitRequest("second", Reason.Queued, "first").status().phase())
                .isEqualTo(OpsPhase.Pending);
        rig.succeed(rig.running());
        rig.arrive("first", "db-1");
        rig.awaitEnd("first", OpsPhase.Succeed, Reason.Completed, "db-1");
        rig.succeed(rig.running());
        rig.arrive("second", "db-2");
        rig.awaitEnd("second", OpsPhase.Succeed, Reason.Completed, "db-2");
        assertThat(rig.replicas()).isEqualTo(3);
    }

    @Test
    void someoneElseScalingStopsTheRequestAndNamesTheHalfFilledClaim() {
        rig.scaleOut("grow", 2, "");
        rig.running(2);
        rig.awaitRequest("grow", Reason.WaitingForPod);
        rig.stop();
        rig.space.patch(Kind.STATEFUL_SET, "db", "spec: {replicas: 2}");
        rig.pod("{name: db-1}", "data-db-1");
        rig.start();
        rig.awaitEnd("grow", OpsPhase.Failed, Reason.WorkloadChanged, "half filled: data-db-1 (Pod db-1)");
        assertThat(rig.claims()).containsExactly("data-db-1");
        assertThat(rig.replicas()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cannot-record-plan",
                "cannot-create-restore",
                "cannot-record-restore",
                "cannot-create-job",
                "cannot-record-intent",
                "cannot-raise",
                "cannot-record-raise"
            })
    void aCrashAtAnyStepEndsInOneRestoreAndOneRaise(String fault) {
        boolean late = fault.contains("intent") || fault.contains("raise");
        crashAt(fault, late);
        assertThat(rig.replicas()).isEqualTo(fault.equals("cannot-record-raise") ? 2 : 1);

        rig.start();
        if (!late) {
            rig.succeed(rig.running());
        }
        rig.awaitRequest("grow", Reason.WaitingForInstances, "does not exist yet");
        rig.start();
        rig.arrive("grow", "db-1");
        rig.awaitEnd("grow", OpsPhase.Succeed, Reason.Completed);
        assertThat(rig.space.list(Kind.RESTORE)).hasSize(1);
        assertThat(rig.space.get(Kind.STATEFUL_SET, "db").getMetadata().getGeneration())
                .isEqualTo(2);
    }

    private void crashAt(String fault, boolean afterTheJob) {
        rig.start(fault);
        rig.scaleOut("grow", 1, "");
        if (afterTheJob) {
            rig.succeed(rig.running());
        }
        rig.awaitRequest("grow", Reason.ApiError, "denied by the test");
        rig.stop();
    }

    @ParameterizedTest
    @CsvSource({"cannot-raise, 1, 0", "cannot-record-raise, 2, 1"})
    void aCancelAfterACrashRemovesTheClaimOnlyIfThePatchNeverLanded(String fault, int replicas, int claims) {
        crashAt(fault, true);
        rig.space.patch(Kind.OPS_REQUEST, "grow", "spec: {cancel: true}");
        rig.start();
        rig.awaitEnd("grow", OpsPhase.Cancelled, Reason.Cancelled);
        assertThat(rig.replicas()).isEqualTo(replicas);
        assertThat(rig.claims()).hasSize(claims);
    }

    @Test
    void aClaimThatAReplicaMayHaveUsedStaysEvenAfterSomeoneScaledBack() {
        crashAt("cannot-record-raise", true);
        rig.space.patch(Kind.STATEFUL_SET, "db", "spec: {replicas: 1}");
        rig.space.patch(Kind.OPS_REQUEST, "grow", "spec: {cancel: true}");
        rig.start();
        rig.awaitEnd("grow", OpsPhase.Cancelled, Reason.Cancelled);
        assertThat(rig.claims()).containsExactly("data-db-1");
    }

    private void fillWhileKubeBlocksIsBusy() {
        rig.cluster("replicas: 1", "");
        rig.space.patch(
                Kind.CLUSTER,
                "shop",
                "metadata: {annotations: {kubeblocks.io/ops-request: '[{\"name\": \"upgrade\"}]'}}");
        rig.scaleComponent("grow", "replicaChanges: 1");
        rig.succeed(rig.running());
        rig.awaitRequest("grow", Reason.WorkloadNotReady, "upgrade");
        assertThat(rig.space.get(Kind.CLUSTER, "shop").getMetadata().getGeneration())
                .isEqualTo(1);
    }

    @Test
    void d23ReplicasWaitForKubeBlocksOwnOperationAndAFailedPodFailsTheRequest() {
        fillWhileKubeBlocksIsBusy();
        rig.space.patch(Kind.CLUSTER, "shop", "metadata: {annotations: {kubeblocks.io/ops-request: null}}");
        rig.awaitRequest("grow", Reason.WaitingForInstances, "does not exist yet");
        new KubeBlocksStandIn(rig.space).sync();
        rig.space.setStatus(
                Kind.INSTANCE_SET,
                "shop-db",
                "{replicas: 2, conditions: [{type: InstanceFailure, status: 'True', reason: InstanceFailure, message: '[\"shop-db-1\"]', lastTransitionTime: '2026-03-05T12:00:00Z'}]}");
        rig.awaitEnd("grow", OpsPhase.Failed, Reason.InstanceFailed, "shop-db-1");
        assertThat(rig.restoredClaims()).containsExactly("data-shop-db-1");
    }

    @Test
    void aFilledClaimThatIsDeletedBeforeReplicasRiseFailsTheRequest() {
        fillWhileKubeBlocksIsBusy();
        rig.space.delete(Kind.CLAIM, "data-shop-db-1");
        rig.awaitEnd("grow", OpsPhase.Failed, Reason.ClaimChanged, "data-shop-db-1");
    }

    @Test
    void namesThatNoLongerHoldFailTheRequestThoughTheCountIsTheSame() {
        fillWhileKubeBlocksIsBusy();
        rig.cluster("replicas: 1, offlineInstances: [shop-db-1]", "");
        rig.awaitEnd("grow", OpsPhase.Failed, Reason.WorkloadChanged);
        assertThat(rig.restoredClaims()).isEmpty();
    }

    @Test
    void aClustersPhaseIsWaitedForUntilTheDeadlineUnlessForced() {
        rig.cluster("replicas: 1", "");
        rig.space.setStatus(Kind.CLUSTER, "shop", "phase: Updating");
        rig.scaleComponent("patient", "replicaChanges: 1");
        rig.awaitRequest("patient", Reason.WorkloadNotReady, "Updating");
        rig.space.patch(Kind.OPS_REQUEST, "patient", "spec: {preConditionDeadlineSeconds: 2}");
        rig.awaitEnd("patient", OpsPhase.Failed, Reason.WorkloadNotReady);

        rig.request(
                "forced",
                "force: true, clusterName: shop, horizontalScaling: [{componentName: db, scaleOut: {replicaChanges: 1, fromBackup: {name: nightly}}}]");
        assertThat(Pods.claimNames(rig.running().getSpec().getTemplate().getSpec()))
                .containsExactly("data-shop-db-1");
    }

    @Test
    void eachTtlDeletesOnlyTheRequestsThatEndedItsWay() {
        rig.scaleOut("failed", 0, "");
        rig.scaleOut("succeeded", 1, "");
        rig.succeed(rig.running());
        rig.arrive("succeeded", "db-1");
        rig.awaitEnd("succeeded", OpsPhase.Succeed, Reason.Completed);
        Stream.of("failed", "succeeded")
                .forEach(name -> rig.space.patch(Kind.OPS_REQUEST, name, "spec: {ttlSecondsAfterSucceed: 2}"));
        awaitGone("succeeded");
        assertThat(rig.space.find(Kind.OPS_REQUEST, "failed")).isPresent();

        rig.space.patch(Kind.OPS_REQUEST, "failed", "spec: {ttlSecondsAfterUnsuccessfulCompletion: 1}");
        awaitGone("failed");
        assertThat(rig.claims()).containsExactly("data-db-1");
    }

    @Test
    void replicasAreNotRaisedASecondTimeAfterSomeoneScaledBack() {
        crashAt("cannot-record-raise", true);
        rig.space.patch(Kind.STATEFUL_SET, "db", "spec: {replicas: 1}");
        rig.start();
        rig.awaitEnd("grow", OpsPhase.Failed, Reason.WorkloadChanged);
        assertThat(rig.replicas()).isEqualTo(1);
        assertThat(rig.claims()).containsExactly("data-db-1");
    }

    @Test
    void anotherRestoresJobOnAFilledClaimKeepsReplicasDown() {
        fillWhileKubeBlocksIsBusy();
        rig.pod(
                "{name: overwriter, labels: {rekindle.dev/job-role: PrepareData, rekindle.dev/restore-uid: another}}",
                "data-shop-db-1");
        rig.awaitEnd("grow", OpsPhase.Failed, Reason.ClaimInUse, "overwriter");
    }

    @Test
    void aCrashWhileCancellingStillEndsCancelledWithNoClaim() {
        rig.start("cannot-record-end");
        rig.scaleOut("grow", 1, "");
        rig.running();
        rig.space.patch(Kind.OPS_REQUEST, "grow", "spec: {cancel: true}");
        assertThat(rig.space
                        .await(
                                Kind.OPS_REQUEST,
                                "grow",
                                request -> Json.write(request.status()).contains("denied by the test"))
                        .status()
                        .phase())
                .isEqualTo(OpsPhase.Cancelling);
        rig.start();
        rig.awaitEnd("grow", OpsPhase.Cancelled, Reason.Cancelled);
        assertThat(rig.claims()).isEmpty();
    }

    @Test
    void aFilledClaimOutlivesItsBackupThoughTheRequestIsCancelled() {
        rig.backup(PHYSICAL, "");
        rig.statefulSet(0);
        rig.start("cannot-raise");
        rig.scaleOut("more", 1, "");
        rig.succeed(rig.running());
        rig.awaitRequest("more", Reason.ApiError, "statefulsets");

        rig.space.delete(Kind.BACKUP, "nightly");
        rig.space.patch(Kind.OPS_REQUEST, "more", "spec: {cancel: true}");

        assertThat(NewClusterRig.cleanUp(rig.awaitEnd("more", OpsPhase.Cancelled, Reason.Cancelled)))
                .contains("may be the only copy", "data-db-1");
        assertThat(rig.restoredClaims()).containsExactly("data-db-1");
    }
}
