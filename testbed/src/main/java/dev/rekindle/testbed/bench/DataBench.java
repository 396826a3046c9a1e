package dev.rekindle.testbed.bench;

import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.ScriptLab;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.NativeCluster;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code rekindle bench data}. */
@Command(
        name = "data",
        mixinStandardHelpOptions = true,
        description = "Measures the shipped PostgreSQL scripts beside pgBackRest, against a real S3 server.")
@SuppressWarnings("FieldCanBeFinal") // picocli sets the fields.
final class DataBench implements Runnable {
    private static final String POSTGRES = "localhost/rekindle/data-bench:17";

    enum Part {
        near,
        far,
        tenfold,
        overhead
    }

    @Option(
            names = "--hosts",
            required = true,
            paramLabel = "FOLDER",
            description = "Holds the real datasafed binary, linked statically.")
    private Path hosts = Path.of("");

    @Option(names = "--only", split = ",", paramLabel = "PART", description = "Any of: ${COMPLETION-CANDIDATES}.")
    private List<Part> parts = List.of(Part.values());

    @Option(names = "--rounds", description = "How many runs each median is of. Default: ${DEFAULT-VALUE}.")
    private int rounds = 3;

    @Override
    public void run() {
        if (rounds < 1 || !Files.isExecutable(hosts.resolve("datasafed"))) {
            throw new TestbedException("--rounds must be at least 1, and %s must be the datasafed program."
                    .formatted(hosts.resolve("datasafed")));
        }
        try (NativeCluster cluster = NativeCluster.start(TestCluster.Form.NODE);
                KubernetesClient client = Space.connect(Kubeconfigs.from(cluster.kubeconfig()))) {
            cluster.loadDebian(POSTGRES, "postgresql-17", "pgbackrest", "zstd");
            String datasafed = cluster.loadDatasafed("localhost/datasafed:real", hosts.toAbsolutePath());
            for (Part part : parts) {
                Space space = Space.create(client, "bench");
                ObjectStore store = ObjectStore.start(space, "s3", cluster.load(Image.MINIO), "8Gi");
                switch (part) {
                    case near -> races(store, datasafed, store.host()).compare("On loopback");
                    case far ->
                        races(store, datasafed, DistantStore.start(store, cluster.load(Image.OPERATOR)))
                                .compare("With %d ms to the store".formatted(DistantStore.ROUND_TRIP_MILLIS));
                    case tenfold -> races(store, datasafed, store.host()).tenfold();
                    case overhead -> new OverheadBench(cluster, store, datasafed).run(rounds);
                }
                space.all(Kind.POD).delete();
                space.until(
                        "the Pods to go",
                        () -> Optional.of(space.list(Kind.POD)).filter(List::isEmpty));
            }
        }
    }

    private DataRaces races(ObjectStore store, String datasafed, String address) {
        ScriptLab lab = ScriptLab.start(
                        store.space(),
                        POSTGRES,
                        datasafed,
                        Map.of("bench.sh", Resources.text(DataBench.class, "data-bench.sh")))
                .with("store=%s key=%s secret='%s'; . /scripts/bench.sh"
                        .formatted(address, ObjectStore.ACCESS_KEY, ObjectStore.SECRET_KEY));
        lab.run("configure; create_source");
        lab.run("fill_source");
        lab.run("await_their_archive");
        return new DataRaces(lab, store, rounds);
    }
}
