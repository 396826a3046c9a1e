package dev.rekindle.system.clusterrestore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.LostCluster;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.KubeBlocksStandIn;
import dev.rekindle.testbed.demo.Databases;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** A lost Cluster comes back on real PostgreSQL. KubeBlocks is a stand-in, and the test adds what it would note in each Backup. */
@ResourceLock(NodeRig.STANDALONE)
@Tag("long")
class NewClusterNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig();

    @Test
    void physicalPointInTimeAndLogicalRestoresGiveTheRowsAndTheLogin() {
        Databases databases = rig.databases();
        ShippedBackups shipped = new ShippedBackups(rig);

        databases.prepare();
        databases.apply("definition.yaml", Map.of());
        rig.space.patch(
                Kind.COMPONENT_DEFINITION,
                rig.space.name(),
                "spec: {systemAccounts: [{name: postgres, initAccount: true}], vars: [{name: PGPASSWORD, valueFrom: {credentialVarRef: {name: postgres, password: Required}}}]}");
        rig.space.apply("""
                {apiVersion: v1, kind: Secret, stringData: {username: postgres, password: %s}, metadata: {name: old-db-account-postgres, labels: {app.kubernetes.io/managed-by: kubeblocks,
                  app.kubernetes.io/instance: old, apps.kubeblocks.io/component-name: db, apps.kubeblocks.io/system-account: postgres}}}""".formatted(LostCluster.PASSWORD));
        databases.apply("cluster.yaml", Map.of("cluster", "old", "version", "15.0.0"));
        Runnable stopStandIn = new KubeBlocksStandIn(rig.space).keepInSync();
        try {
            databases.fill("old-db-0", "old");
            String rows = databases.rows("old-db-0");
            String log = shipped.schedule(
                    "app.kubernetes.io/instance: old, apps.kubeblocks.io/component-name: db",
                    "old-db-account-postgres");
            // The demo's logical script refuses any target but topology standalone and version 15.
            rig.space.patch(Kind.BACKUP_POLICY, "shards", """
                    spec: {backupMethods: [{name: logical, actionSetName: %s-logical, target: {podSelector: {matchLabels: {app.kubernetes.io/instance: old, apps.kubeblocks.io/component-name: db}},
                      connectionCredential: {secretName: old-db-account-postgres}}}]}""".formatted(rig.space.name()));
            databases.backUp("dump", "shards", "logical");
            databases.backUp("nightly", "shop", "physical");
            Instant time = shipped.straddle("old-db-0", log);
            String spec = Json.write(rig.space.get(Kind.CLUSTER, "old").get("spec"));
            Stream.of("dump", "nightly", log)
                    .forEach(backup -> LostCluster.describe(
                            rig.space,
                            backup,
                            "",
                            spec.substring(1, spec.length() - 1),
                            "db: {postgres: '%s'}".formatted(LostCluster.ENCRYPTED)));

            rig.space.delete(Kind.CLUSTER, "old");
            rig.space.delete(Kind.SECRET, "old-db-account-postgres");
            rig.space.until(
                    "the old Cluster's claim to go",
                    () -> Optional.of(rig.space.find(Kind.CLAIM, "data-old-db-0"))
                            .filter(Optional::isEmpty));
            LostCluster.giveKey(rig, LostCluster.KEY);
            rig.space.apply(Rig.example("restore-cluster.yaml"));
            LostCluster.request(
                    rig.space, "rewind", "old", "backupName: %s, restorePointInTime: '%s'".formatted(log, time));
            LostCluster.request(rig.space, "load", "loaded", "backupName: dump");
            Stream.of("bring-back-shop", "rewind", "load")
                    .forEach(request -> rig.awaitRequest(request, Reason.Completed));

            assertThat(shipped.ledgerOncePromoted("old-db-0")).isEqualTo("before");
            for (String cluster : List.of("shop", "old", "loaded")) {
                assertThat(databases.rows(cluster + "-db-0")).isEqualTo(rows);
                String password = LostCluster.password(rig.space, cluster + "-db-account-postgres");
                assertThat(password).isEqualTo(LostCluster.PASSWORD);
                assertThat(login(cluster, password)).isEqualTo("1");
            }
            assertThatThrownBy(() -> login("shop", "wrong")).hasMessageContaining("password authentication failed");
        } finally {
            stopStandIn.run();
        }
    }

    private String login(String cluster, String password) {
        return rig.space.exec(
                cluster + "-db-0",
                "env",
                "PGPASSWORD=" + password,
                "psql",
                "-XAtU",
                "postgres",
                "-h",
                "127.0.0.1",
                "-c",
                "select 1");
    }
}
