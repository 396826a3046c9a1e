package dev.rekindle.system.upgrade;

import static dev.rekindle.system.rig.ShippedBackups.claim;
import static dev.rekindle.system.rig.ShippedBackups.from;
import static dev.rekindle.system.rig.ShippedBackups.into;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.compatibility.Release;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.OperatorProcess;
import dev.rekindle.testbed.demo.Databases;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** A repository that the released operator and ActionSets wrote, on real PostgreSQL. datasafed is a stand-in. */
@ResourceLock(NodeRig.STANDALONE)
class UpgradeNodeIT {
    private static final String SOURCE = "shop-0";

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    final ShippedBackups shipped = new ShippedBackups(rig);

    @Test
    void todaysOperatorFinishesTheReleasesWorkAndTodaysScriptsRestoreWhatItStored() {
        Databases databases = rig.databases();
        String log;
        Instant time;
        try (OperatorProcess released = rig.startReleased()) {
            shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
            shipped.startShop();
            rig.space.apply(Rig.read(Release.FIRST.file("postgresql.yaml")));
            log = shipped.schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres", "1s");
            databases.backUp("physical", "shop", "physical");
            databases.backUp("logical", "shop", "logical");
            time = shipped.straddle(SOURCE, log);
            rig.restore("begun", from(log) + "restoreTime: '" + time + "', " + claim("data-begun-0"));
            rig.space.apply(
                    "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: more}, spec: {type: HorizontalScaling, statefulSetName: shop, horizontalScaling: [{scaleOut: {replicaChanges: 1, fromBackup: {name: physical}}}]}}");
            rig.space.until(
                    "both Restores to have a Job",
                    () -> Optional.of(rig.space.list(Kind.RESTORE))
                            .filter(restores -> restores.size() == 2
                                    && restores.stream()
                                            .noneMatch(restore -> restore.status()
                                                    .allActions()
                                                    .isEmpty())));
            released.kill();
        }
        assertThat(rig.space.get(Kind.RESTORE, "begun").status().ended()).isFalse();
        assertThat(rig.space.get(Kind.OPS_REQUEST, "more").status().ended()).isFalse();

        rig.start();
        rig.awaitRestore("begun", Reason.Completed);
        rig.awaitRequest("more", Reason.Completed);
        databases.apply("shard.yaml", Map.of("shard", "begun"));
        assertThat(shipped.ledgerOncePromoted("begun-0")).isEqualTo("before");
        assertThat(databases.rows("shop-1")).isEqualTo(databases.rows(SOURCE));

        // Today's archiver goes on in the release's files.
        rig.space.apply(ShippedBackups.actionSets());
        rig.space.until(
                "today's archiver",
                () -> rig.space.list(Kind.POD).stream()
                        .filter(pod -> Pods.available(pod)
                                && pod.getSpec()
                                        .getContainers()
                                        .get(0)
                                        .getCommand()
                                        .toString()
                                        .contains("zstd"))
                        .findAny());
        databases.sql(SOURCE, "insert into ledger values ('upgraded')");
        shipped.awaitCovering(log, shipped.nextSecond(SOURCE));
        rig.restore("loaded", from("logical") + into("copy"));
        shipped.restoreToTheEnd(log, "latest");
        rig.awaitRestore("loaded", Reason.Completed);

        assertThat(shipped.ledgerOncePromoted("latest-0")).isEqualTo("before,after,upgraded");
        assertThat(rig.space.exec(
                        SOURCE, "psql", "-XAtU", "postgres", "-d", "copy", "-c", "select count(*) from orders"))
                .isEqualTo("1000");
    }
}
