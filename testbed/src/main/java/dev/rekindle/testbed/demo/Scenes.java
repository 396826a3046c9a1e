package dev.rekindle.testbed.demo;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.testbed.KubeBlocksStandIn;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.TestbedException;
import io.fabric8.kubernetes.api.model.Condition;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** What the demo shows. Each scene checks its own result, and throws on a mismatch. */
public record Scenes(Databases databases, Consumer<String> say) {

    /** Plays every scene. */
    public void play() {
        databases.prepare();
        rollBack();
        restoreShards();
    }

    private void rollBack() {
        Store store = new Store(databases);
        say.accept("Starting PostgreSQL as StatefulSet store, archiving its WAL, and taking a base Backup");
        store.start();
        store.archive();
        databases.backUp("store-first", "store", "physical");
        databases.sql(Store.PRIMARY, "insert into orders values (1001, 'store', 'ordered after the base Backup')");
        String rows = databases.rows(Store.PRIMARY);
        drill(store);
        Instant moment = store.moment();
        show("store-0 at %s: %s".formatted(moment, rows));

        say.accept("Somebody drops the table");
        databases.sql(Store.PRIMARY, "drop table orders");
        expect(
                "table orders",
                "gone",
                databases.sql(Store.PRIMARY, "select coalesce(to_regclass('orders')::text, 'gone')"),
                List.of());
        store.awaitArchived(moment);

        say.accept("Rolling store back to %s, in place, with one OpsRequest".formatted(moment));
        OpsRequest request = store.rollBack("before-the-drop", moment);
        show(Store.messageOf(request));
        expect(Store.PRIMARY, rows, databases.rows(Store.PRIMARY), List.of());
        show("Archiving has resumed by itself, with the new base Backup "
                + store.awaitFirstBase(request).name());
    }

    private void drill(Store store) {
        say.accept(
                "Proving the Backups by a drill, which restores the newest data into a throw-away claim and queries it");
        store.awaitArchived(store.moment());
        databases.apply("drill.yaml", Map.of());
        RestoreDrill drill = space().await(
                        Kind.DRILL,
                        "store",
                        found -> Conditions.isMet(found.status().conditions(), Conditions.CLEANED_UP));
        DrillRun run = drill.status().runs().get(0);
        expect(
                "RestoreDrill store",
                "Passed",
                run.result().name(),
                drill.status().conditions());
        show(run.message());
    }

    /** The scenes after the Rollback. They need what {@link Databases#prepare} creates. */
    public void restoreShards() {
        say.accept("Starting two PostgreSQL shards, and writing different rows into each");
        databases.startShards();
        String rowsOfA = databases.rows("shard-a-0");
        String rowsOfB = databases.rows("shard-b-0");
        show("shard-a-0: " + rowsOfA);
        show("shard-b-0: " + rowsOfB);

        say.accept("Backing both up as one Backup");
        Backup both = databases.backUp("both-shards", "shards", "physical");
        show("Backup both-shards holds the targets "
                + both.status().targets().stream()
                        .map(BackupTarget::nameOrEmpty)
                        .collect(joining(" and ")));

        scaleOut(rowsOfB);
        Runnable stopStandIn = new KubeBlocksStandIn(space()).keepInSync();
        try {
            load(rowsOfA);
        } finally {
            stopStandIn.run();
        }
    }

    private void scaleOut(String rowsOfB) {
        say.accept("Scaling StatefulSet shard-b out, with sourceTargetName: shard-b");
        databases.apply("scale-out.yaml", Map.of());
        OpsRequest request = space().await(
                        Kind.OPS_REQUEST,
                        "grow-shard-b",
                        found -> found.status().ended());
        expect(
                "OpsRequest grow-shard-b",
                "Succeed",
                String.valueOf(request.status().phase()),
                request.status().conditions());
        expect("shard-b-1", rowsOfB, databases.rows("shard-b-1"), List.of());
        databases.sql(
                "shard-b-0",
                "create table after_the_backup as select 'written to the primary after the backup' as note");
        String hasTheTable = "select to_regclass('after_the_backup') is not null";
        space().until(
                        "shard-b-1 to stream from its primary",
                        () -> Optional.of(databases.sql("shard-b-1", hasTheTable))
                                .filter("t"::equals));
        expect(
                "shard-b-1 replication",
                "streaming from shard-b-0.shard-b-headless",
                databases.sql("shard-b-1", "select status || ' from ' || sender_host from pg_stat_wal_receiver"),
                List.of());
        show("shard-b-1 sees a row that was " + databases.sql("shard-b-1", "select note from after_the_backup"));
    }

    private void load(String rowsOfA) {
        say.accept(
                "Taking a logical Backup of shard-a, and starting two empty Clusters under a stand-in for KubeBlocks");
        databases.startCluster("reports", "15.0.0");
        databases.startCluster("legacy", "14.0.0");
        databases.backUp("orders-dump", "shards", "logical");

        say.accept("Loading it by a postReady Job, whose script insists on version 15, into Cluster reports");
        Restore matching = restoreInto("reports");
        expect(
                "Restore into-reports",
                "Completed",
                String.valueOf(matching.status().phase()),
                matching.status().conditions());
        expect("reports-db-0", rowsOfA, databases.rows("reports-db-0"), List.of());

        say.accept("Trying the same on Cluster legacy, which declares version 14, while the Restore claims 15");
        Restore forged = restoreInto("legacy");
        expect(
                "Restore into-legacy",
                "Failed",
                String.valueOf(forged.status().phase()),
                forged.status().conditions());
        String message = forged.status().allActions().stream()
                .map(RestoreAction::message)
                .collect(joining("\n"));
        expect(
                "its script",
                "this dump needs version 15, and the target expects 14.0.0",
                message.substring(message.lastIndexOf('\n') + 1),
                List.of());
        expect(
                "tables in legacy-db-0",
                "0",
                databases.sql("legacy-db-0", "select count(*) from pg_tables where schemaname = 'public'"),
                List.of());
    }

    private Restore restoreInto(String cluster) {
        databases.apply("load.yaml", Map.of("cluster", cluster));
        return space().await(
                        Kind.RESTORE,
                        "into-" + cluster,
                        restore -> restore.status().ended());
    }

    private void expect(String what, String expected, String found, List<Condition> conditions) {
        if (!found.equals(expected)) {
            throw new TestbedException("%s: expected \"%s\", found \"%s\". %s"
                    .formatted(
                            what,
                            expected,
                            found,
                            Conditions.find(conditions, Conditions.READY)
                                    .map(Condition::getMessage)
                                    .orElse("")));
        }
        show(what + ": " + found);
    }

    private void show(String finding) {
        say.accept("  " + finding);
    }

    private Space space() {
        return databases.space();
    }
}
