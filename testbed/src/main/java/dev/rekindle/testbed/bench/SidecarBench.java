package dev.rekindle.testbed.bench;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Crds;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Commands;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.TestCluster;
import dev.rekindle.testbed.cnpg.Hooks;
import dev.rekindle.testbed.cnpg.Instance;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import picocli.CommandLine.Command;

/** {@code rekindle bench sidecar}. */
@Command(
        name = "sidecar",
        mixinStandardHelpOptions = true,
        description = "Measures the shipped CloudNativePG sidecar in a Pod, against a real S3 server.")
final class SidecarBench implements Runnable {
    private static final int SEGMENTS = 10;
    private static final int ROUNDS = 3;
    private static final int FILES = 1000;

    @Override
    public void run() {
        try (TestCluster cluster = TestCluster.start(TestCluster.Form.NODE);
                KubernetesClient client = Space.connect(Kubeconfigs.from(cluster.kubeconfig()));
                Hooks hooks = new Hooks(Kubeconfigs.from(cluster.kubeconfig()), cluster.load(Image.PLUGIN))) {
            Definitions.installMissing(
                    client, List.of(Crds.plugin().get(0), Definitions.standIn(Kind.POSTGRES_CLUSTER)));
            Space space = Space.create(client, "bench");
            ObjectStore store = ObjectStore.start(space, "s3", cluster.load(Image.MINIO));
            space.apply("""
                    {apiVersion: pgbackrest.cnpg.opera.com/v1, kind: Archive, metadata: {name: store}, spec: {configuration: {repositories: [{bucket: backups,
                      destinationPath: /db, endpointURL: '%s', disableVerifyTLS: true, s3Credentials: {region: r, uriStyle: path,
                      accessKeyId: {name: s3, key: id}, secretAccessKey: {name: s3, key: secret}}}]}}}""".formatted(store.host()));
            Instance.Images images = new Instance.Images(cluster.load(Image.POSTGRES_18), cluster.load(Image.GRPCURL));

            Instance large = Instance.start(space, hooks, images, "large", archivingTo("large"), false);
            start(large);
            throughput(large, space.get(Kind.ARCHIVE, "store"));
            memory(space, Instance.start(space, hooks, images, "small", archivingTo("small"), false));
        }
    }

    private static String archivingTo(String stanza) {
        return "status: {currentPrimary: any}, spec: {plugins: [{name: %s, parameters: {pgbackrestObjectName: store, stanza: %s}}]}"
                .formatted(PostgresCluster.PLUGIN, stanza);
    }

    /** Times a script in milliseconds, by the Pod's own clock. */
    private static long timed(Instance instance, String script, String afterwards) {
        return Long.parseLong(
                instance.inSidecar("a=$(date +%%s%%3N); { %s; } >/dev/null 2>&1; echo $(($(date +%%s%%3N) - a)); %s"
                        .formatted(script, afterwards)));
    }

    private static long median(LongStream values) {
        long[] sorted = values.sorted().toArray();
        return sorted[sorted.length / 2];
    }

    private static void start(Instance instance) {
        String startAndAwaitSocket =
                "d=$(mktemp -d); rekindle cnpg instance --plugin-path=$d & until [ -S $d/%s ]; do sleep 0.01; done"
                        .formatted(PostgresCluster.PLUGIN);
        System.out.printf(
                "Start to serving, median of 5: %d ms%n",
                median(LongStream.range(0, 5).map(run -> timed(instance, startAndAwaitSocket, "kill $!; wait"))));
    }

    /**
     * Each round pushes the same full segments into two new stanzas. The first file, which creates the stanza, is not
     * timed.
     */
    private static void throughput(Instance instance, Archive archive) {
        instance.manager("initdb", "--set=wal_keep_size=1GB");
        instance.sql("create table filler as select id, md5(id::text) from generate_series(1, 2200000) id");
        instance.shell(
                "pg_ctl stop --silent --timeout=300; mkdir /controller/wal; cd $PGDATA/pg_wal; cp $(ls -d 0* | head -%d) /controller/wal; cd /controller/wal; mv $(ls | head -1) .."
                        .formatted(SEGMENTS + 1));
        long[] direct = new long[ROUNDS];
        long[] through = new long[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            Commands commands = new Commands(
                    archive.configuration(), "direct-" + round, "/var/lib/postgresql/data/pgdata", "/controller");
            String pgbackrest = commands
                    .environment(
                            key -> key.key().equals("id") ? ObjectStore.ACCESS_KEY : ObjectStore.SECRET_KEY, key -> "")
                    .entrySet()
                    .stream()
                    .map(Object::toString)
                    .collect(joining(" ", "", " pgbackrest "));
            instance.inSidecar(pgbackrest + String.join(" ", commands.createStanza()));
            direct[round] = timed(
                    instance,
                    "for f in /controller/wal/*; do " + pgbackrest + String.join(" ", commands.push("$f")) + "; done",
                    "");
            instance.become(archivingTo("through-" + round));
            instance.shell("/controller/manager wal-archive /controller/0*");
            through[round] =
                    timed(instance, "for f in /controller/wal/*; do /controller/manager wal-archive $f; done", "");
        }
        long ours = median(LongStream.of(through));
        long theirs = median(LongStream.of(direct));
        System.out.printf(
                "%d full 16 MiB segments, median of %d: %d ms directly, %d ms through the sidecar. Throughput ratio %.2f%n",
                SEGMENTS, ROUNDS, theirs, ours, (double) theirs / ours);
    }

    private static void memory(Space space, Instance instance) {
        // The memory is rounded up.
        Supplier<String> resident = () -> instance.inSidecar(
                "echo $(($(sed -n 's/VmRSS:\\(.*\\)kB/\\1/p' /proc/$(tr -d ' ' </proc/1/task/1/children)/status) / 1024 + 1))");
        System.out.printf("Resident before any call: %s MiB%n", resident.get());
        instance.manager("initdb", "--wal-segsize=1");
        for (int archived = 0; archived < FILES; ) {
            archived += archived == 0 ? 1 : Math.min(FILES / 4, FILES - archived);
            int wanted = archived;
            int done = Integer.parseInt(instance.sql("select archived_count from pg_stat_archiver"));
            instance.sql(
                    "select count(*) from (select pg_logical_emit_message(false, 'bench', n::text), pg_switch_wal() from generate_series(%d, %d) n) switched"
                            .formatted(done + 1, wanted));
            String countOnceArchived =
                    "while ls $PGDATA/pg_wal/archive_status | grep -c ready >/dev/null; do sleep 1; done; psql -Atc 'select archived_count from pg_stat_archiver'";
            space.until(
                    wanted + " archived files",
                    () -> Optional.of(instance.shell(countOnceArchived))
                            .filter(count -> Integer.parseInt(count) >= wanted));
            System.out.printf("Resident after %d WAL files: %s MiB%n", wanted, resident.get());
        }
    }
}
