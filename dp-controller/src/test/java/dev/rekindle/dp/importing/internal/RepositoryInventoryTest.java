package dev.rekindle.dp.importing.internal;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.kube.model.Meta;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What import makes of the files in a repository. The layouts and records are written by hand, after KubeBlocks' and ours. */
class RepositoryInventoryTest {

    private static final String WRITTEN = "2026-03-05T12:30:00Z";
    private static final String TWO_SHARDS =
            "targets: [{name: a, selectedTargetPods: [a-0]}, {name: b, podSelector: {strategy: All}, selectedTargetPods: [b-0, b-1]}]";
    private static final BackupRepo REPO = Json.readYaml(
            "{metadata: {name: new}, spec: {storageProviderRef: s3, accessMethod: Tool, pathPrefix: all}}",
            BackupRepo.class);

    private final StringBuilder listing = new StringBuilder();
    private final Map<String, String> lines = new HashMap<>();
    private final List<Backup> existing = new ArrayList<>();
    private ImportSettings settings = new ImportSettings(REPO, "prod", Optional.empty(), false);

    private void file(String path, String content) {
        listing.append("%s\t%d\t%s\n".formatted(WRITTEN, content.length(), path));
        lines.put("/all/prod/" + path, "read " + content);
    }

    /** A record as KubeBlocks writes it: still Running, with the consent, expiry and schedule of the time. */
    private static String record(String name, String type, String status) {
        return Json.readYaml("""
            {metadata: {name: %s, namespace: prod, uid: u, finalizers: [f], annotations: {rekindle.dev/allow-restore-to: dev, kubeblocks.io/cluster-snapshot: kept},
              labels: {dataprotection.kubeblocks.io/backup-type: %s, dataprotection.kubeblocks.io/backup-schedule: shop, dataprotection.kubeblocks.io/cluster-uid: c}},
             spec: {backupPolicyName: shop, backupMethod: m, retentionPeriod: 1d, deletionPolicy: Delete},
             status: {phase: Running, path: /elsewhere, backupRepoName: old, expiration: '2026-03-06T00:00:00Z', backupMethod: {name: m}, %s}}""".formatted(name, type, status), JsonNode.class).toString();
    }

    private void copy(String folder, String status) {
        file(folder + "/data.gz", "0123456789");
        file(folder + "/kubeblocks-backup.json", record(folder.split("/", -1)[1], "Full", status));
    }

    private StoredFiles files() {
        return new StoredFiles(StoredFiles.rootOf(REPO, "prod"), listing.toString());
    }

    private List<Finding> findings() {
        RepositoryInventory inventory = new RepositoryInventory(settings, files(), existing);
        return inventory.findings(
                inventory.filesToRead().stream().collect(toMap(path -> path, lines::get)), Set.of(), Set.of());
    }

    private Backup only() {
        assertThat(findings()).singleElement().isInstanceOf(Finding.Whole.class);
        return ((Finding.Whole) findings().get(0)).backup();
    }

    private List<String> damage() {
        return findings().stream()
                .filter(Finding.Damaged.class::isInstance)
                .map(finding -> finding.folder() + ": " + ((Finding.Damaged) finding).reason())
                .toList();
    }

    @Test
    void aBackupIsRegisteredWhereItLiesAndNeverExpires() {
        copy("p/nightly", "target: {selectedTargetPods: [db-0]}");

        Backup backup = only();

        assertThat(backup.status())
                .extracting(
                        BackupStatus::phase,
                        BackupStatus::path,
                        BackupStatus::backupRepoName,
                        BackupStatus::expiration,
                        BackupStatus::completionTimestamp)
                .containsExactly("Completed", "/all/prod/p/nightly", "new", null, Instant.parse(WRITTEN));
        assertThat(backup.getSpec()).isEqualTo(new Backup.Spec("shop", "m", null, List.of(), "Retain", null));
        assertThat(backup.getMetadata().getAnnotations())
                .containsKeys(Labels.SKIP_RECONCILIATION, Labels.CLUSTER_SNAPSHOT)
                .doesNotContainKey(Labels.ALLOW_RESTORE_TO);
        assertThat(backup.getMetadata().getLabels())
                .containsKey(Labels.CLUSTER_UID)
                .doesNotContainKey(Labels.SCHEDULE);
        assertThat(backup.getMetadata().getFinalizers()).isEmpty();
    }

    @Test
    void aBackupIsWholeOnlyOnceEveryCopyHasItsRecord() {
        String range = ", timeRange: {start: '2026-03-05T12:0%1$d:00Z', end: '2026-03-05T12:1%1$d:00Z'}";
        copy("p/nightly/b/b-0", TWO_SHARDS + range.formatted(3));
        copy("p/nightly/a", TWO_SHARDS + range.formatted(1));
        file("p/nightly/b/b-1/data.gz", "half");
        assertThat(damage()).singleElement().asString().contains("unfinished", "/all/prod/p/nightly/b/b-1");

        copy("p/nightly/b/b-1", TWO_SHARDS + range.formatted(2));
        assertThat(only().status().timeRange())
                .isEqualTo(new BackupStatus.TimeRange(
                        Instant.parse("2026-03-05T12:01:00Z"), Instant.parse("2026-03-05T12:13:00Z"), null));
    }

