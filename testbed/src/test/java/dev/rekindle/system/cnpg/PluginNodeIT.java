package dev.rekindle.system.cnpg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cnpg.Instance;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The shipped sidecar beside real PostgreSQL, with pgBackRest and two S3 servers. The host is a stand-in. */
class PluginNodeIT extends BackedUpSource {

    @Test
    void restoresToATimeThroughTheInstanceSidecar() {
        assertThat(recover(
                        target,
                        recovery("both", "shop", "targetTime: '%s'".formatted(timeAfterFour)),
                        "recovery_target_time = '%s'".formatted(timeAfterFour)))
                .isEqualTo("1234");

        awaitEvent("Restoring", label("diff"));
        assertThat(target.shell("readlink $PGDATA/pg_wal")).isEqualTo("/var/lib/postgresql/wal/pg_wal");
        assertThat(target.sql("show work_mem")).as("ALTER SYSTEM is kept").isEqualTo("7MB");
    }

    @Test
    void restoresToAnLsnAndToABackupId() {
        assertThat(recover(
                        target,
                        recovery("both", "shop", "targetLSN: " + lsnAfterTwo),
                        "recovery_target_lsn = '%s'".formatted(lsnAfterTwo)))
                .isEqualTo("12");
        assertThat(recover(
                        target,
                        recovery("both", "shop", "targetImmediate: true, backupID: " + label("incr")),
                        "recovery_target = immediate"))
                .isEqualTo("12345");
    }

    @Test
    void restoresToTheLatestFromTheEncryptedRepositoryAlone() {
        assertThat(recover(target, recovery("far", "shop", ""))).isEqualTo("123456789");
    }

    @Test
    void backupsAreOfTheKindAskedAndShowInTheMetrics() {
        assertThat(Stream.of("full", "diff", "incr").map(this::label).map(label -> label.charAt(label.length() - 1)))
                .containsExactly('F', 'D', 'I');
        assertThat(backups.get("full").propertyNames())
                .contains(
                        "backupName",
                        "startedAt",
                        "stoppedAt",
                        "beginWal",
                        "endWal",
                        "beginLsn",
                        "endLsn",
                        "instanceId",
                        "online",
                        "metadata");
        assertThatThrownBy(() -> source.backUp(Map.of("repo1-s3-endpoint", "elsewhere")))
                .hasMessageContainingAll("InvalidArgument", "not allowed: repo1-s3-endpoint");

        JsonNode samples = Json.MAPPER
                .readTree(source.manager("call", "metrics.v1.Metrics/Collect"))
                .path("metrics");
        assertThat(samples.findValuesAsString("fqName"))
                .isEqualTo(Json.MAPPER
                        .readTree(source.manager("call", "metrics.v1.Metrics/Define"))
                        .findValuesAsString("fqName"));
        assertThat(samples.at("/0/value").asLong())
                .isEqualTo(backups.get("full").path("stoppedAt").asLong());
        assertThat(samples.at("/1/value").asLong())
                .isEqualTo(backups.get("far").path("stoppedAt").asLong());
        JsonNode range = Json.MAPPER.readTree(source.manager("call", "wal.v1.WAL/Status"));
        assertThat(backups.get("full").path("beginWal").asString())
                .isBetween(
                        range.path("firstWal").asString(), range.path("lastWal").asString());
        assertThat(capabilities(
                        source,
                        "identity.v1.Identity/GetPluginCapabilities",
                        "wal.v1.WAL/GetCapabilities",
                        "backup.v1.Backup/GetCapabilities",
                        "wal.v1.RestoreJobHooks/GetCapabilities",
                        "metrics.v1.Metrics/GetCapabilities"))
                .containsExactly(
                        "WAL_SERVICE",
                        "BACKUP_SERVICE",
                        "RESTORE_JOB",
                        "METRICS",
                        "ARCHIVE_WAL",
                        "RESTORE_WAL",
                        "STATUS",
                        "BACKUP",
                        "RESTORE",
                        "METRICS");
    }

