package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.rpc.Endpoint;
import dev.rekindle.cnpg.rpc.Identity;
import dev.rekindle.cnpg.rpc.Notices;
import dev.rekindle.cnpg.rpc.Rpc;
import dev.rekindle.cnpg.wire.BackupWire;
import dev.rekindle.cnpg.wire.IdentityWire;
import dev.rekindle.cnpg.wire.IdentityWire.ServiceType;
import dev.rekindle.cnpg.wire.MetricsWire;
import dev.rekindle.cnpg.wire.WalWire;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServer;
import io.vertx.grpc.server.GrpcServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the host's instance manager on a Unix socket. Every call that waits runs on a thread of its own. */
public final class SidecarVerticle extends VerticleBase {
    private static final Logger LOG = LoggerFactory.getLogger(SidecarVerticle.class);
    private static final IdentityWire.Nothing NOTHING = IdentityWire.Nothing.getDefaultInstance();

    /** Where the sidecar runs. Both serve the restore hook: CloudNativePG calls it in a Job up to 1.30, and in the Pod after. */
    public enum Place {
        INSTANCE,
        RECOVERY_JOB
    }

    private interface Work {
        Message run(PostgresCluster cluster) throws IOException, InterruptedException;
    }

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Freshness freshness = new Freshness();
    private final Place place;
    private final Layout layout;
    private final Stanzas stanzas;
    private final Archiver archiver;
    private final Notices notices;
    private @Nullable HttpServer server;

    public SidecarVerticle(KubeApi api, Layout layout, Place place) {
        this.place = place;
        this.layout = layout;
        this.stanzas = new Stanzas(api, layout, threads);
        this.archiver = new Archiver(stanzas, layout);
        this.notices = new Notices(api, Clock.systemUTC());
    }

    @Override
    public Future<?> start() {
        GrpcServer grpc = Identity.offering(
                vertx,
                place == Place.INSTANCE
                        ? List.of(
                                ServiceType.TYPE_WAL_SERVICE,
                                ServiceType.TYPE_BACKUP_SERVICE,
                                ServiceType.TYPE_RESTORE_JOB,
                                ServiceType.TYPE_METRICS)
                        : List.of(ServiceType.TYPE_RESTORE_JOB, ServiceType.TYPE_WAL_SERVICE));
        serveWal(grpc);
        serveRestore(grpc);
        if (place == Place.INSTANCE) {
            serveBackup(grpc);
            serveMetrics(grpc);
        }
        return new Endpoint.UnixSocket(layout.sockets()).listen(vertx, grpc).onSuccess(listening -> server = listening);
    }

    /** Calls under way may end first, so that the last WAL file is not cut off. */
    @Override
    public Future<?> stop() {
        return requireNonNull(server).shutdown(25, TimeUnit.SECONDS).andThen(closed -> threads.shutdownNow());
    }

    private void serveWal(GrpcServer grpc) {
        Fetcher fetcher = new Fetcher(stanzas, layout);
        WalWire.WalCalls.Builder calls = WalWire.WalCalls.newBuilder();
        Stream.of(
                        WalWire.WalCalls.Type.TYPE_ARCHIVE_WAL,
                        WalWire.WalCalls.Type.TYPE_RESTORE_WAL,
                        WalWire.WalCalls.Type.TYPE_STATUS)
                .forEach(type -> calls.addCapabilitiesBuilder().getRpcBuilder().setType(type));
        new Rpc(grpc, "cnpgi.wal.v1.WAL")
                .constant("GetCapabilities", calls.build())
                .method(
                        "Archive",
                        WalWire.Push.getDefaultInstance(),
                        push -> blocking(Rpc.cluster(push.getClusterDefinition()), cluster -> {
                            archiver.archive(cluster, Path.of(push.getSourceFileName()));
                            return NOTHING;
                        }))
                .method("Restore", WalWire.Fetch.getDefaultInstance(), call -> fetch(fetcher, call))
                .method(
                        "Status",
                        WalWire.RangeQuestion.getDefaultInstance(),
                        question -> blocking(Rpc.cluster(question.getClusterDefinition()), this::range));
    }

    /** A recovery takes any error for the end of the archive, and promotes. So it gets the file or a definite no. */
    private Uni<Message> fetch(Fetcher fetcher, WalWire.Fetch call) {
        PostgresCluster asked = Rpc.cluster(call.getClusterDefinition());
        Predicate<Throwable> passing = failure -> asked.bootstrapping()
                && !(failure instanceof PluginException answer
                        && EnumSet.of(PluginException.Code.NOT_FOUND, PluginException.Code.INVALID_ARGUMENT)
                                .contains(answer.code()));
        return blocking(asked, cluster -> {
                    fetcher.restore(new Fetcher.Wanted(
                            cluster,
                            call.getSourceWalName(),
                            Path.of(call.getDestinationFileName()),
                            call.getMode() == WalWire.Fetch.Mode.MODE_REWIND));
                    return NOTHING;
                })
                .onFailure(passing)
                .invoke(failure -> {
                    String message = "Replay waits for %s, and keeps trying. %s"
                            .formatted(call.getSourceWalName(), Text.describe(failure));
                    LOG.warn("{}", message);
                    notices.warning(asked, "ReplayWaiting", message);
                })
                .onFailure(passing)
                .retry()
                .withBackOff(Duration.ofMillis(500), Duration.ofSeconds(15))
                .indefinitely();
    }

