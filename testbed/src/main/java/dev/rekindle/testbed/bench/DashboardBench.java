package dev.rekindle.testbed.bench;

import static dev.rekindle.kube.Async.each;

import dev.rekindle.api.Json;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Transport;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** Times the dashboard with the given number of finished Restores, stored in a real API server. */
record DashboardBench(int restores) {
    private static final int WARM_UP = 200;
    private static final int REQUESTS = 500;
    private static final int ROUNDS = 3;

    void run() {
        try (TestCluster cluster = TestCluster.start(TestCluster.Form.API);
                KubernetesClient client = Space.connect(Kubeconfigs.from(cluster.kubeconfig()))) {
            Definitions.installMissing(client, Definitions.ours());
            List<String> namespaces = IntStream.range(0, 20)
                    .mapToObj(n -> Space.create(client, "bench").name())
                    .toList();
            System.out.printf("Storing %d finished Restores in %d namespaces%n", restores, namespaces.size());
            store(Kubeconfigs.from(cluster.kubeconfig()), namespaces);
            try (Operator operator = Operator.start(
                    Kubeconfigs.from(cluster.kubeconfig()),
                    Settings.local(false, Set.of(), new JobImages("", ""), false))) {
                System.out.printf(
                        "Medians of %d rounds of %d requests, one at a time, after %d to warm up%n%-34s %8s %8s%n",
                        ROUNDS, REQUESTS, WARM_UP, "Page", "p50 ms", "p99 ms");
                for (String path : List.of("/", "/?page=100", "/?q=shard-7&state=good", "/api/v1/restores?page=1")) {
                    report(operator.httpPort(), path);
                }
            }
        }
    }

    private void store(Config cluster, List<String> namespaces) {
        String template = Json.write(
                Json.readYaml(Resources.text(DashboardBench.class, "finished-restore.yaml"), JsonNode.class));
        storeAll(
                cluster,
                Kind.RESTORE,
                restores,
                n -> Json.read(
                        template.replace("%{n}", Integer.toString(n))
                                .replace("%{namespace}", namespaces.get(n % namespaces.size())),
                        Restore.class));
    }

    /** Creates so many objects with their statuses, several at a time. */
    static <T extends CustomResource<?, ?>> void storeAll(
            Config cluster, Kind<T> kind, int count, IntFunction<T> numbered) {
        Vertx vertx = Vertx.vertx();
        try (Transport transport = new Transport(vertx, cluster, Duration.ofMinutes(1))) {
            KubeApi api = new KubeApi(transport);
            Context loop = vertx.getOrCreateContext();
            each(IntStream.range(0, count).boxed().toList(), n -> {
                        T object = numbered.apply(n);
                        return api.create(kind, object)
                                .chain(created -> api.replaceStatus(kind, created, object.getStatus()))
                                .replaceWithVoid();
                    })
                    .runSubscriptionOn(task -> loop.runOnContext(ignored -> task.run()))
                    .await()
                    .indefinitely();
        } finally {
            vertx.close().await();
        }
    }

    private static void report(int port, String path) {
        HttpClient http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .build();
        time(http, request, WARM_UP);
        List<double[]> rounds = IntStream.range(0, ROUNDS)
                .mapToObj(round -> time(http, request, REQUESTS))
                .toList();
        DoubleUnaryOperator percentile = share -> rounds.stream()
                .mapToDouble(sorted -> sorted[(int) Math.ceil(share * REQUESTS) - 1])
                .sorted()
                .toArray()[ROUNDS / 2];
        System.out.printf("%-34s %8.1f %8.1f%n", path, percentile.applyAsDouble(0.5), percentile.applyAsDouble(0.99));
    }

    /** Sends the request repeatedly, and returns the times in milliseconds, sorted. */
    private static double[] time(HttpClient http, HttpRequest request, int count) {
        return IntStream.range(0, count)
                .mapToDouble(n -> {
                    long start = System.nanoTime();
                    HttpResponse<String> answer = http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                            .join();
                    double took = (System.nanoTime() - start) / 1e6;
                    if (answer.statusCode() != 200 || !answer.body().contains("restore-")) {
                        throw new TestbedException(request.uri() + " showed no Restore, so its time means nothing.");
                    }
                    return took;
                })
                .sorted()
                .toArray();
    }
}
