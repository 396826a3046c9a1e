package dev.rekindle.system.scaleout;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.KubeBlocksStandIn;
import dev.rekindle.testbed.demo.Databases;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Applies the manual's examples as they stand. KubeBlocks' controllers are the testbed's stand-in. */
@ResourceLock(NodeRig.STANDALONE)
@Tag("long")
class ScaleOutNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig();

    @Test
    void aStatefulSetAndAComponentEachGainTwoReplicasOfTheirOwnTarget() {
        Databases databases = rig.databases();
        databases.prepare();
        databases.apply("shard.yaml", Map.of("shard", "shard-b"));
        databases.startCluster("shop", "15.0.0");
        Runnable stopStandIn = new KubeBlocksStandIn(rig.space).keepInSync();
        try {
            databases.fill("shard-b-0", "shard-b");
            databases.fill("shop-db-0", "shop-db");
            rig.space.apply("""
                    apiVersion: dataprotection.kubeblocks.io/v1alpha1
                    kind: BackupPolicy
                    metadata: {name: both}
                    spec:
                      backupRepoName: '%{namespace}'
                      backupMethods: [{name: physical, actionSetName: '%{namespace}-physical', targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}]
                      targets:
                        - {name: shard-b, podSelector: {matchLabels: {app: shard-b}}, connectionCredential: {secretName: postgres}}
                        - {name: shop-db, podSelector: {matchLabels: {app.kubernetes.io/instance: shop}}, connectionCredential: {secretName: postgres}}
                    """);
            databases.backUp("nightly", "both", "physical");
            rig.space.apply(Rig.example("scale-out-statefulset.yaml"));
            rig.space.apply(Rig.example("scale-out-component.yaml"));
            rig.awaitRequest("grow-statefulset", Reason.Completed);
            rig.awaitRequest("grow-component", Reason.Completed);
        } finally {
            stopStandIn.run();
        }

        for (String workload : List.of("shard-b", "shop-db")) {
            assertThat(Stream.of(1, 2).map(ordinal -> databases.rows(workload + "-" + ordinal)))
                    .containsOnly(databases.rows(workload + "-0"))
                    .allMatch(rows -> rows.startsWith("1000 rows of " + workload + ","));
        }
    }
}
