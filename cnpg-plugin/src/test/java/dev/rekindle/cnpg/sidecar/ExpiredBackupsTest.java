package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.info;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.success;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.ApiStandIn;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class ExpiredBackupsTest {
    private static final String OLD = "20251231-000000F";
    private static final String NEW = "20260101-000000F";
    private static final PostgresCluster CLUSTER = cluster(ARCHIVES, RUNNING);

    private final PgBackRestStandIn pgBackRest = new PgBackRestStandIn("");
    private final Map<String, String> objects = new TreeMap<>();
    private final Set<String> protectedObjects = new HashSet<>();
    private int lists;
    private Runnable whileListing = () -> {};
    private final ExpiredBackups expired = new ExpiredBackups(ApiStandIn.answering((method, path, body) -> {
        if (method.equals("GET")) {
            lists++;
            whileListing.run();
            return "{metadata: {}, items: %s}".formatted(objects.values());
        }
        String name = path.substring(path.lastIndexOf('/') + 1);
        if (protectedObjects.contains(name)) {
            throw ApiStandIn.refusal(403);
        }
        assertThat(body.at("/preconditions/uid").asString()).isEqualTo("uid-" + name);
        objects.remove(name);
        return "{}";
    }));

    private void object(String name, String label, String cluster, String plugin, String phase) {
        objects.put(
                name,
                "{metadata: {name: %s, namespace: prod, uid: uid-%1$s}, spec: {cluster: {name: %s}, pluginConfiguration: {name: %s}}, status: {phase: %s, backupId: '%s'}}"
                        .formatted(name, cluster, plugin, phase, label));
    }

    private void completed(String name, String label) {
        object(name, label, "db", PostgresCluster.PLUGIN, "completed");
    }

    private void stanzaHolds(List<String> labels, List<String> history) {
        List<String> backups = labels.stream()
                .map("{label: '%s', timestamp: {start: 1, stop: 2}}"::formatted)
                .toList();
        pgBackRest.on("info", line -> info("{repo: [{key: 1, status: {code: 0}}], backup: %s}".formatted(backups)));
        pgBackRest.on(
                "repo-ls",
                line -> success(history.stream()
                        .filter(label -> line.get(line.size() - 1).endsWith("backup.history/" + label.substring(0, 4)))
                        .map(label -> label + ".manifest.gz\n")
                        .collect(joining())));
    }

    private void compare() throws Exception {
        PgBackRest stanza = pgBackRest.require(CLUSTER, PostgresCluster.Role.ARCHIVE);
        expired.delete(CLUSTER, stanza, stanza.catalog().backups());
    }

    @Test
    void onlyThisClustersCompletedBackupsGoAndOnlyIfThisStanzaOnceHeldThem() throws Exception {
        completed("expired", OLD);
        completed("kept", NEW);
        completed("in-another-stanza", "20250101-000000F");
        completed("without-a-label", "");
        object("of-another-cluster", OLD, "other", PostgresCluster.PLUGIN, "completed");
        object("of-another-plugin", OLD, "db", "barman", "completed");
        object("failed", OLD, "db", PostgresCluster.PLUGIN, "failed");
        stanzaHolds(List.of(NEW), List.of(OLD, NEW));

        compare();

        assertThat(objects).doesNotContainKey("expired").hasSize(6);
    }

    @Test
    void withoutAHistoryABackupThatWasSeenEarlierGoes() throws Exception {
        completed("expired", OLD);
        stanzaHolds(List.of(OLD), List.of());
        compare();
        compare();
        assertThat(lists).as("an unchanged stanza costs no list").isEqualTo(1);

        stanzaHolds(List.of(NEW), List.of());
        compare();

        assertThat(objects).isEmpty();
    }

    @Test
    void aBackupThatCompletesMeanwhileStays() throws Exception {
        stanzaHolds(List.of(OLD), List.of(OLD));
        whileListing = () -> {
            completed("fresh", NEW);
            stanzaHolds(List.of(OLD, NEW), List.of(OLD, NEW));
        };

        compare();

        assertThat(objects).containsOnlyKeys("fresh");
    }

    @Test
    void aRepositoryThatIsDownOrHasLostTheStanzaDeletesNothing() throws Exception {
        completed("kept", OLD);
        stanzaHolds(List.of(OLD), List.of(OLD));
        compare();

        pgBackRest.on("info", line -> info("repo: [{key: 1, status: {code: 99}}]"));
        assertThatThrownBy(this::compare).hasMessageContaining("cannot be read");
        pgBackRest.on("info", line -> info("repo: [{key: 1, status: {code: 1}}]"));
        compare();

        assertThat(objects).containsOnlyKeys("kept");
    }

    @Test
    void anObjectThatCannotBeDeletedStopsNoOtherAndIsTriedAgain() throws Exception {
        completed("a", OLD);
        completed("b", NEW);
        protectedObjects.add("a");
        stanzaHolds(List.of(), List.of(OLD, NEW));

        compare();
        assertThat(objects).containsOnlyKeys("a");
        protectedObjects.clear();
        compare();

        assertThat(objects).isEmpty();
    }
}