    @Test
    void replayOutlastsAStoppedStoreAndAKilledSidecar() {
        target.become(recovery("near", "shop", "backupID: " + label("full")));
        target.manager("restore");
        // So that replay stands still with data that PostgreSQL could promote on.
        target.manager(
                "replay", "recovery_target_lsn = '%s'".formatted(lsnAfterTwo), "recovery_target_action = shutdown");
        space.until(
                "the first part of the replay",
                () -> Optional.of(target.shell("cat /controller/log/postgres 2>/dev/null || true"))
                        .filter(log -> log.contains("is shut down")));
        target.shell("rm /controller/log/postgres");

        near.stop();
        try {
            target.manager("replay");
            awaitEvent("ReplayWaiting", "No repository could be used");
            assertThatThrownBy(() -> target.inSidecar("kill -9 $(cat /proc/1/task/1/children); sleep inf"))
                    .isInstanceOf(RuntimeException.class);
            awaitLog(target, "Unavailable");
        } finally {
            near.resume();
        }

        assertThat(rowsOncePromoted(target)).isEqualTo("123456789");
    }

    @Test
    void aHoleInTheArchiveIsNotItsEnd() {
        String segment = near.shell("ls -d db/archive/shop/*/*/*.lz4 | tail -2 | head -1");
        target.become(recovery("near", "shop", ""));
        target.manager("restore");
        near.shell("mv %s /data/aside".formatted(segment));
        try {
            target.manager("replay");
            awaitEvent("ReplayWaiting", "lacks this WAL file, but goes on to");
        } finally {
            near.shell("mv /data/aside " + segment);
        }

        assertThat(rowsOncePromoted(target)).isEqualTo("123456789");
    }

    @Test
    void aTimeBeforeAHoleIsReached() {
        String segment = near.shell("ls -d db/archive/shop/*/*/%s-*"
                .formatted(backups.get("incr").path("beginWal").asString()));
        near.shell("mv %s /data/aside".formatted(segment));
        try {
            assertThat(recover(
                            target,
                            recovery("near", "shop", "targetTime: '%s'".formatted(timeAfterFour)),
                            "recovery_target_time = '%s'".formatted(timeAfterFour)))
                    .isEqualTo("1234");
        } finally {
            near.shell("mv /data/aside " + segment);
        }
    }

    @Test
    void aTimeWithoutAZoneIsInUtcWhateverTheServersZone() {
        String time = timeAfterFour.replace("+00", "");
        target.shell("echo EST5 >/controller/timezone");
        try {
            assertThat(recover(
                            target,
                            recovery("near", "shop", "targetTime: '%s'".formatted(time)),
                            "recovery_target_time = '%s'".formatted(time)))
                    .isEqualTo("1234");
        } finally {
            target.shell("rm /controller/timezone");
        }
    }

    @Test
    void aRecoveryFollowsItsTimelineEvenIfTheHostRefusesHistoryFiles() {
        Instance first = primary("forked", Image.POSTGRES_18, "near");
        String common = first.backUp(Map.of("type", "full")).path("backupId").asString();
        insert(first, 1);
        String fork = first.sql("select pg_current_wal_lsn()");
        insert(first, 2);
        String abandoned = first.backUp(Map.of()).path("backupId").asString();
        IntStream.of(3, 4, 5).forEach(row -> insert(first, row));
        awaitArchived(first);
        recover(
                target,
                recovery("near", "forked", "targetLSN: " + fork),
                "recovery_target_lsn = '%s'".formatted(fork),
                "archive_mode = on",
                "archive_command = '/controller/manager wal-archive %p'");
        target.become(archivingTo("forked"));
        insert(target, 7);
        awaitArchived(target);

        target.shell("touch /controller/refuse-history");
        try {
            assertThat(recover(target, recovery("near", "forked", ""))).isEqualTo("17");
        } finally {
            target.shell("rm /controller/refuse-history");
        }
        awaitEvent("Restoring", common + " from the stanza forked of Archive near, towards: latest");
        awaitEvent("BackupsSkipped", abandoned);

        String segment = near.shell("ls -d db/archive/forked/*/00000001*/*.lz4 | tail -2 | head -1");
        target.become(recovery("near", "forked", "targetTLI: '1'"));
        target.manager("restore");
        near.shell("mv %s /data/aside".formatted(segment));
        try {
            target.manager("replay", "recovery_target_timeline = 1");
            awaitEvent("ReplayWaiting", "stanza forked of Archive near lacks this WAL file");
        } finally {
            near.shell("mv /data/aside " + segment);
        }
        assertThat(rowsOncePromoted(target)).isEqualTo("12345");
    }

