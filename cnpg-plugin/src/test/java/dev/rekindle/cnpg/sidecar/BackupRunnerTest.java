package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.segment;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.info;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.layoutIn;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.success;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.Commands;
import dev.rekindle.cnpg.plan.Exit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupRunnerTest {
    private static final String NAME_OPTION = "--annotation=" + Commands.NAME_ANNOTATION + "=";

    private final PgBackRestStandIn pgBackRest = new PgBackRestStandIn("createStanza: Disabled");
    private final BackupMetrics metrics = new BackupMetrics();
    private final List<String> expired = new ArrayList<>();
    private final BackupRunner runner;
    private String historyFiles = "";

    BackupRunnerTest(@TempDir Path root) throws IOException {
        Layout layout = layoutIn(root, "db-1");
        Files.createDirectories(layout.wal());
        runner = new BackupRunner(pgBackRest, layout, new WalArchiver(pgBackRest, layout), metrics);
        pgBackRest.on("info", line -> info("archive: [{id: 18-1}]"));
        pgBackRest.on("backup", this::backUpSegmentsOneToThree);
        pgBackRest.on("expire", line -> {
            expired.add(line.contains("--set=F") ? "the new backup" : "by retention");
            return success("");
        });
    }

    private Exit backUpSegmentsOneToThree(List<String> line) {
        String name = line.stream()
                .filter(option -> option.startsWith(NAME_OPTION))
                .findFirst()
                .orElseThrow()
                .replace(NAME_OPTION, "");
        String stanza =
                "{archive: [{id: 18-1}], backup: [{label: F, annotation: {%s: %s}, timestamp: {start: 1, stop: 2}, archive: {start: '%s', stop: '%s'}}]}"
                        .formatted(Commands.NAME_ANNOTATION, name, segment(1), segment(3));
        pgBackRest.on("info", arguments -> info(stanza));
        return success("");
    }

    private Catalog.Entry takeWithArchived(int... segments) throws IOException, InterruptedException {
        String listing = IntStream.of(segments)
                .mapToObj(number -> segment(number) + "-checksum.gz\n")
                .collect(joining());
        pgBackRest.on("repo-ls", line -> success(line.get(line.size() - 1).endsWith("/18-1") ? historyFiles : listing));
        return runner.take(cluster(ARCHIVES, RUNNING), Map.of());
    }

    private List<String> knownMetrics() {
        return metrics.samples().getMetricsList().stream()
                .map(sample -> sample.getFqName().replaceAll("rekindle_pgbackrest_|_timestamp_seconds", ""))
                .toList();
    }

    @Test
    void aBackupWithAllItsWalSucceedsAndThenRetentionApplies() throws Exception {
        assertThat(takeWithArchived(1, 2, 3).label()).isEqualTo("F");
        assertThat(expired).containsExactly("by retention");
        assertThat(knownMetrics()).containsExactly("first_recoverable", "last_backup");
    }

    @Test
    void aBackupThatLacksWalFailsAndIsDiscardedWhileOlderBackupsStay() {
        assertThatThrownBy(() -> takeWithArchived(1, 3)).hasMessageContaining("it needs WAL file " + segment(2));
        assertThat(expired).containsExactly("the new backup");
        assertThat(knownMetrics()).containsExactly("last_failed_backup");
    }

    @Test
    void aBackupThatTheCatalogDoesNotListIsNotReported() {
        pgBackRest.on("backup", line -> success(""));
        pgBackRest.on("info", line -> info("backup: [{label: older, timestamp: {start: 1, stop: 2}}]"));

        assertThatThrownBy(this::takeWithArchived).hasMessageContaining("has no backup named");
    }

    @Test
    void aPrimaryThatWasReplacedMeanwhileFailsItsBackupAndExpiresNothing() {
        pgBackRest.on("backup", line -> {
            historyFiles = "00000002.history";
            return backUpSegmentsOneToThree(line);
        });

        assertThatThrownBy(() -> takeWithArchived(1, 2, 3)).hasMessageContaining("failed over");
        assertThat(expired).isEmpty();
    }

    @Test
    void aTimelineThatAnEarlierClusterLeftInTheStanzaIsNoFailover() throws Exception {
        historyFiles = "00000002.history";

        assertThat(takeWithArchived(1, 2, 3).label()).isEqualTo("F");
    }
}