    private WalWire.Range range(PostgresCluster cluster) throws IOException, InterruptedException {
        PgBackRest stanza = stanzas.require(cluster, PostgresCluster.Role.ARCHIVE);
        List<String> bounds = stanza.wholeCatalog().walBounds();
        if (bounds.isEmpty()) {
            throw new PluginException(PluginException.Code.NOT_FOUND, "The %s holds no WAL yet.".formatted(stanza));
        }
        return WalWire.Range.newBuilder()
                .setFirstWal(bounds.get(0))
                .setLastWal(bounds.get(bounds.size() - 1))
                .build();
    }

    private void serveRestore(GrpcServer grpc) {
        Recovery recovery = new Recovery(stanzas, layout, notices);
        WalWire.RestoreCalls.Builder calls = WalWire.RestoreCalls.newBuilder();
        calls.addCapabilitiesBuilder().setKind(WalWire.RestoreCalls.Kind.KIND_RESTORE);
        new Rpc(grpc, "cnpgi.wal.v1.RestoreJobHooks")
                .constant("GetCapabilities", calls.build())
                .method(
                        "Restore",
                        WalWire.Recover.getDefaultInstance(),
                        call -> blocking(
                                Rpc.cluster(call.getClusterDefinition()),
                                cluster -> WalWire.Recovered.newBuilder()
                                        .setRestoreConfig(recovery.restore(
                                                cluster,
                                                Optional.of(call)
                                                        .filter(WalWire.Recover::hasCheckEmptyWalArchive)
                                                        .map(WalWire.Recover::getCheckEmptyWalArchive)))
                                        .build()));
    }

    private void serveBackup(GrpcServer grpc) {
        Backups backups = new Backups(stanzas, layout, archiver, freshness);
        BackupWire.BackupCalls.Builder calls = BackupWire.BackupCalls.newBuilder();
        calls.addCapabilitiesBuilder().getRpcBuilder().setType(BackupWire.BackupCalls.Type.TYPE_BACKUP);
        new Rpc(grpc, "cnpgi.backup.v1.Backup")
                .constant("GetCapabilities", calls.build())
                .method(
                        "Backup",
                        BackupWire.Take.getDefaultInstance(),
                        take -> blocking(
                                Rpc.cluster(take.getClusterDefinition()),
                                cluster -> taken(backups.take(cluster, take.getParametersMap()))));
    }

    private BackupWire.Taken taken(Catalog.Entry backup) {
        return BackupWire.Taken.newBuilder()
                .setBackupId(backup.label())
                .setBackupName(backup.name())
                .setStartedAt(backup.started().getEpochSecond())
                .setStoppedAt(backup.stopped().getEpochSecond())
                .setBeginWal(backup.firstWal())
                .setEndWal(backup.lastWal())
                .setBeginLsn(backup.firstLsn())
                .setEndLsn(backup.lastLsn())
                .setInstanceId(layout.pod())
                .setOnline(true)
                .putAllMetadata(Map.of(
                        "name",
                        PostgresCluster.PLUGIN,
                        "version",
                        Identity.VERSION,
                        "displayName",
                        Identity.DISPLAY_NAME))
                .build();
    }

    private void serveMetrics(GrpcServer grpc) {
        MetricsWire.MetricsCalls.Builder calls = MetricsWire.MetricsCalls.newBuilder();
        calls.addCapabilitiesBuilder().getRpcBuilder().setType(MetricsWire.MetricsCalls.Type.TYPE_METRICS);
        new Rpc(grpc, "cnpgi.metrics.v1.Metrics")
                .constant("GetCapabilities", calls.build())
                .constant("Define", Freshness.definitions())
                .method("Collect", MetricsWire.Scrape.getDefaultInstance(), scrape -> {
                    if (freshness.claimLook()) {
                        blocking(Rpc.cluster(scrape.getClusterDefinition()), cluster -> {
                                    freshness.saw(stanzas.require(cluster, PostgresCluster.Role.ARCHIVE)
                                            .wholeCatalog());
                                    return NOTHING;
                                })
                                .subscribe()
                                .with(
                                        seen -> {},
                                        failure -> LOG.warn(
                                                "The metrics keep their last values: {}", Text.describe(failure)));
                    }
                    return just(freshness.samples());
                });
    }

    /** Cancelling interrupts the work, which ends its child processes. */
    private Uni<Message> blocking(PostgresCluster cluster, Work work) {
        return Uni.createFrom().emitter(result -> {
            AtomicBoolean ended = new AtomicBoolean();
            java.util.concurrent.Future<?> running = threads.submit(() -> {
                try {
                    Message answer = work.run(cluster);
                    ended.set(true);
                    result.complete(answer);
                } catch (IOException | InterruptedException | RuntimeException | Error failure) {
                    ended.set(true);
                    result.fail(failure);
                }
            });
            result.onTermination(() -> running.cancel(!ended.get()));
        });
    }
}