    private static String archivingTo(String stanza) {
        return "spec: {plugins: [%s]}, status: {currentPrimary: copy-1}".formatted(plugin("near", stanza));
    }

    @Test
    void aNewClusterNeverArchivesIntoAStanzaThatHoldsWal() {
        recover(target, recovery("near", "shop", ""));
        target.become(archivingTo("taken"));
        List<String> files = Stream.of(10, 11)
                .map(row -> target.sql(
                        "insert into sold values (%d); select pg_walfile_name(pg_switch_wal())".formatted(row)))
                .map(name ->
                        target.shell("cp $PGDATA/pg_wal/%s /controller/tmp; echo /controller/tmp/%1$s".formatted(name)))
                .toList();
        target.shell("touch $PGDATA/.check-empty-wal-archive");
        target.manager("wal-archive", files.get(0));
        assertThat(target.shell("ls -A $PGDATA")).doesNotContain(".check-empty-wal-archive");

        // The same database now stands in for a second Cluster that was recovered from the same backup.
        String askingToCheck =
                "\"source_file_name\": \"%s\", \"check_empty_wal_archive\": true".formatted(files.get(1));
        target.shell("touch $PGDATA/.check-empty-wal-archive");
        assertThatThrownBy(() -> target.manager("wal-archive", files.get(1))).hasMessageContaining("already holds WAL");
        assertThatThrownBy(() -> target.backUp(Map.of())).hasMessageContaining("already holds WAL");
        target.shell("rm $PGDATA/.check-empty-wal-archive");
        assertThatThrownBy(() -> target.manager("call", "wal.v1.WAL/Archive", askingToCheck))
                .hasMessageContaining("already holds WAL");
        assertThat(near.shell("ls -d db/archive/taken/*/*/0* db/backup/taken/*")
                        .lines()
                        .filter(name -> !name.contains("backup.info")))
                .hasSize(1);
    }

    @Test
    void anArchiveMayBeSetUpByVariablesAndExtraArguments() {
        space.apply("""
        apiVersion: pgbackrest.cnpg.opera.com/v1
        kind: Archive
        metadata: {name: by-variables}
        spec:
          configuration:
            repositories: []
            data: {immediateCheckpoint: true, additionalCommandArgs: [--repo1-retention-full, '1']}
            restore: {additionalCommandArgs: [--type=immediate]}
          instanceSidecarConfiguration:
            env:
              - {name: PGBACKREST_REPO1_TYPE, value: s3}
              - {name: PGBACKREST_REPO1_PATH, value: /db}
              - {name: PGBACKREST_REPO1_S3_BUCKET, value: backups}
              - {name: PGBACKREST_REPO1_S3_ENDPOINT, value: '%s'}
              - {name: PGBACKREST_REPO1_S3_REGION, value: us-east-1}
              - {name: PGBACKREST_REPO1_S3_URI_STYLE, value: path}
              - {name: PGBACKREST_REPO1_STORAGE_VERIFY_TLS, value: 'n'}
              - {name: PGBACKREST_REPO1_S3_KEY, valueFrom: {secretKeyRef: {name: near, key: id}}}
              - {name: PGBACKREST_REPO1_S3_KEY_SECRET, valueFrom: {secretKeyRef: {name: near, key: secret}}}
        """.formatted(near.host()));
        space.apply("""
        {apiVersion: pgbackrest.cnpg.opera.com/v1, kind: Archive, metadata: {name: mapped}, spec: {configuration: {repositories: [%s],
        restore: {additionalCommandArgs: [--tablespace-map=slow=/var/lib/postgresql/tablespaces/fast/data]}}}}""".formatted(repository(near, "")));
        Instance plain = primary("plain", Image.POSTGRES_18, "by-variables");
        plain.shell("mkdir /controller/slow");
        plain.sql("create tablespace slow location '/controller/slow'");
        plain.sql("alter table sold set tablespace slow");
        plain.sql("drop tablespace fast");
        String expired = plain.backUp(Map.of("type", "full")).path("backupId").asString();
        insert(plain, 1);
        String kept = plain.backUp(Map.of("type", "full")).path("backupId").asString();

        assertThat(near.shell("ls db/backup/plain")).contains(kept).doesNotContain(expired);
        assertThat(recover(target, recovery("mapped", "plain", ""))).isEqualTo("1");
        plain.become(recovery("by-variables", "plain", ""));
        assertThatThrownBy(() -> plain.manager("restore")).hasMessageContaining("--type is refused");
        plain.become(recovery("near", "shop", "")
                .replace("spec: {", "spec: {plugins: [%s], ".formatted(plugin("by-variables", "new"))));
        assertThatThrownBy(() -> plain.manager("restore")).hasMessageContaining("one set of variables");
    }

