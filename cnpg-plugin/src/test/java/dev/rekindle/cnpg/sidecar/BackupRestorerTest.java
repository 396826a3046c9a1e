package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RECOVERS;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.recovers;
import static dev.rekindle.cnpg.Samples.tree;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.failure;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.info;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.layoutIn;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.success;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Exit;
import dev.rekindle.cnpg.rpc.Notices;
import dev.rekindle.kube.DryRun;
import dev.rekindle.kube.KubeApi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BackupRestorerTest {
    private static final String ONE_BACKUP =
            "{db: [{id: 1, repo-key: 1, version: '18'}], backup: [{label: F, database: {id: 1, repo-key: 1}, timestamp: {start: 1, stop: 2}, tablespace: [%s]}]}";

    private final PgBackRestStandIn pgBackRest = new PgBackRestStandIn("");
    private final Path root;
    private final Path data;
    private final BackupRestorer restorer;

    BackupRestorerTest(@TempDir Path root) throws IOException {
        this.root = root;
        Layout layout = layoutIn(root, "db-1");
        data = Files.createDirectories(layout.dataDirectory());
        Notices discarded = new Notices(new KubeApi(new DryRun(List.of(), Optional.empty())), Clock.systemUTC());
        restorer = new BackupRestorer(pgBackRest, layout, discarded);
        pgBackRest.on("info", line -> info(ONE_BACKUP.formatted("")));
        pgBackRest.on("restore", line -> writeFilesAnd(success("")));
    }

    private Exit writeFilesAnd(Exit result) throws IOException {
        Files.writeString(data.resolve("postgresql.auto.conf"), "work_mem = 1\nrestore_command = 'x'\n");
        Files.createFile(data.resolve("recovery.signal"));
        return result;
    }

    private String restore(String spec) throws IOException, InterruptedException {
        return restorer.restore(cluster(spec, ""), Optional.empty());
    }

    @Test
    void aRestoreLeavesTheRecoverySettingsToCloudNativePg() throws Exception {
        assertThat(restore(RECOVERS)).contains("restore_command");
        assertThat(data.resolve("postgresql.auto.conf")).hasContent("work_mem = 1");
        assertThat(data.resolve("recovery.signal")).doesNotExist();
    }

    @Test
    void aRestoreThatFailsHalfwayLeavesNothing() {
        pgBackRest.on("restore", line -> writeFilesAnd(failure(49, "connection lost")));

        assertThatThrownBy(() -> restore(RECOVERS)).hasMessageContaining("connection lost");
        assertThat(data).isEmptyDirectory();
    }

    @Test
    void filesThatTheRecoveryDidNotWriteAreLeftAlone() throws IOException {
        Path precious = Files.createFile(data.resolve("PG_VERSION"));

        assertThatThrownBy(() -> restore(RECOVERS)).hasMessageContaining("left alone");
        assertThat(precious).exists();
    }

    @Test
    void aClusterMayArchiveIntoAUsedStanzaOnlyIfTheCheckIsOff() throws Exception {
        String spec = ARCHIVES + ", " + RECOVERS;

        assertThatThrownBy(() -> restore(spec)).hasMessageContaining("already holds WAL or backups");
        assertThat(pgBackRest.ran).doesNotContain("restore");

        restorer.restore(cluster(spec, ""), Optional.of(false));
        assertThat(pgBackRest.ran).contains("restore");
    }

    @Test
    void aBackupOfAnotherMajorVersionIsRefused() {
        assertThatThrownBy(() -> restore(RECOVERS + ", imageName: 'postgresql:17.2'"))
                .hasMessageContaining("is of PostgreSQL 18, but the Cluster runs 17");
    }

    @Test
    void aTablespaceThatTheClusterLacksIsRefused() {
        pgBackRest.on(
                "info",
                line -> info(ONE_BACKUP.formatted("{name: fast, destination: '%s'}".formatted(root.resolve("fast")))));

        assertThatThrownBy(() -> restore(RECOVERS)).hasMessageContaining("tablespaces that the Cluster lacks: fast");
    }

    @Test
    void anOutageIsNotReportedAsAStanzaWithoutBackups() {
        pgBackRest.on("info", line -> info("name: other"));
        assertThatThrownBy(() -> restore(RECOVERS)).hasMessageContainingAll("holds no backup", "these stanzas: other");

        pgBackRest.on("info", line -> info("repo: [{key: 1, status: {code: 99, message: refused}}]"));
        assertThatThrownBy(() -> restore(RECOVERS)).hasMessageContainingAll("cannot be read", "repository 1: refused");
    }

    @Test
    void aListedBackupWhoseFilesAreGoneIsNotReportedAsAnOutage() {
        pgBackRest.on(
                "info",
                line -> info(
                        line.contains("--set=F") ? "repo: [{key: 1, status: {code: 6}}]" : ONE_BACKUP.formatted("")));

        assertThatThrownBy(() -> restore(RECOVERS)).hasMessageContainingAll("backup F", "deleted", "backupID");
        assertThat(pgBackRest.ran).doesNotContain("restore");
    }

    @Test
    void aTablespaceIsClearedOnlyOfThisClustersEarlierAttempt() throws IOException {
        Path tablespace = Files.createDirectories(root.resolve("fast/data"));
        PostgresCluster cluster = cluster(RECOVERS, "");
        PostgresCluster namesake = new PostgresCluster(tree("metadata: {name: db, uid: u2}"));
        RestoreDirectories.prepareTablespace(tablespace, cluster);
        Files.createFile(tablespace.resolve("leftover"));

        assertThatThrownBy(() -> RestoreDirectories.prepareTablespace(tablespace, namesake))
                .hasMessageContaining("left alone");
        RestoreDirectories.prepareTablespace(tablespace, cluster);
        assertThat(tablespace).isEmptyDirectory();
    }

    @Test
    void aBackupObjectBesideTheSourceIsRefusedByName() {
        assertThatThrownBy(() -> restore(recovers("backup: {name: first}")))
                .hasMessageContainingAll("recovery.backup", "first", "backupID");
        assertThat(pgBackRest.ran).isEmpty();
    }

    /**
     * Backup A ended before timeline 2 left timeline 1, and backup B after. Backup C is on timeline 2, which timeline 3
     * left before C ended.
     */
    private void forkTwice() {
        String backup =
                "{label: %s, database: {id: 1, repo-key: 1}, timestamp: {start: 1, stop: %d}, archive: {start: '0000000%d0000000000000001'}, lsn: {stop: 0/%s}}";
        List<String> backups = List.of(
                backup.formatted("A", 10, 1, "10"),
                backup.formatted("B", 20, 1, "30"),
                backup.formatted("C", 30, 2, "50"));
        pgBackRest.on(
                "info",
                line -> info(
                        "{db: [{id: 1, repo-key: 1, version: '18'}], archive: [{id: 18-1, database: {repo-key: 1}}], backup: %s}"
                                .formatted(backups)));
        pgBackRest.on("repo-ls", line -> success("0000000100000000\n00000002.history\n00000003.history\n"));
        pgBackRest.on(
                "repo-get",
                line -> success("1\t0/20\tbefore\n"
                        + (line.get(line.size() - 1).endsWith("3.history") ? "\n2\t0/40\tlater\n" : "")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            targetTLI: latest                                       | A
            targetTLI: '2'                                          | C
            targetTLI: '1'                                          | B
            targetTLI: current                                      | C
            targetTLI: '2', targetTime: '1970-01-01 00:00:25'       | A
            """)
    void onlyABackupThatLeadsToTheTargetTimelineIsChosen(String target, String label) throws Exception {
        forkTwice();
        List<String> restored = new ArrayList<>();
        pgBackRest.on("restore", line -> {
            restored.addAll(line);
            return writeFilesAnd(success(""));
        });
        restore(recovers("recoveryTarget: {%s}".formatted(target)));
        assertThat(restored).contains("--set=" + label);
    }

    @Test
    void aNamedBackupThatDoesNotLeadToTheTargetTimelineIsRefused() {
        forkTwice();
        assertThatThrownBy(() -> restore(recovers("recoveryTarget: {backupID: B}")))
                .hasMessageContainingAll("B (timeline 1)", "targetTLI");
    }

    @Test
    void aTimeWithoutAZoneIsReplayedInUtcAndWithoutReadingAhead() throws Exception {
        assertThat(restore(recovers("recoveryTarget: {targetTime: '2026-01-31'}")))
                .contains("timezone = 'UTC'", "recovery_prefetch = off");
    }

    @Test
    void aTimeWithoutAZoneIsRefusedIfAlterSystemWouldOverrideUtc() {
        pgBackRest.on("restore", line -> {
            Files.writeString(data.resolve("postgresql.auto.conf"), "TimeZone = 'Asia/Tokyo'\n");
            return success("");
        });
        assertThatThrownBy(() -> restore(recovers("recoveryTarget: {targetTime: '2026-01-31 12:00:00'}")))
                .hasMessageContainingAll("ALTER SYSTEM", "has no zone");
        assertThat(data).isEmptyDirectory();
    }

    @Test
    void aGapInTheHistoryFilesKeepsPostgresqlFromFindingTheLatestTimeline() throws Exception {
        forkTwice();
        pgBackRest.on("repo-ls", line -> success("00000003.history"));
        assertThatThrownBy(() -> restore(RECOVERS)).hasMessageContaining("targetTLI");
        assertThat(restore(recovers("recoveryTarget: {targetTLI: '3'}"))).contains("restore_command");
    }

    @Test
    void aBackupFromBeforeAMajorUpgradeIsNotTakenForTheLatestData() throws Exception {
        pgBackRest.on(
                "info",
                line -> info(ONE_BACKUP.formatted("").replace("db: [", "db: [{id: 2, repo-key: 1, version: '19'}, ")));

        assertThatThrownBy(() -> restore(RECOVERS)).hasMessageContainingAll("before a major upgrade", "backupID: F");
        assertThat(pgBackRest.ran).doesNotContain("restore");

        restore(recovers("recoveryTarget: {backupID: F}"));
        assertThat(pgBackRest.ran).contains("restore");
    }
}
