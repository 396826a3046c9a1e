package dev.rekindle.system.drill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.deploy.Tuning;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.Drills;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.ShippedBackups;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Drills of real PostgreSQL, on the shipped ActionSets. datasafed is a stand-in. */
@ResourceLock(NodeRig.STANDALONE)
@Tag("long")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class DrillNodeIT {
    private static final String HAS_ORDERS = "check: {query: 'select count(*) = 1000 from orders'}";

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private final ShippedBackups shipped = new ShippedBackups(rig);

    private String sql(String query) {
        return rig.databases().sql("shop-0", query);
    }

    private String inRepository(String shell) {
        return rig.inClaim(
                rig.space.get(Kind.BACKUP_REPO, rig.space.name()).accessName(),
                "cd /claim/%s; %s".formatted(rig.space.name(), shell));
    }

    private String folderOf(String backup) {
        return "/claim" + rig.space.get(Kind.BACKUP, backup).status().path();
    }

    private String protect() {
        shipped.repository("storageProviderRef: pvc, accessMethod: Mount, volumeCapacity: 1Gi");
        shipped.startShop();
        sql("alter table orders rename to unsold");
        String log = shipped.schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres");
        rig.databases().backUp("of-empty", "shop", "physical");
        sql("""
            alter table unsold rename to orders; create index on orders (id);
            create role "Shop Owner"; create role reader; create role auditor;
            alter table orders owner to "Shop Owner"; grant select on orders to reader; create policy own on orders to reader, auditor using (true)""");
        sql("alter system set shared_buffers = '900GB'");
        rig.databases().backUp("base", "shop", "physical");
        rig.databases().backUp("dump", "shop", "logical");
        return log;
    }

    @Test
    void aDrillPassesOnGoodBackupsAndGivesTheTrueCauseOfEachFailure() {
        Drills drills = new Drills(rig.space);
        rig.tuning = new Tuning(false, 2, 0);
        rig.start();
        String log = protect();
        String hole = sql("select pg_walfile_name(pg_switch_wal() + 1)");
        Instant time = shipped.straddle("shop-0", log);

        rig.space.apply(Rig.example("drill.yaml").replace("10Gi", "1Gi"));
        drills.runNow("weekly", "first");
        drills.apply(
                "dump",
                "backup: {policyName: shop, method: logical}, check: {query: \"select count(*) = 1000 and has_table_privilege('reader', 'orders', 'select') from orders\"}");
        drills.apply("empty", "backup: {name: of-empty}, keepOnFailure: true, " + HAS_ORDERS);
        drills.apply("slow", "backup: {name: base}, objectives: {recoverySeconds: 1}");
        drills.apply(
                "newest",
                "backup: {policyName: shop}, check: {integrity: true, query: \"select count(*) = 2 and current_setting('rekindle.restored_time')::timestamptz > '%s' from ledger\"}"
                        .formatted(time));

        DrillRun newest = drills.result(
                "newest",
                1,
                Reason.Passed,
                "passed the check",
                "The query returned true",
                "pg_amcheck has found no damage");
        assertThat(newest.backups()).containsExactly("base", log);
        assertThat(drills.result("dump", 1, Reason.Passed).backups()).containsExactly("dump");
        drills.result("empty", 1, Reason.CheckFailed, "relation \"orders\" does not exist");
        drills.result("slow", 1, Reason.RecoveryTooSlow, "objectives.recoverySeconds is 1");
        assertThat(drills.result("weekly", 1, Reason.Passed).checked()).isTrue();

        String kept = drills.afterCleanUp().get(0).replace("PersistentVolumeClaim ", "");
        assertThat(drills.leftOver()).singleElement().asString().startsWith("PersistentVolumeClaim drill-empty-");
        assertThat(rig.inClaim(kept, "cat /claim/pgdata/PG_VERSION")).isEqualTo("15");
        rig.space.all(Kind.POD).withField("status.phase", "Succeeded").delete();
        rig.space.delete(Kind.DRILL, "empty");

        inRepository("rm %s/wal/%s*; truncate -s 100000 %s/base.tar.zst.0000001"
                .formatted(folderOf(log), hole, folderOf("of-empty")));
        drills.runNow("newest", "again");
        drills.once(
                "cut",
                "backup: {name: of-empty}, " + HAS_ORDERS,
                Reason.RestoreFailed,
                "Part base.tar.zst.0000001 is damaged");
        drills.result(
                "newest", 2, Reason.RestoreFailed, "WAL segment " + hole.substring(8) + " is missing from the archive");

        assertThat(rig.rekindle("backups", "shop").text())
                .contains("not protected", "DrillFailed", "Proof:    ", "Drill:    dump, Passed");
        rig.awaitGone(Kind.DRILL, "empty");
        assertThat(drills.afterCleanUp()).isEmpty();
        assertThat(sql("select count(*) from orders")).isEqualTo("1000");
    }
}
