package dev.rekindle.system.backup;

import static dev.rekindle.system.rig.ShippedBackups.claim;
import static dev.rekindle.system.rig.ShippedBackups.from;
import static dev.rekindle.system.rig.ShippedBackups.into;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.ObjectStore;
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
import tools.jackson.databind.JsonNode;

/** The shipped ActionSets on real PostgreSQL and a real S3 server. datasafed is a stand-in, unless a subclass gives the real one. */
@ResourceLock(NodeRig.STANDALONE)
class StandaloneNodeIT {
    private static final String SOURCE = "shop-0";

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    final ShippedBackups shipped = new ShippedBackups(rig);

    private String rows;

    private String roundTrips() {
        Databases databases = rig.databases();
        shipped.startShop();
        rows = databases.rows(SOURCE);
        String log = shipped.schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres");
        // The archiver must go on where it was: in the very first segment, which the base leaves behind meanwhile.
        rig.space
                .all(Kind.POD)
                .withLabel(Labels.BACKUP_UID, Meta.uid(rig.space.get(Kind.BACKUP, log)))
                .delete();
        databases.backUp("physical", "shop", "physical");
        databases.backUp("logical", "shop", "logical");
        Instant time = shipped.straddle(SOURCE, log);

        rig.restore("plain", from("physical") + claim("data-plain-0"));
        rig.restore("rewound", from(log) + "restoreTime: '" + time + "', " + claim("data-rewound-0"));
        rig.restore("loaded", from("logical") + into("copy"));
        for (String restore : List.of("plain", "rewound")) {
            rig.awaitRestore(restore, Reason.Completed);
            databases.apply("shard.yaml", Map.of("shard", restore));
        }
        rig.awaitRestore("loaded", Reason.Completed);

        assertThat(databases.rows("plain-0")).isEqualTo(rows);
        assertThat(databases.sql("plain-0", "select to_regclass('ledger') is null"))
                .isEqualTo("t");
        assertThat(shipped.ledgerOncePromoted("rewound-0")).isEqualTo("before");
        assertThat(databases.rows("rewound-0")).isEqualTo(rows);
        assertThat(rig.space.exec("rewound-0", "sh", "-c", "ls /data/pgdata; cat /data/pgdata/postgresql.auto.conf"))
                .doesNotContain("rekindle");
        assertThat(rig.space.exec(
                        SOURCE, "psql", "-XAtU", "postgres", "-d", "copy", "-c", "select count(*) from orders"))
                .isEqualTo("1000");
        return log;
    }

    private void stopArchiving(String log) {
        rig.space.delete(Kind.BACKUP_SCHEDULE, "shop");
        rig.space.await(Kind.BACKUP, log, backup -> backup.inPhase(Backup.COMPLETED));
    }

    @Test
    @Tag("long")
    void onAClaimEachKindComesBackAndDamageIsNamed() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        String log = roundTrips();
        Instant time = rig.space.get(Kind.BACKUP, log).end().orElseThrow();
        stopArchiving(log);
        String repository = "pvc-" + rig.space.name();
        String folder = "cd /claim/" + rig.space.name() + "; ";

        JsonNode stored = Json.MAPPER.readTree(rig.inClaim(
                repository,
                folder + "cat physical/kubeblocks-backup.json; rm " + log + "/wal/$(ls " + log
                        + "/wal | tail -2 | head -1)"));
        assertThat(stored.at("/status/timeRange/end").asString())
                .isEqualTo(rig.space
                        .get(Kind.BACKUP, "physical")
                        .end()
                        .orElseThrow()
                        .toString());
        rig.restore("gap", from(log) + "restoreTime: '" + time + "', " + claim("gap"));
        rig.awaitFailure("gap", Reason.JobFailed, "is missing from the archive");

        rig.inClaim(repository, folder + "truncate -s 9000 physical/base.tar.zst.0000001 logical/dump.sql.gz");
        rig.restore("cut", from("physical") + claim("cut"));
        rig.restore("cut-dump", from("logical") + into("partial"));
        rig.awaitFailure("cut", Reason.JobFailed, "Part base.tar.zst.0000001 is damaged");
        rig.awaitFailure("cut-dump", Reason.JobFailed, "unexpected end of file");

        rig.space.patch(Kind.BACKUP, "logical", "spec: {deletionPolicy: Retain}");
        Stream.of("logical", log).forEach(backup -> rig.space.delete(Kind.BACKUP, backup));
        rig.space.until(
                "two Backups to go",
                () -> Optional.of(rig.space.list(Kind.BACKUP)).filter(left -> left.size() == 1));
        assertThatThrownBy(() -> rig.databases().backUp("logical", "shop", "logical"))
                .hasMessageContaining("holds the files of an earlier Backup");
        rig.space.delete(Kind.BACKUP, "logical");
        rig.space.until(
                "the namesake to go",
                () -> Optional.of(rig.space.list(Kind.BACKUP)).filter(left -> left.size() == 1));
        assertThat(rig.inClaim(repository, folder + "ls . logical").split("\\s+"))
                .contains("physical", "dump.sql.gz")
                .noneMatch(name -> name.startsWith(log));
    }

    @Test
    void inABucketEachKindComesBackAlsoElsewhereAndAFullOrAbsentStoreIsNamed() {
        ObjectStore store = shipped.bucket();
        String log = roundTrips();
        // The server that was restored from the base is the same database, with another history since.

        rig.space.setStatus(
                Kind.BACKUP,
                log,
                "target: {podSelector: {matchLabels: {statefulset.kubernetes.io/pod-name: plain-0}}}");
        String cause = "has gone back behind what is archived";
        rig.space.await(
                Kind.BACKUP,
                log,
                backup -> String.valueOf(backup.status().failureReason()).contains(cause));
        rig.space.await(
                Kind.BACKUP_SCHEDULE,
                "shop",
                schedule -> Backup.FAILED.equals(schedule.status().phase())
                        && schedule.status().failureReason().contains(cause));
        stopArchiving(log);

        rig.space.patch(
                Kind.BACKUP,
                "physical",
                "metadata: {annotations: {rekindle.dev/allow-restore-to: %s}}".formatted(rig.other.name()));
        rig.other.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: Restore, metadata: {name: far}, spec: {backup: {name: physical, namespace: %s}, %s}}"
                        .formatted(rig.space.name(), claim("data-far-0")));
        rig.other.apply("{apiVersion: v1, kind: Secret, metadata: {name: postgres}, stringData: {password: unused}}");
        assertThat(rig.other
                        .await(Kind.RESTORE, "far", restore -> restore.status().ended())
                        .status()
                        .phase())
                .isEqualTo(RestorePhase.Completed);
        Databases far = new Databases(rig.other, rig.databases().image());
        far.apply("shard.yaml", Map.of("shard", "far"));
        assertThat(far.rows("far-0")).isEqualTo(rows);
        rig.other.all(Kind.STATEFUL_SET).delete();

        store.shell("dd if=/dev/zero of=../filling bs=1M 2>/dev/null || true");
        assertThatThrownBy(() -> rig.databases().backUp("no-room", "shop", "physical"))
                .hasMessageContaining("StorageFull");
        store.stop();
        assertThatThrownBy(() -> rig.databases().backUp("no-store", "shop", "physical"))
                .hasMessageContaining("connection refused")
                .hasMessageNotContaining(ObjectStore.SECRET_KEY);
    }
}
