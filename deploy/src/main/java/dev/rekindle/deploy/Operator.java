package dev.rekindle.deploy;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.dispatch.DispatchVerticle;
import dev.rekindle.dp.backup.Rival;
import dev.rekindle.dp.backup.Standalone;
import dev.rekindle.dp.restore.RestoreVerticle;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.MeteredChannel;
import dev.rekindle.kube.Throttle;
import dev.rekindle.kube.Transport;
import dev.rekindle.kube.control.Bus;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Election;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Leadership;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.ops.OpsVerticle;
import dev.rekindle.ops.internal.drill.DrillVerticle;
import dev.rekindle.ops.internal.populate.PopulatorVerticles;
import dev.rekindle.web.DashboardVerticle;
import dev.rekindle.web.ProbeVerticle;
import dev.rekindle.web.RestoreMetrics;
import dev.rekindle.web.internal.NamedMetrics;
import io.fabric8.kubernetes.client.Config;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Deployable;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** The verticles of one operator, on a Vert.x of their own. */
public final class Operator implements AutoCloseable {
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(30);

    /** An event loop that is held for longer is logged, with its stack. */
    private static final long LOOP_PATIENCE_MILLIS = Long.getLong("rekindle.loopPatience", 2000);

    private final Vertx vertx = Vertx.vertx(new VertxOptions()
            // Handing work from one loop to another costs a sixth of all processor time when they share cores.
            .setEventLoopPoolSize(Math.max(1, Runtime.getRuntime().availableProcessors() / 2))
            .setMaxEventLoopExecuteTime(TimeUnit.MILLISECONDS.toNanos(LOOP_PATIENCE_MILLIS))
            .setWarningExceptionTime(TimeUnit.MILLISECONDS.toNanos(LOOP_PATIENCE_MILLIS))
            .setBlockedThreadCheckInterval(Math.max(1, LOOP_PATIENCE_MILLIS / 2)));
    private final AtomicBoolean ready = new AtomicBoolean();
    private final CompletableFuture<?> warmUp;
    private final Transport transport;
    private final Kube kube;
    private final Settings settings;
    private final Tuning tuning;
    private final DashboardVerticle dashboard;
    private final ProbeVerticle probes;
    /** The actions that undo each step of the start, the latest first. */
    private final Deque<Runnable> shutdown = new ArrayDeque<>();

    private Operator(Config cluster, Settings settings, Tuning tuning) {
        this.tuning = tuning;
        this.settings = settings;
        Bus bus = Bus.on(vertx);
        this.warmUp = WarmUp.start(bus);
        this.transport = new Transport(vertx, cluster, CALL_TIMEOUT);
        PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        Leadership leadership = settings.lease().isPresent() ? Leadership.contested() : Leadership.uncontested();
        // The fence comes after the throttle's pause, since the right to write may run out during that pause.
        KubeApi api = new KubeApi(new Throttle(
                leadership.fence(new MeteredChannel(transport, meters)),
                (delay, task) -> Loop.on(vertx.getOrCreateContext()).schedule(delay, task)));
        this.kube = Kube.assemble(
                bus, api, new Watches(api, settings.namespaces(), Watched.all()), settings.clock(), leadership);
        Gauge.builder("rekindle.leader", leadership, held -> held.held() ? 1 : 0)
                .description("Whether this replica runs the controllers")
                .register(meters);
        kube.meters().add(meters);
        this.dashboard = new DashboardVerticle(kube, settings.httpAddress(), settings.httpPort(), settings.httpAuth());
        this.probes = new ProbeVerticle(
                ready::get,
                scraper(kube, meters, tuning.policyMetrics()),
                settings.probeAddress(),
                settings.probePort());
    }

    private static Supplier<String> scraper(Kube kube, PrometheusMeterRegistry meters, boolean policyMetrics) {
        RestoreMetrics restores = new RestoreMetrics(kube.watches().cache(Kind.RESTORE), meters, kube.clock());
        if (!policyMetrics) {
            return restores::scrape;
        }
        NamedMetrics named = new NamedMetrics(kube.watches(), meters, kube.clock());
        return () -> {
            named.refresh();
            return restores.scrape();
        };
    }

    /** Blocks until every controller runs. No metric holds the name of an object. */
    public static Operator start(Config cluster, Settings settings) {
        return start(cluster, settings, Tuning.DEFAULT);
    }