    @Test
    void aPassPhraseThatIsNotAsciiArrivesWholeAndWhatTheReleaseEncryptedStillOpens() {
        String exact = "$'p\\303\\244ss\\201\\n'";
        space.apply("{apiVersion: v1, kind: Secret, metadata: {name: bytes}, data: {key: '%s'}}"
                .formatted(target.shell("printf %%s %s | base64".formatted(exact))));
        space.apply(
                "{apiVersion: pgbackrest.cnpg.opera.com/v1, kind: Archive, metadata: {name: bytes}, spec: {configuration: {repositories: [%s]}}}"
                        .formatted(
                                repository(near, "encryption: aes-256-cbc, encryptionKey: {name: bytes, key: key},")));
        recover(target, recovery("near", "shop", ""));
        String segment = target.sql("insert into sold values (10); select pg_walfile_name(pg_switch_wal())");
        target.shell("cp $PGDATA/pg_wal/%s /controller/tmp".formatted(segment));

        // The first release turned each character that is not ASCII into a question mark.
        Map<String, String> stanzas = new TreeMap<>(Map.of("by-release", "$'p?ss?\\n'", "by-the-go-plugin", exact));
        stanzas.forEach((stanza, passphrase) -> {
            createEncryptedStanza(stanza, passphrase);
            target.become("spec: {plugins: [%s]}, status: {currentPrimary: copy-1}".formatted(plugin("bytes", stanza)));
            target.manager("wal-archive", "/controller/tmp/" + segment);
            assertThat(target.manager("call", "wal.v1.WAL/Status")).as(stanza).contains(segment);
        });
    }

    @Test
    void oneRepositoryThatIsDownIsNotTheEndOfTheArchive() {
        target.become(recovery("both", "shop", ""));
        target.manager("restore");
        target.become(recovery("both", "shop", "")
                .replace(
                        "spec: {",
                        "status: {currentPrimary: other}, spec: {plugins: [%s], ".formatted(plugin("both", "shop"))));
        Function<String, String> fetch = name -> target.shell(
                "/controller/manager wal-restore %s /controller/tmp/wal 2>&1 && echo fetched || true".formatted(name));
        assertThat(fetch.apply("0000000F.history")).contains("NotFound");

        far.stop();
        try {
            assertThat(fetch.apply("0000000F.history")).contains("Unavailable", "repo2");
            assertThat(fetch.apply(backups.get("full").path("endWal").asString()))
                    .isEqualTo("fetched");
            assertThatThrownBy(() -> target.shell(
                            "mv /controller/tmp/wal /controller/tmp/%s; /controller/manager wal-archive /controller/tmp/%1$s"
                                    .formatted(
                                            backups.get("full").path("endWal").asString())))
                    .as("WAL is acknowledged only when every repository has it")
                    .hasMessageContaining("repo2");
        } finally {
            far.resume();
        }
    }

