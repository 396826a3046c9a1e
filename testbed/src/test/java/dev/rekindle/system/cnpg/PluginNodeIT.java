package dev.rekindle.system.cnpg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.SharedCluster;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.TestCluster;
import dev.rekindle.testbed.cnpg.Hooks;
import dev.rekindle.testbed.cnpg.Instance;
import io.fabric8.kubernetes.api.model.Event;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/**
 * The shipped sidecar beside real PostgreSQL, with pgBackRest and two S3 servers. The host is a stand-in. One source on
 * version 18 is backed up once, and one Pod takes every recovery from it, as it would take one attempt after another.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PluginNodeIT {
    private static final String VOLUMES = "walStorage: {size: 1Gi}, tablespaces: [{name: fast}]";
    private static final String PASSPHRASE = "correct-horse-battery";

    private static SharedCluster shared;

    @RegisterExtension
    static final BeforeAllCallback CLUSTER = context -> shared = SharedCluster.of(context, TestCluster.Form.NODE);

    private Space space;
    private Hooks hooks;
    private ObjectStore near;
    private ObjectStore far;
    private Instance source;
    private Instance target;
    private final Map<String, JsonNode> backups = new HashMap<>();
    private String timeAfterFour;
    private String lsnAfterTwo;

    @BeforeAll
    void backUpTheSource() {
        space = Space.create(shared.client, "cnpg");
        hooks = new Hooks(shared.config(), shared.cluster.load(Image.PLUGIN));
        near = ObjectStore.start(space, "near", shared.cluster.load(Image.MINIO));
        far = ObjectStore.start(space, "far", shared.cluster.load(Image.MINIO));
        space.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: cipher}, stringData: {right: %s, wrong: wrong-%1$s}}"
                        .formatted(PASSPHRASE));
        // Kubernetes gives each Pod variables for it that pgBackRest would take for options.
        space.apply("{apiVersion: v1, kind: Service, metadata: {name: pgbackrest}, spec: {ports: [{port: 9090}]}}");
        String encrypted = "encryption: aes-256-cbc, encryptionKey: {name: cipher, key: %s},";
        archive("both", repository(near, ""), repository(far, encrypted.formatted("right")));
        archive("near", repository(near, "retention: {full: 1},"));
        archive("far", repository(far, encrypted.formatted("right")));
        archive("wrong-key", repository(far, encrypted.formatted("wrong")));

        source = primary("shop", Image.POSTGRES_18, "both");
        insert(source, 1);
        backups.put("full", source.backUp(Map.of("type", "full")));
        insert(source, 2);
        lsnAfterTwo = source.sql("select pg_current_wal_lsn()");
        insert(source, 3);
        backups.put("diff", source.backUp(Map.of("type", "diff")));
        insert(source, 4);
        timeAfterFour = now(source);
        insert(source, 5);
        backups.put("incr", source.backUp(Map.of()));
        backups.put("far", source.backUp(Map.of("repo", "2", "type", "full")));
        IntStream.rangeClosed(6, 9).forEach(row -> insert(source, row));
        awaitArchived(source);
        target = start("copy", Image.POSTGRES_18, recovery("both", "shop", ""), false);
    }

    @AfterAll
    void freeTheNode() {
        space.all(Kind.POD).delete();
        Optional.ofNullable(hooks).ifPresent(Hooks::close);
    }

    private static String repository(ObjectStore store, String fields) {
        return """
                {%2$s bucket: backups, destinationPath: /db, endpointURL: '%3$s', endpointCA: {name: %1$s, key: tls.crt},
                 s3Credentials: {region: us-east-1, uriStyle: path, accessKeyId: {name: %1$s, key: id}, secretAccessKey: {name: %1$s, key: secret}}}""".formatted(store.name(), fields, store.host());
    }

    private void archive(String name, String... repositories) {
        space.apply("""
                {apiVersion: pgbackrest.cnpg.opera.com/v1, kind: Archive, metadata: {name: %s}, spec: {
                  configuration: {repositories: [%s], compression: lz4, wal: {maxParallel: 3}, restore: {jobs: 2},
                    data: {jobs: 2, immediateCheckpoint: true, additionalCommandArgs: [--repo1-bundle, --stanza=ignored]}},
                  instanceSidecarConfiguration: {env: [{name: PGBACKREST_IO_TIMEOUT, value: '2'}, {name: PGBACKREST_JOB_RETRY, value: '0'}]}}}""".formatted(name, String.join(", ", repositories)));
    }

    private static String plugin(String archive, String stanza) {
        return "{name: pgbackrest.cnpg.opera.com, parameters: {pgbackrestObjectName: %s, stanza: '%s'}}"
                .formatted(archive, stanza);
    }

    private static String recovery(String archive, String stanza, String recoveryTarget) {
        return "spec: {%s, bootstrap: {recovery: {source: old, recoveryTarget: {%s}}}, externalClusters: [{name: old, plugin: %s}]}"
                .formatted(VOLUMES, recoveryTarget, plugin(archive, stanza));
    }

    private Instance start(String name, Image postgres, String fields, boolean inJob) {
        return Instance.start(
                space,
                hooks,
                new Instance.Images(shared.cluster.load(postgres), shared.cluster.load(Image.GRPCURL)),
                name,
                fields,
                inJob);
    }

    /** Its segments are small, which is quick, and shows that their size is not assumed. */
    private Instance primary(String name, Image postgres, String archive) {
        Instance primary = start(
                name,
                postgres,
                "spec: {plugins: [%s]}, status: {currentPrimary: %s-1}".formatted(plugin(archive, ""), name),
                false);
        primary.manager("initdb", "--wal-segsize=1");
        primary.sql("create tablespace fast location '/var/lib/postgresql/tablespaces/fast/data'");
        primary.sql("create table sold (id int) tablespace fast");
        primary.sql("alter system set work_mem = '7MB'");
        return primary;
    }

    /** Each row in a segment of its own. */
    private static void insert(Instance primary, int row) {
        primary.sql("insert into sold values (%d)".formatted(row));
        primary.sql("select pg_switch_wal()");
    }

    /** At least a second after the last backup ended, as its stop time is in whole seconds. */
    private String now(Instance primary) {
        String second = primary.sql("select date_trunc('second', now()) + interval '1 second'");
        return space.until(
                "the next second",
                () -> Optional.of(primary.sql("select now() where now() > '%s'".formatted(second)))
                        .filter(time -> !time.isEmpty()));
    }

    private void awaitArchived(Instance primary) {
        space.until(
                "all WAL to be archived",
                () -> Optional.of(primary.shell("ls $PGDATA/pg_wal/archive_status"))
                        .filter(marks -> !marks.contains(".ready")));
    }

    private String recover(Instance instance, String fields, String... settings) {
        instance.become(fields);
        instance.manager("restore");
        instance.manager(Stream.concat(Stream.of("replay"), Stream.of(settings)).toArray(String[]::new));
        return rowsOncePromoted(instance);
    }

    private String rowsOncePromoted(Instance instance) {
        awaitLog(instance, "database system is ready to accept connections");
        return rows(instance);
    }

    private void awaitLog(Instance instance, String words) {
        space.until("PostgreSQL to say: " + words, () -> {
            String log = instance.shell("cat /controller/log/postgres 2>/dev/null || true");
            assertThat(log).doesNotContain("database system is shut down");
            return Optional.of(log).filter(said -> said.contains(words));
        });
    }

    private static String rows(Instance instance) {
        return instance.sql("select string_agg(id::text, '' order by id) from sold");
    }

    private String label(String backup) {
        return backups.get(backup).path("backupId").asString();
    }

    private Event awaitEvent(String reason, String words) {
        return space.until(
                "an Event " + reason + " about " + words,
                () -> space.list(Kind.EVENT).stream()
                        .filter(event -> event.getReason().equals(reason)
                                && event.getMessage().contains(words))
                        .findAny());
    }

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

    private static List<String> capabilities(Instance instance, String... methods) {
        return Stream.of(methods)
                .flatMap(method -> Pattern.compile("(?:TYPE|KIND)_(\\w+)")
                        .matcher(instance.manager("ask", method))
                        .results())
                .map(found -> found.group(1))
                .toList();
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
        assertThatThrownBy(() -> standby.backUp(Map.of())).hasMessageContaining("Set spec.target: primary");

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
}