    /** Blocks until every controller runs. */
    public static Operator start(Config cluster, Settings settings, Tuning tuning) {
        Operator operator = new Operator(cluster, settings, tuning);
        try {
            operator.requireCrds(cluster);
            operator.deployAll(cluster);
            return operator;
        } catch (RuntimeException e) {
            operator.close();
            throw e;
        }
    }

    private void requireCrds(Config cluster) {
        String namespace = settings.namespaces().stream().findAny().orElse("");
        for (Kind<?> kind : settings.standalone()
                ? List.of(Kind.RESTORE, Kind.OPS_REQUEST, Kind.BACKUP, Kind.BACKUP_SCHEDULE)
                : List.of(Kind.RESTORE, Kind.OPS_REQUEST)) {
            boolean served = kube.api()
                    .serves(kind, namespace)
                    .onFailure()
                    .transform(failure ->
                            new StartException("Cannot read %s from %s: %s. Check the kubeconfig and its permissions."
                                    .formatted(kind.plural(), cluster.getMasterUrl(), Text.describe(failure))))
                    .await()
                    .indefinitely();
            if (!served) {
                String flag = settings.standalone() ? " --standalone" : "";
                throw new StartException(
                        "The cluster has no CRD for %s %s. Install it with: rekindle crds%s | kubectl apply --server-side -f -"
                                .formatted(kind.apiVersion(), kind.name(), flag));
            }
        }
    }

    /** A verticle that answers on the bus starts before the verticles that ask it. */
    private void deployAll(Config cluster) {
        listen(probes, settings.probePort(), "--probe-port");
        List<ControllerVerticle> standalone = settings.standalone() ? standalone() : List.of();
        deploy(kube.watches());
        // The dashboard starts only once the caches are full, or it would report Restores as missing.
        listen(dashboard, settings.httpPort(), "--http-port");
        // The warm-up also builds the Lease's JSON codec, which would otherwise hold the election's event loop.
        warmUp.join();
        // The election starts before the controllers, so that it gives the Lease up only after they have stopped.
        settings.lease().ifPresent(name -> elect(cluster, name));
        deploy(new DispatchVerticle(kube, settings.images()));
        deploy(new RestoreVerticle(kube));
        deploy(new OpsVerticle(kube, settings.accountKey()));
        deploy(new ImportVerticle(
                kube, Optional.of(new PolicyImport(cluster, settings.images())).filter(any -> settings.standalone())));
        PopulatorVerticles.of(kube, settings.accountKey()).forEach(this::deploy);
        deploy(new DrillVerticle(kube, tuning.maxDrills()));
        standalone.forEach(this::deploy);
        ready.set(true);
    }

    private List<ControllerVerticle> standalone() {
        if (settings.images().datasafed().isEmpty()) {
            throw new StartException(
                    "--standalone checks repositories and deletes files with datasafed, so --datasafed-image cannot be empty.");
        }
        Rival rival = Rival.of(kube.api(), kube.clock());
        deploy(rival.watches());
        rival.evidence().ifPresent(evidence -> {
            throw new StartException(evidence + ", and both would take every Backup. Leave --standalone out.");
        });
        return Standalone.verticles(kube, rival, settings.images(), settings.workplace(), tuning.maxBackups());
    }

    /** The election has a thread and connections of its own, so that no amount of other work delays a renewal. */
    private void elect(Config cluster, String lease) {
        Vertx own = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
        shutdown.push(() -> own.close().await());
        Transport connection = new Transport(own, cluster, CALL_TIMEOUT);
        shutdown.push(connection::close);
        undeployAtShutdown(
                own,
                own.deployVerticle(new Election(
                                new KubeApi(connection), new ObjectKey(settings.home(), lease), kube.leadership()))
                        .await());
    }

    private void listen(Deployable server, int port, String flag) {
        undeployAtShutdown(
                vertx, ServerLifecycle.start(vertx, server, "on port " + port, "Choose another with " + flag + "."));
    }

    private void deploy(Deployable verticle) {
        undeployAtShutdown(vertx, vertx.deployVerticle(verticle).await());
    }

    private void undeployAtShutdown(Vertx host, String deployment) {
        shutdown.push(() -> host.undeploy(deployment).await());
    }

    public int httpPort() {
        return dashboard.port();
    }

    public int probePort() {
        return probes.port();
    }

    /** Stops the operator, and leaves every object as it is. The next operator goes on from what the objects record. */
    @Override
    public void close() {
        warmUp.join();
        while (!shutdown.isEmpty()) {
            shutdown.pop().run();
        }
        transport.close();
        vertx.close().await();
    }
}
