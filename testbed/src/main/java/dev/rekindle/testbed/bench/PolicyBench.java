package dev.rekindle.testbed.bench;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.Main;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.deploy.Tuning;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Programs;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Times the answer to "am I protected?" with many policies and Backups, all in one namespace of a real API server. */
record PolicyBench(int policies, int backups) {

    private static final int WARM_UP = 5;
    private static final int RUNS = 11;

    void run() {
        try (TestCluster cluster = TestCluster.start(TestCluster.Form.API);
                KubernetesClient client = Space.connect(Kubeconfigs.from(cluster.kubeconfig()))) {
            Definitions.installMissing(client, Definitions.ours());
            Space space = Space.create(client, "bench");
            Config config = Kubeconfigs.from(cluster.kubeconfig());
            System.out.printf("Storing %d policies with %d Backups%n", policies, backups);
            store(space, config);

            try (Operator operator = Operator.start(
                    config,
                    Settings.local(false, Set.of(), new JobImages("", ""), false),
                    Tuning.DEFAULT.withPolicyMetrics(true))) {
                System.out.printf(
                        "%d runs, one at a time, after %d to warm up%n%-44s %9s %9s%n",
                        RUNS, WARM_UP, "What", "median ms", "worst ms");
                report(
                        "/backups",
                        policies + " of " + policies + " protected",
                        () -> get(operator.httpPort(), "/backups"));
                report(
                        "/api/v1/policies",
                        "policy-" + (policies - 1),
                        () -> get(operator.httpPort(), "/api/v1/policies"));
                report("/metrics", "rekindle_policy_protected", () -> get(operator.probePort(), "/metrics"));
                reportCommand(
                        "backups --dashboard",
                        List.of(
                                "backups",
                                "-n",
                                space.name(),
                                "--dashboard",
                                "http://127.0.0.1:" + operator.httpPort()));
            }
            reportCommand(
                    "backups",
                    List.of(
                            "backups",
                            "-n",
                            space.name(),
                            "--kubeconfig",
                            cluster.kubeconfig().toString()));
        }
    }

    private static void reportCommand(String what, List<String> arguments) {
        String program = Checkout.root()
                .resolve("deploy/target/rekindle/rekindle/bin/rekindle")
                .toString();
        report(what + ", in a warm process", " yes ", () -> inProcess(arguments.toArray(String[]::new)));
        report(
                what + ", in a new process",
                " yes ",
                () -> Programs.run(
                        Map.of(),
                        Stream.concat(Stream.of(program), arguments.stream()).toList()));
    }

    private void store(Space space, Config cluster) {
        Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        space.apply(Resources.text(PolicyBench.class, "repository.yaml"));
        space.setStatus(Kind.BACKUP_REPO, "main", "phase: Ready");
        IntStream.range(0, policies)
                .forEach(policy -> space.apply(
                        Resources.text(PolicyBench.class, "policy.yaml"), Map.of("policy", "policy-" + policy)));
        String template =
                Json.write(Json.readYaml(Resources.text(PolicyBench.class, "policy-backup.yaml"), JsonNode.class));
        DashboardBench.storeAll(cluster, Kind.BACKUP, backups, n -> backup(space, template, n, now));
    }

    /** The first Backup of each policy is its log, which ends an hour ahead so that it does not come to lag. The rest are daily bases. */
    private Backup backup(Space space, String template, int n, Instant now) {
        int day = n / policies;
        boolean log = day == 0;
        Instant end = log ? now.plus(Duration.ofHours(1)) : now.minus(Duration.ofDays(day - 1));
        return Json.read(
                space.fill(
                        template,
                        Map.of(
                                "n",
                                Integer.toString(n),
                                "policy",
                                "policy-" + n % policies,
                                "type",
                                log ? "Continuous" : "Full",
                                "method",
                                log ? "wal" : "physical",
                                "phase",
                                log ? Backup.RUNNING : Backup.COMPLETED,
                                "start",
                                end.minus(log ? Duration.ofDays(backups / policies + 1) : Duration.ofMinutes(5))
                                        .toString(),
                                "end",
                                end.toString())),
                Backup.class);
    }

    private static String get(int port, String path) {
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build()
                .sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .join()
                .body();
    }

    private static String inProcess(String... command) {
        StringWriter out = new StringWriter();
        Main.commandLine().setOut(new PrintWriter(out)).execute(command);
        return out.toString();
    }

    private static void report(String what, String expected, Supplier<String> work) {
        double[] times = IntStream.range(0, WARM_UP + RUNS)
                .mapToDouble(run -> {
                    long start = System.nanoTime();
                    if (!work.get().contains(expected)) {
                        throw new TestbedException(
                                "%s did not show \"%s\", so its time means nothing.".formatted(what, expected));
                    }
                    return (System.nanoTime() - start) / 1e6;
                })
                .toArray();
        double[] measured = DoubleStream.of(times).skip(WARM_UP).sorted().toArray();
        System.out.printf("%-44s %9.0f %9.0f%n", what, measured[RUNS / 2], measured[RUNS - 1]);
    }
}
