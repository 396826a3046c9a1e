package dev.rekindle.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.testbed.demo.Databases;
import java.time.Instant;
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

    /** Gives a second that the row's commit is in or before. */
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

    @Test
    void aReportedCopySurvivesAnUploadThatIsCutOff() {
        String log = archive("1s");
        shipped.awaitCovering(log, commitLastRow().plusSeconds(1));
        String archiver = rig.space.list(Kind.POD).stream()
                .map(Meta::name)
                .filter(name -> name.startsWith("dp-backup-0-" + log.substring(0, 8)))
                .findAny()
                .orElseThrow();

        // From now on every upload stops after a few bytes, as it would at a kill, so no later round mends the damage.
        rig.space.execIn(archiver, "backupdata", "bash", "-ec", """
                cd /bin/datasafed
                cp datasafed whole
                cat >cutting <<'END'
                #!/bin/sh
                [ "$1" = push ] || exec /bin/datasafed/whole "$@"
                head -c 9 "$2" | /bin/datasafed/whole push - "$3"
                exit 137
                END
                chmod +x cutting
                mv cutting datasafed""");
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
}
