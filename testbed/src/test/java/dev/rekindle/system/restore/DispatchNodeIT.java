package dev.rekindle.system.restore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.testbed.KubeBlocksStandIn;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.demo.Databases;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a postReady script really sees. KubeBlocks' controllers are the testbed's stand-in. */
class DispatchNodeIT {
    private static final String PRINT = "env | grep -e ^DP_TARGET_C -e ^COPY= -e ^DP_BACKUP_NAME= -e ^HARMLESS= | sort";
    private static final String SELECTOR = "podSelector: {matchLabels: {app.kubernetes.io/instance: shop}}";

    @RegisterExtension
    final NodeRig rig = new NodeRig(false);

    private Runnable stopStandIn;

    @BeforeEach
    void startAClusterWhosePodIsFullOfForgeries() {
        rig.images = new JobImages("", rig.image(Image.KUBECTL));
        rig.start();
        rig.space.apply("""
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: imported}
                data: {DP_TARGET_CLUSTER_TOPOLOGY: forged, DP_TARGET_COMPONENT_SERVICE_VERSION: forged, DP_BACKUP_NAME: forged, HARMLESS: kept}
                ---
                apiVersion: apps.kubeblocks.io/v1
                kind: ComponentDefinition
                metadata: {name: '%{namespace}'}
                spec:
                  runtime:
                    terminationGracePeriodSeconds: 0
                    containers:
                      - name: db
                        image: %{image}
                        command: [sleep, '3600']
                        volumeMounts: [{name: data, mountPath: /data}]
                        envFrom: [{configMapRef: {name: imported}}]
                        env: [{name: DP_TARGET_CLUSTER_TOPOLOGY, value: forged}, {name: DP_TARGET_COMPONENT_SERVICE_VERSION_SELECTOR, value: forged}]
                """, Map.of("image", rig.image(Image.SHELL)));
        new Databases(rig.space, "unused")
                .apply("cluster.yaml", Map.of("cluster", "shop", "version", "3.3.0-$(HARMLESS)"));
        stopStandIn = new KubeBlocksStandIn(rig.space).keepInSync();
    }

    @AfterEach
    void stop() {
        stopStandIn.run();
    }

    private String exec(String shell, String timeout) {
        return "{exec: {timeout: %s, command: [sh, -c, %s]}}".formatted(timeout, Json.write(shell));
    }

    @Test
    void aJobAndAnExecStepSeeTheVerifiedValuesDespiteForgeriesInEnvAndEnvFrom() {
        rig.backup(
                "backupType: Full, restore: {postReady: [{job: {runOnTargetPodNode: true, %s}}, %s]}"
                        .formatted(rig.script(PRINT + " > /data/job"), exec(PRINT + " > /data/exec", "0s")),
                "");
        rig.restore("r", """
                env: [{name: COPY, value: $(DP_TARGET_CLUSTER_TOPOLOGY)}, {name: DP_TARGET_COMPONENT_SERVICE_VERSION, value: forged}],
                readyConfig: {jobAction: {target: {%s, volumeMounts: [{name: data, mountPath: /data}]}}, execAction: {target: {%1$s}}}""".formatted(SELECTOR));
        rig.awaitRestore("r", Reason.Completed);

        assertThat(rig.space.exec("shop-db-0", "cat", "/data/job").lines())
                .containsExactly(
                        "COPY=standalone",
                        "DP_BACKUP_NAME=nightly",
                        "DP_TARGET_CLUSTER_TOPOLOGY=standalone",
                        "DP_TARGET_COMPONENT_SERVICE_VERSION=3.3.0-$(HARMLESS)",
                        "HARMLESS=kept");
        assertThat(rig.space
                        .exec("shop-db-0", "grep", "^DP_TARGET", "/data/exec")
                        .lines())
                .containsExactly(
                        "DP_TARGET_CLUSTER_TOPOLOGY=standalone",
                        "DP_TARGET_COMPONENT_SERVICE_VERSION=3.3.0-$(HARMLESS)");
        rig.space.until(
                "the exec Job's permission to go",
                () -> Optional.of(rig.space.list(Kind.ROLE)).filter(List::isEmpty));
    }

    @Test
    void d15TheReadinessProbeHoldsAScriptBack() {
        rig.backup("backupType: Full, restore: {postReady: [{job: {%s}}]}".formatted(rig.script("true")), "");
        rig.restore(
                "r",
                "readyConfig: {jobAction: {target: {%s}}, readinessProbe: {periodSeconds: 1, exec: {%s}}}"
                        .formatted(SELECTOR, rig.script("wget -q -O /dev/null http://$DP_DB_HOST:8000/hostname")));
        rig.awaitRestore("r", Reason.WaitingForReadinessProbe);
        rig.space.exec("shop-db-0", "httpd", "-p", "8000", "-h", "/etc");
        rig.awaitRestore("r", Reason.Completed);
    }

    @Test
    void d15AnExecStepFailsAtItsTimeoutAndWithItsCommand() {
        Map.of("hangs", exec("sleep 600", "3s"), "fails", exec("echo no such table >&2; exit 9", "0s"))
                .forEach((name, step) -> {
                    rig.backup(rig.space, name, "backupType: Full, restore: {postReady: [" + step + "]}", "");
                    rig.restore(
                            name,
                            "backup: {name: %s, namespace: '%%{namespace}'}, readyConfig: {execAction: {target: {%s}}}"
                                    .formatted(name, SELECTOR));
                });
        rig.awaitFailure("fails", Reason.JobFailed, "exit code 9", "no such table");
        rig.awaitFailure("hangs", Reason.JobFailed, "deadline", "may still be running");
    }
}