    @Test
    void aRestoreThatFailsHalfwayLeavesNothingAndSucceedsWhenRetried() {
        String lost = "db/backup/shop/%s/pg_data/global/pg_control.lz4".formatted(label("far"));
        target.become(recovery("far", "shop", ""));
        far.shell("mv %s /data/aside".formatted(lost));
        try {
            assertThatThrownBy(() -> target.manager("restore"))
                    .hasMessageContainingAll("pgbackrest restore ended with 55", "pg_control");
        } finally {
            far.shell("mv /data/aside " + lost);
        }
        assertThat(target.shell("find $PGDATA /var/lib/postgresql/tablespaces/fast/data -mindepth 1"))
                .isEmpty();
        awaitEvent("RestoreFailed", "pg_control");

        assertThat(recover(target, recovery("far", "shop", ""))).isEqualTo("123456789");
    }

    @Test
    void aCallerThatLeavesTakesItsPgBackRestWithIt() {
        target.become(recovery("near", "shop", ""));
        near.shell("kill -STOP $(cat /data/pid)");
        try {
            Supplier<Boolean> running = () -> target.inSidecar("cat /proc/[0-9]*/comm 2>/dev/null || true")
                    .contains("pgbackrest");
            String caller = target.shell(
                    "setsid /controller/manager wal-restore 0000000F.history /controller/tmp/wal >/dev/null 2>&1 & echo $!");
            space.until("pgBackRest to start", () -> Optional.of(running.get()).filter(yes -> yes));
            target.shell("kill -9 -- -" + caller);
            Awaitility.await("pgBackRest to end, and not to be tried again")
                    .during(Duration.ofSeconds(3))
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> !running.get());
        } finally {
            near.shell("kill -CONT $(cat /data/pid)");
        }
    }

    @Test
    void whatCannotBeRestoredIsRefusedWithTheCause() {
        Map<String, String> refusals = Map.of(
                recovery("near", "", ""), "The Archive has these stanzas: ",
                recovery("near", "shop", "targetTime: '2001-01-01 00:00:00'"),
                        "No backup can reach the recovery target (time 2001",
                recovery("near", "shop", "").replace("name: fast", "name: slow"),
                        "lacks: fast at /var/lib/postgresql/tablespaces/fast/data",
                recovery("near", "shop", "").replace("spec: {", "spec: {imageName: 'postgres:17.2', "),
                        "is of PostgreSQL 18, but the Cluster runs 17",
                recovery("near", "shop", "")
                                .replace("spec: {", "spec: {plugins: [%s], ".formatted(plugin("near", "shop"))),
                        "cnpg.io/skipEmptyWalArchiveCheck",
                recovery("wrong-key", "shop", ""), "Archive wrong-key cannot be read");
        refusals.forEach((fields, cause) -> {
            target.become(fields);
            assertThatThrownBy(() -> target.manager("restore"))
                    .hasMessageContaining(cause)
                    .hasMessageNotContainingAny(PASSPHRASE, ObjectStore.SECRET_KEY);
        });
        assertThat(target.sidecarLog() + source.sidecarLog())
                .doesNotContain(PASSPHRASE, ObjectStore.SECRET_KEY, ObjectStore.ACCESS_KEY, "invalid option");
    }

    @Test
    void onFifteenTheRoundTripWorksInBothSidecarsAndAStandbyFollows() {
        Instance old = primary("old", Image.POSTGRES, "near");
        String expired = old.backUp(Map.of("type", "full")).path("backupId").asString();
        insert(old, 1);
        String kept = old.backUp(Map.of("type", "full")).path("backupId").asString();
        assertThat(near.shell("ls db/backup/old")).contains(kept).doesNotContain(expired);
        insert(old, 2);
        String time = now(old);
        insert(old, 3);
        awaitArchived(old);
        String toTime = recovery("near", "old", "targetTime: '%s'".formatted(time));

        Instance job = start("job", Image.POSTGRES, toTime, true);
        assertThat(capabilities(job, "identity.v1.Identity/GetPluginCapabilities"))
                .containsExactly("RESTORE_JOB", "WAL_SERVICE");
        assertThat(recover(job, toTime, "recovery_target_time = '%s'".formatted(time)))
                .isEqualTo("12");
        Instance standby = start("standby", Image.POSTGRES, toTime, false);
        assertThat(recover(standby, toTime, "recovery_target_time = '%s'".formatted(time)))
                .isEqualTo("12");

        standby.become(recovery("near", "old", ""));
        standby.manager("restore");
        standby.become(
                "status: {currentPrimary: standby-1}, spec: {plugins: [%s], replica: {enabled: true, source: old}, externalClusters: [{name: old, plugin: %s}]}"
                        .formatted(plugin("near", "standby"), plugin("near", "old")));
        standby.manager("follow");
        insert(old, 4);
        space.until("the standby to follow", () -> Optional.of(rows(standby)).filter("1234"::equals));
        assertThatThrownBy(() -> standby.backUp(Map.of())).hasMessageContaining("A replica cluster has no primary");
        standby.become(
                "spec: {plugins: [%s]}, status: {currentPrimary: old-1, instancesReportedState: {old-1: {ip: '%s'}}}"
                        .formatted(plugin("near", "old"), old.address()));
        assertThat(standby.backUp(Map.of()).path("instanceId").asString()).isEqualTo("old-1");

        old.sql("alter system set archive_command = 'true'");
        old.sql("select pg_reload_conf()");
        assertThatThrownBy(() -> old.backUp(Map.of("type", "full")))
                .hasMessageContainingAll("cannot be restored", "isWALArchiver");
        assertThat(near.shell("ls -d db/backup/old/*F"))
                .as("the good backup stays, and the bad one goes")
                .isEqualTo("db/backup/old/" + kept);

        // A catalog version that no pgBackRest knows stands in for a future PostgreSQL.
        job.shell(
                "pg_ctl stop --silent; printf '\\x01\\x02\\x03\\x7f' | dd of=$PGDATA/global/pg_control bs=1 seek=12 conv=notrunc status=none");
        job.become("spec: {plugins: [%s]}".formatted(plugin("near", "future")));
        assertThatThrownBy(() -> job.shell("/controller/manager wal-archive $(ls $PGDATA/pg_wal/0*0? | head -1)"))
                .hasMessageContaining("does not support this version of PostgreSQL");
    }

    /** A second Pod, with the first one's record on its volume, stands in for pg_upgrade. */
    @Test
    void afterAMajorUpgradeArchivingGoesOnAndBothVersionsRecover() {
        Instance before = primary("before", Image.POSTGRES, "far");
        String older = before.backUp(Map.of()).path("backupId").asString();
        insert(before, 1);
        awaitArchived(before);
        Instance after = primary("after", Image.POSTGRES_18, "far");
        insert(after, 2);
        awaitArchived(after);
        after.become("spec: {plugins: [%s]}".formatted(plugin("far", "before")));
        assertThatThrownBy(() -> after.backUp(Map.of())).hasMessageContaining("belongs to another database");

        String record = "$PGDATA/../.rekindle-archived";
        after.shell("echo '%s' >%s".formatted(before.shell("cat " + record), record));
        insert(after, 3);
        after.backUp(Map.of());
        insert(after, 4);
        awaitArchived(after);

        assertThat(recover(target, recovery("far", "before", ""))).isEqualTo("234");
        before.shell("pg_ctl stop --silent --mode=immediate; rm -r /var/lib/postgresql/tablespaces/fast/data");
        assertThat(recover(before, recovery("far", "before", "backupID: " + older)))
                .isEqualTo("1");
    }
}
