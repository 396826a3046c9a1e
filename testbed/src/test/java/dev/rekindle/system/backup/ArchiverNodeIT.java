package dev.rekindle.system.backup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.demo.Databases;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The shipped WAL archiver when its server stops, or it is killed. datasafed is a stand-in, unless a subclass gives the real one. */
@ResourceLock(NodeRig.STANDALONE)
class ArchiverNodeIT {
    private static final String SOURCE = "shop-0";

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    final ShippedBackups shipped = new ShippedBackups(rig);

    @BeforeEach
    void startADatabase() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
        shipped.startShop();
        rig.space.apply(ShippedBackups.actionSets());
    }

    private String archive(String interval) {
        String log = shipped.schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres", interval);
        rig.databases().backUp("base", "shop", "physical");
        return log;
    }

    /** Gives a whole second that the row's commit, rounded up, is not before. */
    private Instant commitLastRow() {
        shipped.until(
                SOURCE,
                "clock_timestamp() > '"
                        + rig.space.get(Kind.BACKUP, "base").end().orElseThrow() + "'");
        Instant before = shipped.nextSecond(SOURCE);
        rig.databases().sql(SOURCE, "create table ledger as select 'last' as moment");
        return before;
    }

    @Test
    void theLastRowBeforeTheServerStopsIsArchivedAndTheEndOfTheRangeRestoresIt() {
        shipped.policy("statefulset.kubernetes.io/pod-name: shop-0", "postgres", "60s");
        rig.space.patch(
                Kind.BACKUP_POLICY,
                "shop",
                "spec: {encryptionConfig: {algorithm: AES-256-CFB, passPhraseSecretKeyRef: {name: postgres, key: password}}}");
        String log = archive("60s");
        Instant committed = commitLastRow();

        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 0}");

        shipped.awaitCovering(log, committed);
        shipped.restoreToTheEnd(log, "ended");
        assertThat(shipped.ledgerOncePromoted("ended-0")).isEqualTo("last");

        // The server comes back, and the same log goes on past the position that was its last.
        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 1}");
        rig.databases().sql(SOURCE, "insert into ledger values ('later')");
        rig.space.await(Kind.BACKUP, log, backup -> backup.status().failureReason() == null);
        shipped.until(SOURCE, "count(*) = 1 from pg_stat_replication where state = 'streaming'");
        rig.databases().sql(SOURCE, "insert into ledger values ('final')");
        rig.space.delete(Kind.BACKUP_SCHEDULE, "shop");

        rig.space.await(Kind.BACKUP, log, backup -> backup.inPhase(Backup.COMPLETED));
        shipped.restoreToTheEnd(log, "completed");
        assertThat(shipped.ledgerOncePromoted("completed-0")).isEqualTo("last,later,final");
    }

    /** Has the running archiver's datasafed run that shell text for each push, and gives the archiver's Pod. */
    private String replaceUploads(String log, String shell) {
        String archiver = Meta.name(rig.space
                .all(Kind.POD)
                .withLabel(Labels.BACKUP_UID, Meta.uid(rig.space.get(Kind.BACKUP, log)))
                .list()
                .getItems()
                .get(0));
        rig.space.execIn(archiver, "backupdata", "bash", "-ec", """
                cd /bin/datasafed
                cp datasafed whole
                printf '#!/bin/sh\\n[ "$1" = push ] || exec /bin/datasafed/whole "$@"\\n%s\\n' "$0" >replacement
                chmod +x replacement
                mv replacement datasafed""", shell);
        return archiver;
    }

    @Test
    void aRestartedArchiverStoresWhatItsPredecessorCouldNot() {
        String log = archive("60s");
        String archiver = replaceUploads(log, "mv /bin/datasafed/whole /bin/datasafed/datasafed; exit 137");
        Instant committed = commitLastRow();

        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 0}");

        shipped.awaitCovering(log, committed);
        assertThat(rig.space
                        .get(Kind.POD, archiver)
                        .getStatus()
                        .getContainerStatuses()
                        .get(0)
                        .getRestartCount())
                .isPositive();
        shipped.restoreToTheEnd(log, "ended");
        assertThat(shipped.ledgerOncePromoted("ended-0")).isEqualTo("last");
    }

    @Test
    void aReportedCopySurvivesAnUploadThatIsCutOff() {
        String log = archive("1s");
        shipped.awaitCovering(log, commitLastRow().plusSeconds(1));

        // From now on every upload stops after a few bytes, as it would at a kill, so no later round mends the damage.
        String archiver = replaceUploads(log, "head -c 9 \"$2\" | /bin/datasafed/whole push - \"$3\"; exit 137");
        rig.space.await(
                Kind.POD,
                archiver,
                pod -> pod.getStatus().getContainerStatuses().get(0).getRestartCount() > 0);
        rig.space.all(Kind.STATEFUL_SET).withName("shop").delete();
        rig.awaitGone(Kind.POD, SOURCE);

        shipped.restoreToTheEnd(log, "restored");
        assertThat(shipped.ledgerOncePromoted("restored-0")).isEqualTo("last");
    }

    @Test
    void theArchiverIsNeverASynchronousStandbyAndGoesOnWithoutOne() {
        Databases databases = rig.databases();
        databases.sql(SOURCE, "alter system set synchronous_standby_names = '*'");
        databases.sql(SOURCE, "select pg_reload_conf()");

        String log = shipped.schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres", "1s");
        shipped.awaitCovering(log, shipped.nextSecond(SOURCE).plusSeconds(2));

        assertThat(databases.sql(SOURCE, "select string_agg(sync_state, ',') from pg_stat_replication"))
                .isEqualTo("async");
    }

    @Test
    void aServerThatWasPutBackAndHasOvertakenTheArchiveOverwritesNothing() {
        String log = archive("1s");
        Databases databases = rig.databases();
        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 0}");
        rig.awaitGone(Kind.POD, SOURCE);
        rig.inClaim("data-shop-0", "cp -a /claim/pgdata /claim/snapshot");
        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 1}");
        shipped.awaitCovering(log, commitLastRow().plusSeconds(1));
        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 0}");
        rig.awaitGone(Kind.POD, SOURCE);

        // The archiver cannot log in until the other history is ahead of the archived one, on the same timeline.
        rig.inClaim(
                "data-shop-0",
                "cd /claim; rm -r pgdata; mv snapshot pgdata; sed -i 's/^host .*/#&/' pgdata/pg_hba.conf");
        rig.space.patch(Kind.STATEFUL_SET, "shop", "spec: {replicas: 1}");
        databases.sql(SOURCE, "create table ledger as select 'other' as moment from generate_series(1, 50000)");
        rig.space.exec(
                SOURCE,
                "sh",
                "-c",
                "sed -i 's/^#host /host /' /data/pgdata/pg_hba.conf; chown postgres /data/pgdata/pg_hba.conf");
        databases.sql(SOURCE, "select pg_reload_conf()");
        rig.space.all(Kind.JOB).delete();

        rig.space.await(
                Kind.BACKUP,
                log,
                backup -> String.valueOf(backup.status().failureReason())
                        .contains("has gone back behind what is archived"));
        shipped.restoreToTheEnd(log, "restored");
        assertThat(shipped.ledgerOncePromoted("restored-0")).isEqualTo("last");
    }

    @Test
    void archivingFollowsAFailoverThatSkipsATimeline() {
        String log = archive("1s");
        Databases databases = rig.databases();
        rig.space.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: more}, spec: {type: HorizontalScaling, statefulSetName: shop, horizontalScaling: [{scaleOut: {replicaChanges: 1, fromBackup: {name: base}}}]}}");
        rig.awaitRequest("more", Reason.Completed);
        commitLastRow();
        rig.space.setStatus(
                Kind.BACKUP, log, "target: {podSelector: {matchLabels: {statefulset.kubernetes.io/pod-name: shop-1}}}");
        rig.space.until(
                "the first archiver to go",
                () -> Optional.of(databases.sql(
                                SOURCE,
                                "select count(*) from pg_stat_replication where application_name like 'rekindle%'"))
                        .filter("0"::equals));
        shipped.until(
                "shop-1",
                "pg_last_wal_replay_lsn() >= '" + databases.sql(SOURCE, "select pg_current_wal_flush_lsn()") + "'");

        rig.space.exec(
                "shop-1", "sh", "-c", "printf '1\\t0/1000000\\tabandoned\\n' >/data/pgdata/pg_wal/00000002.history");
        databases.sql("shop-1", "select pg_promote()");
        databases.sql("shop-1", "insert into ledger values ('promoted')");

        assertThat(databases.sql("shop-1", "select left(pg_walfile_name(pg_current_wal_lsn()), 8)"))
                .isEqualTo("00000003");
        shipped.awaitCovering(log, shipped.nextSecond("shop-1"));
        shipped.restoreToTheEnd(log, "restored");
        assertThat(shipped.ledgerOncePromoted("restored-0")).isEqualTo("last,promoted");
    }
}
