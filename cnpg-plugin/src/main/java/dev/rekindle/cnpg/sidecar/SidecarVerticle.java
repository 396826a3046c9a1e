package dev.rekindle.cnpg.sidecar;

import static java.util.Objects.requireNonNull;

import dev.rekindle.cnpg.rpc.Endpoint;
import dev.rekindle.cnpg.rpc.Identity;
import dev.rekindle.cnpg.rpc.Notices;
import dev.rekindle.cnpg.wire.IdentityWire.ServiceType;
import dev.rekindle.kube.KubeApi;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServer;
import io.vertx.grpc.server.GrpcServer;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The sidecar's gRPC server, which CloudNativePG's instance manager calls on a Unix socket. */
public final class SidecarVerticle extends VerticleBase {
    /**
     * Where the sidecar runs. Both places serve the restore hook, because CloudNativePG calls it in a Job up to version
     * 1.30, and in the instance's Pod in later versions.
     */
    public enum Place {
        INSTANCE,
        RECOVERY_JOB
    }

    private final WorkerThreads workers = new WorkerThreads(Executors.newCachedThreadPool());
    private final KubeApi api;
    private final Place place;
    private final Layout layout;
    private final StanzaResolver stanzas;
    private final Notices notices;
    private @Nullable HttpServer server;

    public SidecarVerticle(KubeApi api, Layout layout, Place place) {
        this.api = api;
        this.place = place;
        this.layout = layout;
        this.stanzas = new CachingStanzaResolver(api, layout, workers.executor());
        this.notices = new Notices(api, Clock.systemUTC());
    }

    @Override
    public Future<?> start() {
        GrpcServer grpc = Identity.offering(vertx, offeredServices());
        WalArchiver archiver = new WalArchiver(stanzas, layout);
        StanzaReporter reporter = new StanzaReporter(api, stanzas, layout, archiver, workers.executor());
        new WalService(workers, stanzas, archiver, new WalRestorer(stanzas, layout), notices, reporter).register(grpc);
        new RestoreService(workers, new BackupRestorer(stanzas, layout, notices)).register(grpc);
        if (place == Place.INSTANCE) {
            BackupMetrics metrics = new BackupMetrics();
            serveBackups(grpc, new BackupRunner(stanzas, layout, archiver, metrics), metrics, reporter);
            vertx.setPeriodic(StanzaReporter.INTERVAL.toMillis(), timer -> reporter.refresh());
            new MetricsService(workers, stanzas, metrics).register(grpc);
        }
        return new Endpoint.UnixSocket(layout.sockets()).listen(vertx, grpc).onSuccess(listening -> server = listening);
    }

    private void serveBackups(GrpcServer grpc, BackupRunner runner, BackupMetrics metrics, StanzaReporter reporter) {
        InstanceCertificates certificates = InstanceCertificates.IN_POD;
        BackupService backups = new BackupService(
                workers, runner, new RelayClient(vertx, layout, certificates), metrics, reporter, layout);
        backups.register(grpc);
        new RelayServer(vertx, certificates, workers, RelayServer.SIGN_OF_LIFE, backups::takeForStandby)
                .listenWhenPossible();
    }

    private List<ServiceType> offeredServices() {
        return switch (place) {
            case INSTANCE ->
                List.of(
                        ServiceType.TYPE_WAL_SERVICE,
                        ServiceType.TYPE_BACKUP_SERVICE,
                        ServiceType.TYPE_RESTORE_JOB,
                        ServiceType.TYPE_METRICS);
            case RECOVERY_JOB -> List.of(ServiceType.TYPE_RESTORE_JOB, ServiceType.TYPE_WAL_SERVICE);
        };
    }

    /** Gives running calls time to finish, so that the last WAL file is not cut off. */
    @Override
    public Future<?> stop() {
        return requireNonNull(server)
                .shutdown(25, TimeUnit.SECONDS)
                .andThen(closed -> workers.executor().shutdownNow());
    }
}
