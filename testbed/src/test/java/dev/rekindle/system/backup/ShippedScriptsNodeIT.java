package dev.rekindle.system.backup;

import static dev.rekindle.system.rig.ShippedBackups.claim;
import static dev.rekindle.system.rig.ShippedBackups.from;
import static dev.rekindle.system.rig.ShippedBackups.into;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.demo.Databases;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** What the shipped scripts and the repository's own Jobs leave behind. datasafed is a stand-in, unless a subclass gives the real one. */
@ResourceLock(NodeRig.STANDALONE)
class ShippedScriptsNodeIT {
    private static final String SOURCE = "shop-0";

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    final ShippedBackups shipped = new ShippedBackups(rig);

    private Databases startWithAPolicy() {
        shipped.startShop();
        rig.space.apply(ShippedBackups.actionSets());
        shipped.policy("statefulset.kubernetes.io/pod-name: shop-0", "postgres", "1s");
        return rig.databases();
    }

    @Test
    void aRestoredReplicaCanBePromotedAndRestarted() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        Databases databases = startWithAPolicy();
        databases.backUp("physical", "shop", "physical");
        rig.space.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: more}, spec: {type: HorizontalScaling, statefulSetName: shop, horizontalScaling: [{scaleOut: {replicaChanges: 1, fromBackup: {name: physical}}}]}}");
        rig.awaitRequest("more", Reason.Completed);

        databases.sql("shop-1", "select pg_promote()");
        databases.sql("shop-1", "create table ledger as select 'promoted' as moment");
        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 1}");
        rig.awaitGone(Kind.POD, "shop-1");

        // Under this name the demo's Pod starts as a primary.
        Pod pod = rig.space.get(Kind.POD, SOURCE);
        pod.getSpec().setHostname("promoted-0");
        pod.getSpec().getVolumes().get(0).getPersistentVolumeClaim().setClaimName("data-shop-1");
        rig.space.apply("{apiVersion: v1, kind: Pod, metadata: {name: promoted-0}, spec: %s}"
                .formatted(Json.write(pod.getSpec())));

        assertThat(shipped.ledgerOncePromoted("promoted-0")).isEqualTo("promoted");
        assertThat(rig.space.exec("promoted-0", "sh", "-c", "ls /data/pgdata; cat /data/pgdata/postgresql.auto.conf"))
                .doesNotContain("rekindle", ".signal");
    }

    @Test
    void aPrimaryAndItsStandbyComeBackOnTheirOwnTimelineWhileArchivingGoesOn() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        shipped.startShop();
        String log = shipped.schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres");
        Databases databases = rig.databases();
        databases.backUp("physical", "shop", "physical");
        Instant time = shipped.straddle(SOURCE, log);
        String archiver = "select pid from pg_stat_replication";
        String receiver = databases.sql(SOURCE, archiver);

        rig.restore("alone", from("physical") + "primaryClaim: alone, " + claim("alone"));
        rig.awaitRestore("alone", Reason.Completed, "The new timeline is 2.");
        rig.restore(
                "pair",
                from(log)
                        + "restoreTime: '%s', primaryClaim: data-pair-0, ".formatted(time)
                        + ApiRig.claims(2, "Parallel").replace("{name: data}", "{name: data-pair}"));
        rig.awaitRestore(
                "pair", Reason.Completed, "Recovery stopped before commit of transaction", "The new timeline is 3.");
        databases.apply("shard.yaml", Map.of("shard", "pair"));
        rig.space.patch(Kind.STATEFUL_SET, "pair", "spec: {replicas: 2}");
        databases.sql("pair-0", "insert into ledger values ('new')");
        shipped.until("pair-1", "count(*) = 2 from ledger");

        assertThat(databases.sql(
                        "pair-1",
                        "select string_agg(moment, ','), (select received_tli from pg_stat_wal_receiver) from ledger"))
                .isEqualTo("before,new|3");
        assertThat(databases.sql(SOURCE, archiver)).isEqualTo(receiver);
    }

    @Test
    void aClaimIsOverwrittenOnRequestButNotFromABackupThatCannotBeRead() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        Databases databases = startWithAPolicy();
        String rows = databases.rows(SOURCE);
        List.of("physical", "damaged").forEach(backup -> databases.backUp(backup, "shop", "physical"));
        rig.inClaim("pvc-" + rig.space.name(), "truncate -s 9000 /claim/*/damaged/base.tar.zst.0000001");
        databases.sql(SOURCE, "create table ledger as select 'later' as moment");
        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 0}");
        rig.awaitGone(Kind.POD, SOURCE);

        rig.restore("unreadable", from("damaged") + "overwriteExistingClaims: true, " + claim("data-shop-0"));
        rig.awaitFailure("unreadable", Reason.JobFailed, "is left");
        assertThat(rig.inClaim("data-shop-0", "ls -A /claim/pgdata"))
                .contains("PG_VERSION")
                .doesNotContain("rekindle", "backup_label");

        rig.restore("over", from("physical") + "overwriteExistingClaims: true, " + claim("data-shop-0"));
        rig.awaitRestore("over", Reason.Completed);
        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 1}");

        assertThat(databases.rows(SOURCE)).isEqualTo(rows);
        assertThat(databases.sql(SOURCE, "select to_regclass('ledger') is null"))
                .isEqualTo("t");
    }

    @Test
    void aDumpWithLargeObjectsIsLoadedWholeOrNotAtAll() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        Databases databases = startWithAPolicy();
        databases.sql(SOURCE, """
                select lo_from_bytea(4242, 'large');
                create table lines as select unnest(array['-- Data for Name: BLOBS; Type: BLOBS; Schema: -', 'BEGIN;', 'COMMIT;']) as line;
                create index taken on orders (id);
                create procedure ends() language plpgsql as 'begin
                COMMIT;
                end'""");
        databases.backUp("dump", "shop", "logical");
        databases.sql(SOURCE, "create database clash");
        BiFunction<String, String, String> query =
                (database, sql) -> rig.space.exec(SOURCE, "psql", "-XAtU", "postgres", "-d", database, "-c", sql);
        // Indexes come after the large objects in a dump.
        query.apply("clash", "create table taken ()");

        rig.restore("breaks", from("dump") + into("clash"));
        rig.restore("whole", from("dump") + into("copy"));

        rig.awaitFailure("breaks", Reason.JobFailed, "already exists");
        assertThat(query.apply("clash", "select to_regclass('orders') is null, count(*) from pg_largeobject_metadata"))
                .isEqualTo("t|0");
        rig.awaitRestore("whole", Reason.Completed);
        assertThat(
                        query.apply(
                                "copy",
                                "select encode(lo_get(4242), 'escape'), (select count(*) from lines), prosrc like '%COMMIT;%' from pg_proc where proname = 'ends'"))
                .isEqualTo("large|3|t");
    }

    @Test
    void aRunningBackupShowsItsProgressAndKeepsNoneOnceItHasEnded() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        startWithAPolicy();
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: ActionSet, metadata: {name: '%%{namespace}'}, spec: {backup: {backupData: {%s}}}}"
                        .formatted(
                                rig.script(
                                        "echo 'rekindle-progress: backup 1024 4096'; until [ -e /tmp/go ]; do sleep 0.2; done; echo {} >$DP_BACKUP_INFO_FILE")));
        rig.space.patch(
                Kind.BACKUP_POLICY,
                "shop",
                "spec: {backupMethods: [{name: logical, actionSetName: %s}]}".formatted(rig.space.name()));
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: slow}, spec: {backupPolicyName: shop, backupMethod: logical}}");
        rig.space.await(Kind.BACKUP, "slow", backup -> !backup.status().extras().isEmpty());

        assertThat(rig.rekindle("backups", "shop").text()).contains("Running:  slow, backup 1.0 KiB of 4.0 KiB");
        rig.space.list(Kind.POD).stream()
                .filter(pod -> Meta.label(pod, Labels.BACKUP_UID).isPresent())
                .forEach(pod -> rig.space.exec(Meta.name(pod), "touch", "/tmp/go"));
        assertThat(rig.space
                        .await(Kind.BACKUP, "slow", backup -> backup.inPhase(Backup.COMPLETED))
                        .status()
                        .extras())
                .isEmpty();
    }

    @Test
    void aBackupObjectThatIsTooLargeForOneVariableIsRecorded() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        startWithAPolicy();
        String large = "$(FOLDER) é😀".repeat(14_000);
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: dump, annotations: {note: '%s'}}, spec: {backupPolicyName: shop, backupMethod: logical}}"
                        .formatted(large));
        assertThat(rig.space.await(Kind.BACKUP, "dump", Backup::ended).status().failureReason())
                .isNull();
        assertThat(Json.MAPPER
                        .readTree(rig.inClaim("pvc-" + rig.space.name(), "cat /claim/*/dump/kubeblocks-backup.json"))
                        .at("/metadata/annotations/note")
                        .asString())
                .isEqualTo(large);
    }

    @Test
    void onlyAReachableBucketCanSayThatFilesAreGone() {
        ObjectStore store = shipped.bucket();
        startWithAPolicy().backUp("dump", "shop", "logical");

        store.stop();
        store.shell("cd /data; mv drive/backups aside");
        store.resumeWithoutBucket();
        rig.space.delete(Kind.BACKUP, "dump");

        rig.space.await(
                Kind.BACKUP,
                "dump",
                backup ->
                        String.valueOf(backup.status().deletionFailureReason()).contains("answered 404"));
        store.stop();
        store.shell("cd /data; rmdir drive/backups; mv aside drive/backups");
        store.resume();
        rig.space.all(Kind.JOB).delete();
        rig.awaitGone(Kind.BACKUP, "dump");
        assertThat(store.shell("find . -name xl.meta")).isEmpty();
    }
}
