package dev.rekindle.system.restore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.demo.Databases;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

@ResourceLock(NodeRig.STANDALONE)
@Tag("long")
class PointInTimeNodeIT {
    private static final String REPLAY = """
            cp -r "$DATASAFED_LOCAL_BACKEND_PATH$DP_BACKUP_BASE_PATH" /data/wal
            touch /data/pgdata/recovery.signal
            cat >> /data/pgdata/postgresql.auto.conf <<END
            restore_command = 'cp /data/wal/%f %p'
            recovery_target_time = '$DP_RESTORE_TIME'
            recovery_target_action = promote
            END
            """;

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private String sql(String query) {
        return rig.databases().sql("shard-a-0", query);
    }

    private void until(String pod, String condition) {
        rig.space.until(
                condition,
                () -> Optional.of(rig.databases().sql(pod, "select " + condition))
                        .filter("t"::equals));
    }

    @Test
    void rowsCommittedBeforeTheTimeAreThereAndLaterOnesAreNot() {
        Databases databases = rig.databases();
        databases.prepare();
        databases.startShards();
        rig.space.apply(Resources.text(PointInTimeNodeIT.class, "archiver.yaml"), Map.of("image", databases.image()));
        databases.backUp("too-early", "shards", "logical");
        until("shard-a-0", "count(*) = 1 from pg_stat_replication where state = 'streaming'");
        Instant archivingBegan = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        databases.backUp("base", "shards", "physical");

        sql("create table ledger as select 'before' as moment");
        Instant time = Instant.ofEpochSecond(
                Long.parseLong(sql("select floor(extract(epoch from clock_timestamp()))::bigint + 1")));
        until("shard-a-0", "clock_timestamp() > '" + time + "'");
        sql("insert into ledger values ('after')");
        sql("drop table orders");
        String closed = sql("select pg_walfile_name(pg_switch_wal())");
        rig.space.until(
                "the WAL to be archived",
                () -> Optional.of(rig.space.exec("archiver", "ls", "/repo/" + rig.space.name() + "/log/shard-a"))
                        .filter(files -> files.lines().anyMatch(closed::equals)));

        rig.backup(
                rig.space,
                "log",
                "backupType: Continuous, env: [{name: DP_TIME_FORMAT, value: '2006-01-02 15:04:05 MST'}], restore: {prepareData: {%s}}"
                        .formatted(rig.script(REPLAY)),
                "phase: Running, completionTimestamp: null, backupRepoName: %s, target: {name: shard-a}, timeRange: {start: '%s', end: '%s', timeZone: '+08:00'}"
                        .formatted(rig.space.name(), archivingBegan, time.plusSeconds(1)));
        rig.space.patch(Kind.BACKUP, "log", "metadata: {labels: {dataprotection.kubeblocks.io/backup-policy: shards}}");
        rig.restore(
                "rewind",
                "backup: {name: log, namespace: '%{namespace}'}, restoreTime: '" + time + "', "
                        + ApiRig.ONE_CLAIM.replace("{name: data}", "{name: data-rewound-0}"));
        RestorePlan plan = rig.awaitRestore("rewind", Reason.Completed).status().plan();
        databases.apply("shard.yaml", Map.of("shard", "rewound"));
        until("rewound-0", "not pg_is_in_recovery()");

        assertThat(plan.backups()).extracting(RestorePlan.PinnedBackup::name).containsExactly("base", "log");
        assertThat(rig.space.get(Kind.BACKUP, "log").status().phase()).isEqualTo(Backup.RUNNING);
        assertThat(databases.sql("rewound-0", "select string_agg(moment, ',') from ledger"))
                .isEqualTo("before");
        assertThat(databases.rows("rewound-0")).startsWith("1000 rows of shard-a,");
    }
}
