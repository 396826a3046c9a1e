package dev.rekindle.system.cnpg;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.Kind;
import dev.rekindle.system.rig.Needs;
import dev.rekindle.system.rig.SharedCluster;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.TestCluster;
import dev.rekindle.testbed.cnpg.Hooks;
import dev.rekindle.testbed.cnpg.Instance;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The fixture of the plugin's node tests: the plugin's controller, an S3 server, and ways to start and recover Pods. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Needs(Needs.Need.PLUGIN)
abstract class PluginFixture {
    private static final String VOLUMES = "walStorage: {size: 1Gi}, tablespaces: [{name: fast}]";

    static SharedCluster shared;

    @RegisterExtension
    static final BeforeAllCallback CLUSTER = context -> shared = SharedCluster.of(context, TestCluster.Form.NODE);

    Space space;
    private Hooks hooks;
    ObjectStore near;

    @BeforeAll
    void startTheControllerAndTheStore() {
        space = Space.create(shared.client, "cnpg");
        hooks = new Hooks(shared.config(), shared.cluster.load(Image.PLUGIN));
        near = startStore("near");
    }

    ObjectStore startStore(String name) {
        return ObjectStore.start(space, name, shared.cluster.load(Image.MINIO));
    }

    @AfterAll
    void freeTheNode() {
        space.all(Kind.POD).delete();
        Optional.ofNullable(hooks).ifPresent(Hooks::close);
    }

    static String repository(ObjectStore store, String fields) {
        return """
                {%2$s bucket: backups, destinationPath: /db, endpointURL: '%3$s', endpointCA: {name: %1$s, key: tls.crt},
                 s3Credentials: {region: us-east-1, uriStyle: path, accessKeyId: {name: %1$s, key: id}, secretAccessKey: {name: %1$s, key: secret}}}""".formatted(store.name(), fields, store.host());
    }

    void archive(String name, String... repositories) {
        space.apply("""
                {apiVersion: pgbackrest.cnpg.opera.com/v1, kind: Archive, metadata: {name: %s}, spec: {
                  configuration: {repositories: [%s], compression: lz4, wal: {maxParallel: 3}, restore: {jobs: 2},
                    data: {jobs: 2, immediateCheckpoint: true, additionalCommandArgs: [--repo1-bundle, --stanza=ignored]}},
                  instanceSidecarConfiguration: {env: [{name: PGBACKREST_IO_TIMEOUT, value: '2'}, {name: PGBACKREST_JOB_RETRY, value: '0'}]}}}""".formatted(name, String.join(", ", repositories)));
    }

    static String plugin(String archive, String stanza) {
        return "{name: pgbackrest.cnpg.opera.com, parameters: {pgbackrestObjectName: %s, stanza: '%s'}}"
                .formatted(archive, stanza);
    }

    static String recovery(String archive, String stanza, String recoveryTarget) {
        return "spec: {%s, bootstrap: {recovery: {source: old, recoveryTarget: {%s}}}, externalClusters: [{name: old, plugin: %s}]}"
                .formatted(VOLUMES, recoveryTarget, plugin(archive, stanza));
    }

    Instance start(String name, Image postgres, String fields, boolean inJob) {
        return Instance.start(
                space,
                hooks,
                new Instance.Images(shared.cluster.load(postgres), shared.cluster.load(Image.GRPCURL)),
                name,
                fields,
                inJob);
    }

    /** Its segments are small, which is quick, and shows that their size is not assumed. */
    Instance primary(String name, Image postgres, String archive) {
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
    static void insert(Instance primary, int row) {
        primary.sql("insert into sold values (%d)".formatted(row));
        primary.sql("select pg_switch_wal()");
    }

    /** At least a second after the last backup ended, as its stop time is in whole seconds. */
    String now(Instance primary) {
        String second = primary.sql("select date_trunc('second', now()) + interval '1 second'");
        return space.until(
                "the next second",
                () -> Optional.of(primary.sql("select now() where now() > '%s'".formatted(second)))
                        .filter(time -> !time.isEmpty()));
    }

    void awaitArchived(Instance primary) {
        space.until(
                "all WAL to be archived",
                () -> Optional.of(primary.shell("ls $PGDATA/pg_wal/archive_status"))
                        .filter(marks -> !marks.contains(".ready")));
    }

    String recover(Instance instance, String fields, String... settings) {
        instance.become(fields);
        instance.manager("restore");
        instance.manager(Stream.concat(Stream.of("replay"), Stream.of(settings)).toArray(String[]::new));
        return rowsOncePromoted(instance);
    }

    String rowsOncePromoted(Instance instance) {
        awaitLog(instance, "database system is ready to accept connections");
        return rows(instance);
    }

    void awaitLog(Instance instance, String words) {
        space.until("PostgreSQL to say: " + words, () -> {
            String log = instance.shell("cat /controller/log/postgres 2>/dev/null || true");
            assertThat(log).doesNotContain("database system is shut down");
            return Optional.of(log).filter(said -> said.contains(words));
        });
    }

    static String rows(Instance instance) {
        return instance.sql("select string_agg(id::text, '' order by id) from sold");
    }
}
