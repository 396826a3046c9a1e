package dev.rekindle.testbed.bench;

import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.NativeCluster;
import dev.rekindle.testbed.cluster.TestCluster;
import dev.rekindle.testbed.demo.Databases;
import dev.rekindle.testbed.demo.Store;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code rekindle bench rollback}. */
@Command(
        name = "rollback",
        mixinStandardHelpOptions = true,
        description =
                "Measures a Rollback's downtime, as a writing client sees it, beside that of a scale to zero and back.")
@SuppressWarnings("FieldCanBeFinal") // picocli sets the fields.
final class RollbackBench implements Runnable {
    /** It prints the time of each commit, in milliseconds. The limit keeps a try at a Pod that has gone from hiding the new Pod. */
    private static final String CLIENT = """
        {apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: psql, image: '%{image}',
          env: [{name: PGPASSWORD, valueFrom: {secretKeyRef: {name: postgres, key: password}}}], command: [bash, -c,
          "while sleep 0.1; do timeout 0.5 psql -Xq -h store-0.store-headless -U postgres -c 'insert into beats default values' 2>/dev/null && date +%s%3N; done"]}]}}""";

    @Option(
            names = "--hosts",
            paramLabel = "FOLDER",
            description = "Holds the real datasafed binary. Without it, the stand-in runs.")
    private @Nullable Path hosts;

    @Option(names = "--mebibytes", split = ",", description = "The sizes of the database. Default: ${DEFAULT-VALUE}.")
    private List<Integer> sizes = List.of(50, 500);

    @Option(names = "--rounds", description = "How many runs each median is of. Default: ${DEFAULT-VALUE}.")
    private int rounds = 3;

    @Override
    public void run() {
        if (rounds < 1) {
            throw new TestbedException("--rounds must be at least 1.");
        }
        try (NativeCluster cluster = NativeCluster.start(TestCluster.Form.NODE);
                KubernetesClient client = Space.connect(Kubeconfigs.from(cluster.kubeconfig()))) {
            Definitions.installMissing(client, Definitions.ours());
            String datasafed = hosts == null
                    ? cluster.load(Image.DATASAFED_STAND_IN)
                    : cluster.loadDatasafed("localhost/datasafed:real", hosts.toAbsolutePath());
            Space space = Space.create(client, "bench");
            Settings settings = Settings.local(true, Set.of(space.name()), new JobImages(datasafed, ""), false);
            try (Operator operator = Operator.start(Kubeconfigs.from(cluster.kubeconfig()), settings)) {
                Store store = startPrimaryStandbyAndClient(new Databases(space, cluster.load(Image.POSTGRES)));
                sizes.forEach(size -> compare(store, size));
            }
        }
    }

    private static Store startPrimaryStandbyAndClient(Databases databases) {
        Store store = new Store(databases);
        databases.prepare();
        store.start();
        databases.sql(
                Store.PRIMARY,
                "create table beats (at timestamptz default now()); create table ballast (text text) with (fillfactor = 10)");
        store.archive();
        databases.backUp("first", "store", "physical");
        store.request(
                "grow",
                "type: HorizontalScaling, horizontalScaling: [{scaleOut: {replicaChanges: 1, fromBackup: {name: first}}}]");
        databases.space().apply(CLIENT, Map.of("image", databases.image()));
        return store;
    }

    private void compare(Store store, int mebibytes) {
        Databases databases = store.databases();
        // At this fill factor, each row has a page of 8 KiB to itself.
        databases.sql(
                Store.PRIMARY,
                "insert into ballast select repeat(md5(id::text), 25) from generate_series(1, (select %d * 128 - count(*) from ballast)) id"
                        .formatted(mebibytes));
        databases.backUp("of-" + mebibytes, "store", "physical");
        Runs restarts = Runs.of(rounds, () -> downtime(store, () -> scaleToZeroAndBack(databases.space())));
        Runs rollbacks = Runs.of(rounds, () -> downtimeOfRollback(store));
        System.out.printf(
                "%s of data: a Rollback is down for %s, and a scale to zero and back for %s. The ratio is %.2f.%n",
                databases.sql(Store.PRIMARY, "select pg_size_pretty(pg_database_size('postgres'))"),
                rollbacks.in("s"),
                restarts.in("s"),
                rollbacks.median() / restarts.median());
    }

    private static double downtimeOfRollback(Store store) {
        Instant moment = store.moment();
        store.awaitArchived(moment);
        return downtime(
                store, () -> store.awaitFirstBase(store.rollBack("back-to-" + moment.getEpochSecond(), moment)));
    }

    private static void scaleToZeroAndBack(Space space) {
        space.patch(Kind.STATEFUL_SET, "store", "spec: {replicas: 0}");
        space.all(Kind.POD).withName(Store.PRIMARY).waitUntilCondition(Objects::isNull, 2, TimeUnit.MINUTES);
        space.patch(Kind.STATEFUL_SET, "store", "spec: {replicas: 2}");
        space.await(Kind.POD, "store-1", Pods::available);
    }

    /** The longest time between two of the client's commits, in seconds. */
    private static double downtime(Store store, Runnable work) {
        Space space = store.databases().space();
        int from = commitsUpToNow(space).size() - 1;
        work.run();
        List<Long> commits = commitsUpToNow(space);
        return IntStream.range(from, commits.size() - 1)
                        .mapToLong(index -> commits.get(index + 1) - commits.get(index))
                        .max()
                        .orElseThrow()
                / 1e3;
    }

    private static List<Long> commitsUpToNow(Space space) {
        long now = System.currentTimeMillis();
        space.await(Kind.POD, "client", Pods::available);
        return space.until(
                "the client to commit",
                () -> Optional.of(space.client()
                                .pods()
                                .inNamespace(space.name())
                                .withName("client")
                                .getLog()
                                .lines()
                                .map(Long::valueOf)
                                .toList())
                        .filter(commits -> !commits.isEmpty() && commits.get(commits.size() - 1) > now));
    }
}
