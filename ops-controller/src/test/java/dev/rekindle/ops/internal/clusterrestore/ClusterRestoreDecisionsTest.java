package dev.rekindle.ops.internal.clusterrestore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.ops.internal.NewInstances;
import dev.rekindle.ops.internal.RequestPass;
import dev.rekindle.ops.plan.Arrival;
import dev.rekindle.ops.plan.OpsReport;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Secret;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ClusterRestoreDecisionsTest {
    private static final Verdict<Restore> LOADED = Verdict.go(new Restore());
    private static final Verdict<Restore> LOADING = Verdict.waitFor(Reason.RestoreRunning, "The load runs.");

    private static OpsReport report(String creation) {
        String yaml = """
        metadata: {name: back, namespace: prod, uid: request-uid}
        spec: {type: Restore, clusterName: shop, restore: {backupName: nightly}}
        status:
          phase: Running
          progress: 0/1
          plan: {parts: [{name: db, instances: [{name: shop-db-0, claims: {data: data-shop-db-0}}]}]}
          newCluster: {creation: %s, secrets: [root], loads: [{component: db, restoreName: load}]}
        """;
        return OpsReport.on(Json.readYaml(yaml.formatted(creation), OpsRequest.class), Instant.EPOCH);
    }

    private static GenericKubernetesResource cluster(String phase, String createdBy) {
        return Json.readYaml(
                "{kind: Cluster, metadata: {name: shop, generation: 1, labels: {%s: %s}}, status: {phase: %s, observedGeneration: 1}}"
                        .formatted(Labels.OPS_UID, createdBy, phase),
                GenericKubernetesResource.class);
    }

    private static OpsStatus judge(OpsStatus.State pod, String loadUid, Verdict<Restore> load, String clusterPhase) {
        OpsReport report = report("Applied");
        NewClusterPlan plan = report.status().newCluster();
        return ClusterReadiness.judge(
                        new NewInstances(report, List.of(new Arrival(pod, "The Pod's state."))),
                        plan,
                        List.of(new ClusterReadiness.LoadProgress(
                                plan.loads().get(0).withRestoreUid(loadUid), load)),
                        cluster(clusterPhase, "request-uid"))
                .status();
    }

    private static String reason(OpsStatus status) {
        return Conditions.find(status.conditions(), Conditions.READY)
                .orElseThrow()
                .getReason();
    }

    @Test
    void successNeedsTheLoadTheInstancesAndTheCluster() {
        assertThat(judge(OpsStatus.State.Succeed, "uid", LOADED, "Running").phase())
                .isEqualTo(OpsPhase.Succeed);
        assertThat(reason(judge(OpsStatus.State.Succeed, "uid", LOADING, "Running")))
                .isEqualTo("RestoreRunning");
        assertThat(reason(judge(OpsStatus.State.Processing, "uid", LOADED, "Running")))
                .isEqualTo("WaitingForInstances");
        assertThat(reason(judge(OpsStatus.State.Succeed, "uid", LOADED, "Creating")))
                .isEqualTo("WorkloadNotReady");
    }

    @Test
    void aPodIsTheBlockerUntilTheLoadHasBegun() {
        assertThat(reason(judge(OpsStatus.State.Processing, null, LOADING, "Creating")))
                .isEqualTo("WaitingForInstances");
        assertThat(reason(judge(OpsStatus.State.Processing, "uid", LOADING, "Creating")))
                .isEqualTo("RestoreRunning");
    }

    @Test
    void aFailedLoadFailsTheRequestAndStaysOnRecord() {
        OpsStatus status =
                judge(OpsStatus.State.Succeed, "uid", Verdict.refuse(Reason.JobFailed, "The load failed."), "Running");
        assertThat(status.phase()).isEqualTo(OpsPhase.Failed);
        assertThat(status.newCluster().loads().get(0).restoreUid()).isEqualTo("uid");
    }

    private static Optional<String> kept(String creation, GenericKubernetesResource cluster, boolean secretExists) {
        OpsReport report = report(creation);
        List<Secret> secrets =
                secretExists ? List.of(Json.readYaml("metadata: {name: root}", Secret.class)) : List.of();
        return new ClusterRestoreCleanup(
                        new RequestPass(null, report, Optional.empty()),
                        report.status().plan(),
                        report.status().newCluster())
                .keptForCluster(
                        new ClusterRestoreCleanup.Remains(Optional.ofNullable(cluster), secrets, List.of()), List.of());
    }

    @Test
    void nothingIsRemovedOnceTheRequestsClusterHasExistedAndAMissingLoadIsNamed() {
        assertThat(kept("Applied", null, false).orElseThrow())
                .contains("nothing is removed", "postReady steps of db did not complete");
        assertThat(kept("Intended", cluster("Creating", "request-uid"), true).orElseThrow())
                .contains("nothing is removed");
    }

    @Test
    void nothingIsRemovedIfAnyClusterOfThatNameExistsOrMayHaveExisted() {
        assertThat(kept("null", cluster("Running", "a-stranger"), true).orElseThrow())
                .contains("Kept the claims data-shop-db-0");
        assertThat(kept("Intended", null, false).orElseThrow()).contains("may have existed");
    }

    @Test
    void noClusterKeepsWhatWasCreatedIfNoneEverExisted() {
        assertThat(kept("Intended", null, true)).isEmpty();
        assertThat(kept("null", null, false)).isEmpty();
    }
}
