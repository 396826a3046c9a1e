package dev.rekindle.system.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.Host;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.NativeCluster;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * The ActionSets of KubeBlocks' addons, unchanged, on real servers and with the real datasafed. Debian's and
 * conda-forge's builds of the engines stand in for the addons' images, under those images' names.
 */
@ResourceLock(NodeRig.STANDALONE)
class AddonsInterop {
    private static final String FILL_REDIS = """
            for n in $(seq 1000); do echo "set key:$n $RANDOM"; echo "hset orders $n $RANDOM"; done | redis-cli
            redis-cli -n 3 rpush queue a b c""";
    private static final String READ_REDIS = """
            redis-cli dbsize
            for n in $(seq 1000); do echo "get key:$n"; echo "hget orders $n"; done | redis-cli | md5sum
            redis-cli -n 3 lrange queue 0 -1""";

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    final ShippedBackups shipped = new ShippedBackups(rig);

    @BeforeEach
    void useTheRealDatasafed() {
        Host.useTheRealDatasafed(rig);
    }

    private NativeCluster cluster() {
        return (NativeCluster) rig.shared.cluster;
    }

    private Consumer<String> debian(String... packages) {
        return name -> cluster().loadDebian(name, packages);
    }

    private void repositoryOnAClaim() {
        shipped.repository("storageProviderRef: pvc, volumeCapacity: 1Gi");
    }

    private Addon redis(String actionSet) {
        Addon redis = Addon.install(rig, Engine.REDIS, "default", debian("redis-server"), actionSet);
        redis.shell("source", FILL_REDIS);
        return redis;
    }

    @Test
    void redisComesBackFromABucketWithoutAWarning() {
        shipped.bucket();
        Addon redis = redis("redis-physical-br");
        String data = redis.shell("source", READ_REDIS);
        redis.backUp("nightly", "redis-physical-br");
        redis.shell("source", "redis-cli flushall");

        Restore restore = redis.restore("copy", "nightly", "");

        assertThat(redis.shell("copy", READ_REDIS)).startsWith("1001\n").isEqualTo(data);
        assertThat(restore.status().plan().warnings()).isEmpty();
        assertThat(rig.events("copy")).doesNotContain("PlanWarning");
        redis.load("copy", "nightly");
        assertThat(redis.shell("copy", READ_REDIS)).isEqualTo(data);
    }

    @Test
    void redisComesBackAsItWasAtAPointInTime() {
        repositoryOnAClaim();
        Addon redis = redis("redis-for-pitr");
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupSchedule, metadata: {name: source}, spec: {backupPolicyName: source, schedules: [{backupMethod: redis-for-pitr, enabled: true, cronExpression: '*/1 * * * *', retentionPeriod: 7d}]}}");
        String log = rig.space.until("the Continuous Backup to cover a moment", this::coveringBackup);
        String data = redis.shell("source", READ_REDIS);
        redis.shell("source", "redis-cli rpush ledger before");
        Instant between = secondOfRedis(redis).plusSeconds(1);
        rig.space.until(
                "Redis' clock to pass " + between,
                () -> Optional.of(secondOfRedis(redis)).filter(between::isBefore));
        Instant after = secondOfRedis(redis);
        redis.shell("source", "redis-cli rpush ledger after");
        shipped.awaitCovering(log, after);

        Restore restore = redis.restore("earlier", log, "restoreTime: '%s', ".formatted(between));
        Instant end = rig.space.get(Kind.BACKUP, log).end().orElseThrow();
        redis.restore("latest", log, "restoreTime: '%s', ".formatted(end));

