package dev.rekindle.system.cnpg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cnpg.Instance;
import io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What the shipped sidecar reports of a real stanza, in the Archive and on the dashboard. The host is a stand-in. */
class StanzaStatusNodeIT extends PluginFixture {
    private Operator operator;

    @BeforeAll
    void startTheDashboard() {
        archive("store", repository(near, "retention: {full: 2},"));
        operator = Operator.start(
                shared.config(), Settings.local(false, Set.of(space.name()), new JobImages("", ""), false));
    }

    @AfterAll
    void stopTheDashboard() {
        operator.close();
    }

    private StanzaStatus awaitStatus(String stanza, Predicate<StanzaStatus> wanted) {
        return space.until(
                "the status of stanza " + stanza,
                () -> Optional.ofNullable(space.get(Kind.ARCHIVE, "store").getStatus())
                        .map(status -> status.stanzas().get(stanza))
                        .filter(wanted));
    }

    private JsonNode awaitShown(String stanza, String state) {
        return space.until(
                "the dashboard to show stanza %s as %s".formatted(stanza, state),
                () -> Json.MAPPER
                        .readTree(
                                Rig.http(operator.httpPort(), "/api/v1/stanzas").body())
                        .path("items")
                        .valueStream()
                        .filter(item -> item.path("stanza").asString().equals(stanza)
                                && item.path("state").asString().equals(state))
                        .findAny());
    }

    /** Takes a full backup, and records it in a Backup object as CloudNativePG does. */
    private String backUp(Instance primary, String cluster, String name) {
        String label = primary.backUp(Map.of("type", "full")).path("backupId").asString();
        record(cluster, name, label);
        return label;
    }

    private void record(String cluster, String name, String label) {
        space.apply(
                "{apiVersion: postgresql.cnpg.io/v1, kind: Backup, metadata: {name: %s}, spec: {cluster: {name: %s}, pluginConfiguration: {name: %s}}}"
                        .formatted(name, cluster, PostgresCluster.PLUGIN));
        space.setStatus(Kind.POSTGRES_BACKUP, name, "{phase: completed, backupId: '%s'}".formatted(label));
    }

    /** A refused backup makes the sidecar read the repositories again, which it would otherwise do within five minutes. */
    private static void failABackup(Instance primary) {
        assertThatThrownBy(() -> primary.backUp(Map.of("<b>", "x"))).hasMessageContaining("not allowed");
    }

    @Test
    void theStatusFollowsBackupsRetentionFailuresAndGaps() {
        Instance shop = primary("shop", Image.POSTGRES_18, "store");
        insert(shop, 1);
        awaitShown("shop", "Unrecoverable");

        record("shop", "in-an-earlier-stanza", "20200101-000000F");
        backUp(shop, "shop", "first");
        JsonNode second = shop.backUp(Map.of("type", "full"));
        record("shop", "second", second.path("backupId").asString());
        Instant afterSecond = Instant.ofEpochSecond(second.path("stoppedAt").asLong() + 1);
        now(shop);
        insert(shop, 2);
        String third = backUp(shop, "shop", "third");
        StanzaStatus status = awaitStatus(
                "shop",
                found -> found.lastBackup() != null
                        && found.lastBackup().id().equals(third)
                        && found.recoveryWindow().start().equals(afterSecond));
        space.until(
                "the expired Backup to go",
                () -> Optional.of(space.list(Kind.POSTGRES_BACKUP)).filter(all -> all.size() < 4));
        assertThat(space.list(Kind.POSTGRES_BACKUP))
                .map(Meta::name)
                .containsExactlyInAnyOrder("in-an-earlier-stanza", "second", "third");
        assertThat(awaitShown("shop", "Recoverable").at("/lastBackup/id").asString())
                .isEqualTo(third);
        recoversTo(status.recoveryWindow().start());

        now(shop);
        insert(shop, 3);
        Instant committed =
                Instant.parse(shop.sql("select to_char(now() at time zone 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS\"Z\"')"));
        String lost = shop.sql("insert into sold values (4); select pg_walfile_name(pg_switch_wal())");
        insert(shop, 5);
        awaitArchived(shop);
        failABackup(shop);
        awaitStatus("shop", found -> !found.recoveryWindow().end().isBefore(committed));
        assertThat(awaitShown("shop", "Failing").at("/lastFailure/message").asString())
                .contains("not allowed: <b>");
        assertThat(Rig.http(operator.httpPort(), "/stanzas").body()).contains(third, "not allowed: &lt;b&gt;");

        near.shell("rm -r db/archive/shop/*/*/%s-*".formatted(lost));
        failABackup(shop);
        assertThat(awaitStatus(
                                "shop",
                                found -> lost.equals(found.recoveryWindow().missingWal()))
                        .recoveryWindow()
                        .end())
                .isBefore(committed);

        String fourth = backUp(shop, "shop", "fourth");
        StanzaStatus mended =
                awaitStatus("shop", found -> found.lastBackup().id().equals(fourth));
        assertThat(mended.recoveryWindow().missingWal()).isNull();
        assertThat(mended.recoveryWindow().start())
                .as("the third backup is cut off by the gap")
                .isAfter(mended.lastBackup().stoppedAt());
        assertThat(mended.lastFailure().work()).isEqualTo(StanzaStatus.Work.Backup);
        awaitShown("shop", "Recoverable");
    }

    private void recoversTo(Instant windowStart) {
        String fields = recovery("store", "shop", "targetTime: '%s'".formatted(windowStart));
        String setting = "recovery_target_time = '%s'"
                .formatted(windowStart.toString().replace('T', ' ').replace("Z", "+00"));
        assertThat(recover(start("copy", Image.POSTGRES_18, fields, false), fields, setting))
                .isEqualTo("1");
    }

    @Test
    void aStatusThatCannotBeWrittenStillReachesTheDashboard() {
        Instance other = primary("other", Image.POSTGRES_18, "store");
        List<PolicyRule> released = space.get(Kind.ROLE, "other-pgbackrest").getRules().stream()
                .filter(rule -> !rule.getResources().contains("archives/status"))
                .toList();
        space.patch(Kind.ROLE, "other-pgbackrest", Json.write(Map.of("rules", released)));
        String label = other.backUp(Map.of()).path("backupId").asString();
        assertThat(awaitShown("other", "Recoverable").at("/lastBackup/id").asString())
                .isEqualTo(label);

        now(other);
        near.stop();
        try {
            insert(other, 1);
            JsonNode failing = awaitShown("other", "Failing");
            assertThat(failing.at("/lastFailure/work").asString()).isEqualTo("Archiving");
            assertThat(failing.at("/lastBackup/id").asString()).isEqualTo(label);
            assertThat(failing.toString()).doesNotContain(ObjectStore.SECRET_KEY, ObjectStore.ACCESS_KEY);
        } finally {
            near.resume();
        }
        awaitShown("other", "Recoverable");
        assertThat(space.list(Kind.EVENT))
                .filteredOn(event -> event.getReason().equals("StanzaStatus"))
                .hasSize(1);
    }
}
