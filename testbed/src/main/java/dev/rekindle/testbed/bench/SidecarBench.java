package dev.rekindle.testbed.bench;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.Crds;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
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
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code rekindle bench sidecar}. */
@Command(
        name = "sidecar",
        mixinStandardHelpOptions = true,
        description = "Measures the shipped CloudNativePG sidecar in a Pod, against a real S3 server.")
@SuppressWarnings("FieldCanBeFinal") // picocli sets the fields.
final class SidecarBench implements Runnable {
    private static final int SEGMENTS = 10;
    private static final int ROUNDS = 3;
    private static final int FILES = 1000;

    enum Part {
        start,
        throughput,
        backlog,
        memory
    }

    @Option(names = "--only", split = ",", paramLabel = "PART", description = "Any of: ${COMPLETION-CANDIDATES}.")
    private List<Part> parts = List.of(Part.values());

    @Option(names = "--compression", description = "The backlog's compression. Default: ${DEFAULT-VALUE}.")
    private String compression = "zst";

    @Override
    public void run() {
        try (TestCluster cluster = TestCluster.start(TestCluster.Form.NODE);
                KubernetesClient client = Space.connect(Kubeconfigs.from(cluster.kubeconfig()));
                Hooks hooks = new Hooks(Kubeconfigs.from(cluster.kubeconfig()), cluster.load(Image.PLUGIN))) {
            Definitions.installMissing(
                    client,
                    List.of(
                            Crds.plugin().get(0),
                            Definitions.standIn(Kind.POSTGRES_CLUSTER),
                            Definitions.standIn(Kind.POSTGRES_BACKUP)));
            Space space = Space.create(client, "bench");
            Instance.Images images = new Instance.Images(cluster.load(Image.POSTGRES_18), cluster.load(Image.GRPCURL));
            SidecarStage stage = new SidecarStage(
                    space, hooks, images, ObjectStore.start(space, "s3", cluster.load(Image.MINIO), "4Gi"));
            measure(stage, cluster.load(Image.PLUGIN));
        }
    }

    private void measure(SidecarStage stage, String sidecarImage) {
        Archive archive = stage.archive("store", stage.store().host(), "");
        Instance large = stage.start("large", "store");
        if (parts.contains(Part.start)) {
            start(large);
        }
        if (parts.contains(Part.throughput) || parts.contains(Part.backlog)) {
            writeFullSegments(large);
        }
        if (parts.contains(Part.throughput)) {
            throughput(large, archive);
        }
        if (parts.contains(Part.backlog)) {
            new BacklogBench(stage, sidecarImage).run(large, compression);
        }
        if (parts.contains(Part.memory)) {
            memory(stage.space(), stage.start("small", "store"));
        }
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
                median(LongStream.range(0, 5)
                        .map(run -> SidecarStage.timed(instance, startAndAwaitSocket, "kill $!; wait"))));
    }

    /** Leaves one segment in /controller, and the others in /controller/wal. */
    private static void writeFullSegments(Instance instance) {
        instance.manager("initdb", "--set=wal_keep_size=1GB");
        instance.sql("create table filler as select id, md5(id::text) from generate_series(1, 2200000) id");
        instance.shell(
                "pg_ctl stop --silent --timeout=300; mkdir /controller/wal; cd $PGDATA/pg_wal; cp $(ls -d 0* | head -%d) /controller/wal; cd /controller/wal; mv $(ls | head -1) .."
                        .formatted(SEGMENTS + 1));
    }

    /**
     * Each round pushes the same full segments into two new stanzas. The first file, which creates the stanza, is not
     * timed.
     */
    private static void throughput(Instance instance, Archive archive) {
        long[] direct = new long[ROUNDS];
        long[] through = new long[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            direct[round] = SidecarStage.timeDirectPushes(instance, archive, "direct-" + round, "/controller/wal/*");
            instance.become(SidecarStage.archivingTo("large", "store", "through-" + round));
            instance.shell("/controller/manager wal-archive /controller/0*");
            through[round] = SidecarStage.timed(
                    instance, "for f in /controller/wal/*; do /controller/manager wal-archive $f; done", "");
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
        instance.backUp(Map.of("start-fast", "y"));
        space.await(
                Kind.ARCHIVE,
                "store",
                archive -> requireNonNull(archive.getStatus().stanzas().get("small"))
                                .recoveryWindow()
                        != null);
        System.out.printf("Resident after a backup and its report: %s MiB%n", resident.get());
    }
}