    @Test
    void eachDamagedEntryIsReportedAndStopsNoOther() {
        copy("p/good", "target: {}, totalSize: '10'");
        copy("p/truncated", "target: {}, totalSize: '11'");
        file("p/emptied/kubeblocks-backup.json", record("emptied", "Full", "target: {}"));
        file("p/garbled/kubeblocks-backup.json", "{\"password\": s3cret");
        file("p/hollow/kubeblocks-backup.json", "{}");
        file("p/renamed/kubeblocks-backup.json", record("other", "Full", "target: {}"));
        file("p/sealed/kubeblocks-backup.json.enc", "noise");
        file("p/kopia/blob", "noise");
        file("p/unfinished/data.gz", "half");
        listing.append("the rest of a name with a line break\n");

        assertThat(damage())
                .satisfiesExactly(
                        line -> assertThat(line).contains("emptied holds no data"),
                        line -> assertThat(line)
                                .contains("garbled", "is not a Backup")
                                .doesNotContain("s3cret"),
                        line -> assertThat(line).contains("hollow", "is not a Backup"),
                        line -> assertThat(line).contains("Kopia"),
                        line -> assertThat(line).contains("describes Backup other"),
                        line -> assertThat(line).contains("is encrypted", "--passphrase-secret"),
                        line -> assertThat(line).contains("reported 11 bytes", "holds 10"));
        assertThat(findings())
                .contains(new Finding.Undescribed("/all/prod/p/unfinished"))
                .filteredOn(Finding.Whole.class::isInstance)
                .hasSize(1);

        settings = new ImportSettings(REPO, "prod", Optional.empty(), true);
        assertThat(findings()).filteredOn(Finding.Whole.class::isInstance).hasSize(3);
    }

    @Test
    void aSecondRunReadsNoRecordOfARegisteredBackup() {
        copy("p/nightly", "target: {}");
        file("p/nightly_owner", "00000000-0000-0000-0000-000000000000");
        Backup backup = only();
        new RepositoryInventory(settings, files(), existing).noteOwner(backup, lines);
        existing.add(backup);

        assertThat(Meta.annotation(backup, Labels.IMPORTED)).contains("00000000-0000-0000-0000-000000000000");
        assertThat(new RepositoryInventory(settings, files(), existing).filesToRead())
                .isEmpty();
        assertThat(findings()).singleElement().isInstanceOf(Finding.Registered.class);
    }

    @Test
    void aLogsRangeIsWhatEveryCopyCoversAndAnEstimateIsMarked() {
        Stream.of("a", "b/b-0", "b/b-1").forEach(copy -> file("log/" + copy + "/wal/1.gz", "wal"));
        file("log_backup.json", record("log", "Continuous", TWO_SHARDS));
        LogRanges ranges = new LogRanges(files(), ((Finding.Log) findings().get(0)).backup());
        IntFunction<String> report =
                "{\"timeRange\": {\"start\": \"2026-03-05T12:0%1$d:00Z\", \"end\": \"2026-03-05T12:1%1$d:00Z\"}}"
                        ::formatted;

        Backup log = ranges.reported(IntStream.of(1, 2, 3).mapToObj(report).toList())
                .backupIfAny()
                .orElseThrow();

        assertThat(List.of(log.start().orElseThrow(), log.end().orElseThrow()))
                .map(Instant::toString)
                .containsExactly("2026-03-05T12:03:00Z", "2026-03-05T12:11:00Z");
        assertThat(Meta.annotation(log, Labels.ESTIMATED_RANGE)).isEmpty();
        assertThat(Meta.annotation(ranges.estimated().backupIfAny().orElseThrow(), Labels.ESTIMATED_RANGE))
                .isPresent();
        assertThat(ranges.reported(List.of("oops"))).isInstanceOf(Finding.Damaged.class);
    }

    @Test
    void aLogWithoutARecordIsNeverTakenFromAnotherPolicy() {
        copy("p/nightly", "target: {}");
        Stream.of(
                        "p/shop-wal-0a1b2c3d-1",
                        "p/0a1b2c3d-shop-wal",
                        "p/billing-wal-0a1b2c3d-1",
                        "p/shop-full-20260305030000",
                        "p/by-hand",
                        "q/shop-wal-ffffffff-1")
                .forEach(folder -> file(folder + "/wal/1.gz", "wal"));
        BackupPolicy policy = Json.readYaml(
                "{metadata: {name: shop}, spec: {target: {}, backupMethods: [{name: wal}]}}", BackupPolicy.class);
        BackupSchedule billing =
                Json.readYaml("{metadata: {name: billing}, spec: {backupPolicyName: billing}}", BackupSchedule.class);
        UndescribedLogs logs = new UndescribedLogs(
                settings,
                files(),
                policy,
                policy.getSpec().backupMethods().get(0),
                findings().stream()
                        .flatMap(finding -> finding.backupIfAny().stream())
                        .toList(),
                List.of(billing));
        List<String> undescribed = findings().stream()
                .filter(Finding.Undescribed.class::isInstance)
                .map(Finding::folder)
                .filter(folder -> folder.contains("/p/"))
                .toList();

        assertThat(logs.namedForThePolicy(undescribed))
                .map(StoredFiles::nameOf)
                .containsExactly("0a1b2c3d-shop-wal", "shop-wal-0a1b2c3d-1");
        assertThat(logs.possible(undescribed))
                .map(StoredFiles::nameOf)
                .containsExactly("0a1b2c3d-shop-wal", "by-hand", "shop-wal-0a1b2c3d-1");
        assertThat(((Finding.Log) logs.describe("/all/prod/p/by-hand"))
                        .backup()
                        .getMetadata()
                        .getLabels())
                .containsEntry(Labels.CLUSTER_UID, "c")
                .containsEntry(Labels.BACKUP_TYPE, "Continuous");
    }
}
