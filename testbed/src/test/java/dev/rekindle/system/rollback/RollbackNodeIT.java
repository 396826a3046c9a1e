package dev.rekindle.system.rollback;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.cluster.Image;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A primary and a standby on the shipped ActionSets, with a client that writes throughout. datasafed is a stand-in. */
@ResourceLock(NodeRig.STANDALONE)
@Tag("long")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class RollbackNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private final ShippedBackups shipped = new ShippedBackups(rig);

    private String sql(String pod, String query) {
        return rig.databases().sql(pod, query);
    }

    private OpsRequest rollBack(String name, String rollback) {
        rig.space.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: %s}, spec: {type: Rollback, statefulSetName: shop, rollback: {%s}}}"
                        .formatted(name, rollback));
        OpsRequest request =
                rig.awaitRequest(name, Reason.Completed, "One Pod is writable, and the others stream from it");
        assertThat(sql("shop-0", "select pg_is_in_recovery()")).isEqualTo("f");
        assertThat(sql("shop-1", "select status from pg_stat_wal_receiver")).isEqualTo("streaming");
        return request;
    }

    private static String to(Object time) {
        return "fromBackup: {policyName: shop, restorePointInTime: '%s'}".formatted(time);
    }

    /** Writes a note on the primary, and gives the notes that the standby has once that one has reached it. */
    private String notesAfter(String note) {
        sql("shop-0", "insert into notes (note) values ('%s')".formatted(note));
        shipped.until("shop-1", "count(*) = 1 from notes where note = '%s'".formatted(note));
        return sql("shop-1", "select string_agg(note, ',' order by id) from notes");
    }

    /** A second that is after everything written so far, and before whatever is written next. */
    private Instant moment() {
        Instant time = shipped.nextSecond("shop-0");
        shipped.until("shop-0", "clock_timestamp() > '" + time + "'");
        return time;
    }

    private JsonNode protection() {
        return Json.MAPPER
                .readTree(Rig.http(rig.operator.httpPort(), "/api/v1/policies").body())
                .path("items")
                .path(0);
    }

    private void awaitProtectedUpTo(Instant time) {
        rig.space.until(
                "a window up to " + time,
                () -> Optional.of(protection())
                        .filter(policy -> policy.path("protected").asBoolean()
                                && Instant.parse(policy.path("newestData").asString())
                                        .isAfter(time))
                        .filter(policy -> policy.path("windows")
                                .valueStream()
                                .anyMatch(window -> !window.path("abandoned").asBoolean())));
    }

    private void startPrimaryStandbyAndClient() {
        shipped.bucket();
        shipped.startShop();
        sql("shop-0", "create table notes (id serial, note text); create table beats (at timestamptz default now())");
        shipped.schedule("statefulset.kubernetes.io/pod-name: shop-0", "postgres");
        rig.databases().backUp("base", "shop", "physical");
        rig.space.apply("""
                {apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: grow}, spec: {type: HorizontalScaling, statefulSetName: shop,
                 horizontalScaling: [{scaleOut: {replicaChanges: 1, fromBackup: {name: base}}}]}}
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: psql, image: %s,
                 env: [{name: PGPASSWORD, value: open-sesame}, {name: PGCONNECT_TIMEOUT, value: '2'}], command: [bash, -c,
                 "while sleep 0.5; do psql -Xq -h shop-0.shop-headless -U postgres -c 'insert into beats default values'; done"]}]}}""".formatted(rig.image(Image.POSTGRES)));
        rig.awaitRequest("grow", Reason.Completed);
        shipped.until("shop-1", "count(*) > 0 from beats");
    }

    @Test
    void aDroppedTableComesBackAndTheAbandonedHistoryCanBeEnteredAndLeftAgain() {
        startPrimaryStandbyAndClient();
        String orders = rig.databases().rows("shop-0");
        notesAfter("first");
        Instant beforeTheDrop = moment();
        sql("shop-0", "drop table orders");
        notesAfter("abandoned");
        Instant afterTheDrop = moment();
        awaitProtectedUpTo(afterTheDrop);

        OpsRequest first = rollBack("before-the-drop", to(beforeTheDrop));
        Instant stopped = first.status().plan().rollback().stoppedAt();
        assertThat(List.of(rig.databases().rows("shop-0"), rig.databases().rows("shop-1")))
                .containsOnly(orders);
        assertThat(notesAfter("second")).isEqualTo("first,second");
        assertThat(sql(
                        "shop-1",
                        "select count(*) from beats where at between '%s' and '%s'"
                                .formatted(beforeTheDrop.plusSeconds(1), stopped)))
                .isEqualTo("0");
        shipped.until("shop-1", "count(*) > 0 from beats where at > '" + stopped + "'");

        awaitProtectedUpTo(moment());
        assertThat(protection()
                        .path("windows")
                        .valueStream()
                        .map(window -> window.path("abandoned").asBoolean()))
                .containsExactly(true, false);
        assertThat(Instant.parse(protection().at("/windows/0/end").asString()))
                .as("the old log's end")
                .isAfter(stopped.minusSeconds(15));
        assertThat(rig.rekindle("backups", "shop").text()).contains(": protected", "(abandoned history)");
        rig.restore(
                "newest",
                "backup: {policyName: shop, namespace: '%{namespace}'}, restoreTime: latest, "
                        + ShippedBackups.claim("newest"));
        assertThat(rig.space
                        .await(
                                Kind.RESTORE,
                                "newest",
                                restore -> restore.status().plan() != null)
                        .status()
                        .plan()
                        .backups())
                .allMatch(
                        backup -> backup.name().endsWith(History.after(stopped).id()));
        rig.space.delete(Kind.RESTORE, "newest");

        rollBack("after-the-drop", to(afterTheDrop));
        assertThat(notesAfter("third")).isEqualTo("first,abandoned,third");
        assertThat(sql("shop-1", "select to_regclass('orders') is null")).isEqualTo("t");

        rollBack("undo", "undo: after-the-drop");
        assertThat(notesAfter("fourth")).isEqualTo("first,second,fourth");
        assertThat(rig.databases().rows("shop-1")).isEqualTo(orders);
        awaitProtectedUpTo(moment());
        // The first base of the history before may have started late, and so have protected this one before its own.
        rig.space.until(
                "the log to be the only Running Backup",
                () -> Optional.of(rig.space.list(Kind.BACKUP).stream()
                                .filter(backup -> backup.inPhase(Backup.RUNNING))
                                .map(backup -> backup.getSpec().backupMethod())
                                .toList())
                        .filter(List.of("wal")::equals));

        twoPrimariesAreNoSuccess();
    }

    /** Both Pods are Ready all the same. An undo of the undo also shows that it can be undone. */
    private void twoPrimariesAreNoSuccess() {
        ObjectNode template = Json.MAPPER.valueToTree(
                rig.space.get(Kind.STATEFUL_SET, "shop").getSpec().getTemplate());
        rig.space.patch(
                Kind.STATEFUL_SET,
                "shop",
                "spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}, template: %s}"
                        .formatted(template.toString().replace("$as_postgres touch", "rm -f")));
        rig.space.apply(
                "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: split}, spec: {type: Rollback, statefulSetName: shop, rollback: {undo: undo}}}");
        assertThat(rig.awaitRequest(
                                "split",
                                Reason.RolesUnconfirmed,
                                "shop-0 is writable",
                                "shop-1 is writable",
                                "rollback: {undo: \"split\"}")
                        .status()
                        .phase())
                .isEqualTo(OpsPhase.Failed);
        assertThat(sql("shop-0", "select string_agg(note, ',' order by id) from notes"))
                .isEqualTo("first,abandoned,third");
    }
}
