package dev.rekindle.ops.plan;

import static dev.rekindle.ops.plan.Verdicts.assertRefused;
import static dev.rekindle.ops.plan.Verdicts.assertWaits;
import static dev.rekindle.ops.plan.Verdicts.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterRestoresTest {
    private static final OpsRequest REQUEST = Json.readYaml("""
            metadata: {name: back, namespace: dev, uid: request-uid}
            spec:
              clusterName: shop
              restore:
                backupName: log
                backupNamespace: prod
                restorePointInTime: Mar 05,2026 22:00:00 UTC+0800
                parameters: [{name: jobs, value: "2"}]
            """, OpsRequest.class);
    private static final NewClusterPlan PLAN = Json.readYaml("chain: [base, log]", NewClusterPlan.class);

    private static Restore postReadyRestore(String load) {
        GenericKubernetesResource component = Json.readYaml(
                "{kind: Component, metadata: {name: shop-db, namespace: dev, uid: component-uid}}",
                GenericKubernetesResource.class);
        return ClusterRestores.loading(
                REQUEST,
                Json.readYaml("{component: db, restoreName: load, %s}".formatted(load), NewClusterPlan.Load.class),
                component);
    }

    private static Verdict<Restore> completed(String phase, String base) {
        return ClusterRestores.completed(
                PLAN,
                "fill",
                "fill-uid",
                Json.readYaml(
                        "{metadata: {uid: fill-uid}, status: {phase: %s, plan: {backups: [{uid: %s}, {uid: log}]}}}"
                                .formatted(phase, base),
                        Restore.class));
    }

    @Test
    void thePostReadyRestoreBelongsToItsComponentAndCarriesTheRequestsSettings() {
        Restore restore = postReadyRestore("sourceTargetName: shard-a, secretName: shop-db-account-root");

        assertThat(Meta.controlledBy(restore, "component-uid")).isTrue();
        assertThat(Meta.label(restore, Labels.OPS_UID)).contains("request-uid");
        assertThat(Meta.annotation(restore, Labels.ONE_STAGE)).contains("load");
        assertThat(restore.getSpec().backup()).isEqualTo(new RestoreSpec.BackupRef("log", "prod", "shard-a"));
        assertThat(restore.getSpec().restoreTime()).isEqualTo("2026-03-05T14:00:00Z");
        assertThat(restore.getSpec().parameters()).extracting(Parameter::name).containsExactly("jobs");
        assertThat(restore.getSpec().readyConfig().connectionCredential().secretName())
                .isEqualTo("shop-db-account-root");
    }

    @Test
    void aJobGoesToTheLeaderAndAnExecStepToEveryPod() {
        ReadyConfig ready = postReadyRestore("role: primary").getSpec().readyConfig();
        Map<String, String> component =
                Map.of(Labels.MANAGED_BY, "kubeblocks", Labels.INSTANCE, "shop", Labels.COMPONENT_NAME, "db");

        assertThat(ready.jobAction().target().podSelector().matchLabels())
                .containsAllEntriesOf(component)
                .containsEntry(Labels.ROLE, "primary");
        assertThat(ready.jobAction().target().podSelector().selectsAll()).isFalse();
        assertThat(ready.execAction().target().podSelector().getMatchLabels()).isEqualTo(component);
    }

    @Test
    void aCopyForEachPodGetsAJobForEachPod() {
        assertThat(postReadyRestore("copyPerPod: true")
                        .getSpec()
                        .readyConfig()
                        .jobAction()
                        .target()
                        .podSelector()
                        .selectsAll())
                .isTrue();
    }

    @Test
    void aRestoreCountsOnceItIsCompletedFromTheRequestsChain() {
        assertWaits(completed("Running", "base"), Reason.RestoreRunning, "Restore fill");
        assertThat(value(completed("Completed", "base")).uid()).isEqualTo("fill-uid");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Running", "Completed"})
    void aRestoreThatChoseAnotherBaseIsRefused(String phase) {
        assertRefused(completed(phase, "newer-base"), Reason.BackupChanged, "Restore fill does not read the Backups");
    }

    @Test
    void aRestoreThatIsGoneIsRefused() {
        assertRefused(
                ClusterRestores.completed(PLAN, "fill", "fill-uid", null),
                Reason.RestoreVanished,
                "Restore fill was deleted");
    }
}