        assertThat(redis.shell("earlier", "redis-cli lrange ledger 0 -1")).isEqualTo("before");
        assertThat(redis.shell("latest", "redis-cli lrange ledger 0 -1")).isEqualTo("before\nafter");
        assertThat(redis.shell("earlier", "redis-cli del ledger >/dev/null\n" + READ_REDIS))
                .isEqualTo(data);
        assertThat(restore.status().plan().warnings()).isEmpty();
    }

    private Optional<String> coveringBackup() {
        return rig.space.list(Kind.BACKUP).stream()
                .filter(backup -> backup.status().timeRange() != null)
                .map(Backup::name)
                .findAny();
    }

    private static Instant secondOfRedis(Addon redis) {
        return Instant.ofEpochSecond(Long.parseLong(redis.shell("source", "redis-cli time | sed -n 1p")));
    }

    @Test
    void mariaDbComesBackWithItsRowsAndItsLogin() {
        repositoryOnAClaim();
        Addon mariadb = Addon.install(
                rig, Engine.MARIADB, "admin", debian("mariadb-server", "mariadb-backup"), "mariadb-physical-br");
        mariadb.shell("source", """
                mariadb -e "create user admin identified by '%s'; grant all on *.* to admin; create database shop; use shop;
                  create table orders (id int primary key, item text) select seq as id, md5(rand()) as item from seq_1_to_1000"
                """.formatted(Engine.PASSWORD));
        String read =
                "mariadb -h 127.0.0.1 -u admin -p%s -N -e 'select count(*) from shop.orders; checksum table shop.orders'"
                        .formatted(Engine.PASSWORD);
        String data = mariadb.shell("source", read);
        mariadb.backUp("nightly", "mariadb-physical-br");
        mariadb.shell("source", "mariadb -e 'drop database shop'");

        Restore restore = mariadb.restore("copy", "nightly", "");

        assertThat(mariadb.shell("copy", read)).startsWith("1000\n").isEqualTo(data);
        assertThat(restore.status().plan().warnings()).isEmpty();
    }

    @Test
    void etcdComesBackAndALostArchiveIsNotTakenForASuccess() {
        repositoryOnAClaim();
        Addon etcd = Addon.install(rig, Engine.ETCD, "none", debian("etcd-server", "etcd-client"), "etcdctl-br");
        etcd.shell("source", "for n in $(seq 20); do etcdctl put key/$n $RANDOM; done");
        String read = "etcdctl get --prefix key/";
        String data = etcd.shell("source", read);
        etcd.backUp("nightly", "etcdctl-br");
        etcd.shell("source", "etcdctl del --prefix key/");

        etcd.restore("copy", "nightly", "");
        assertThat(etcd.shell("copy", read)).hasLineCount(40).isEqualTo(data);

        // The addon's script succeeds if it finds no archive.
        rig.inClaim("pvc-" + rig.space.name(), "rm /claim/*/nightly/nightly.tar.zst");
        rig.restore("lost", ShippedBackups.from("nightly") + ShippedBackups.claim("lost"));
        rig.awaitFailure("lost", Reason.ClaimEmpty, "claim lost holds no data");
    }

    @Test
    void mongoDbComesBackFromItsFilesAndFromADump() {
        repositoryOnAClaim();
        Consumer<String> fromTheFolder = name -> cluster()
                .derive(
                        name,
                        Image.POSTGRES,
                        Host.FOLDER.resolve("mongodb"),
                        "COPY . /opt/mongodb\nRUN ln -s /opt/mongodb/bin/mongo* /usr/bin");
        Addon mongodb =
                Addon.install(rig, Engine.MONGODB, "root", fromTheFolder, "mongodb-physical-br", "mongodb-dump-br");
        String createUser =
                "mongo --quiet admin --eval 'db.createUser({user: \"root\", pwd: \"%s\", roles: [\"root\"]})'"
                        .formatted(Engine.PASSWORD);
        mongodb.shell("source", createUser);
        mongodb.shell(
                "source",
                "mongo --quiet shop --eval 'for (n = 0; n < 1000; n++) db.orders.insertOne({_id: n, item: Math.random()}); db.adminCommand({fsync: 1})'");
        String read =
                "mongo --quiet shop --eval 'print(db.orders.find().itcount(), hex_md5(tojson(db.orders.find().sort({_id: 1}).toArray())))'";
        String data = mongodb.shell("source", read);
        mongodb.backUp("files", "mongodb-physical-br");
        mongodb.backUp("dump", "mongodb-dump-br");
        mongodb.shell("source", "mongo --quiet shop --eval 'db.dropDatabase()'");

        mongodb.restore("copy", "files", "");
        mongodb.start("blank");
        mongodb.shell("blank", createUser);
        mongodb.load("blank", "dump");

        assertThat(mongodb.shell("copy", read)).startsWith("1000 ").isEqualTo(data);
        assertThat(mongodb.shell("blank", read)).isEqualTo(data);
    }
}
