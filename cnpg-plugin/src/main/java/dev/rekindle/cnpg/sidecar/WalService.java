package dev.rekindle.cnpg.sidecar;

import com.google.protobuf.Message;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.RecoverySettings;
import dev.rekindle.cnpg.plan.Segments;
import dev.rekindle.cnpg.rpc.Notices;
import dev.rekindle.cnpg.rpc.Rpc;
import dev.rekindle.cnpg.wire.IdentityWire;
import dev.rekindle.cnpg.wire.WalWire;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import io.vertx.grpc.server.GrpcServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The gRPC service that archives and restores WAL files. */
record WalService(
        WorkerThreads workers,
        StanzaResolver stanzas,
        WalArchiver archiver,
        WalRestorer restorer,
        Notices notices,
        StanzaReporter reporter) {
    private static final Logger LOG = LoggerFactory.getLogger(WalService.class);
    private static final IdentityWire.Nothing NOTHING = IdentityWire.Nothing.getDefaultInstance();

    void register(GrpcServer grpc) {
        WalWire.WalCalls.Builder calls = WalWire.WalCalls.newBuilder();
        Stream.of(
                        WalWire.WalCalls.Type.TYPE_ARCHIVE_WAL,
                        WalWire.WalCalls.Type.TYPE_RESTORE_WAL,
                        WalWire.WalCalls.Type.TYPE_STATUS)
                .forEach(type -> calls.addCapabilitiesBuilder().getRpcBuilder().setType(type));
        new Rpc(grpc, "cnpgi.wal.v1.WAL")
                .constant("GetCapabilities", calls.build())
                .method("Archive", WalWire.CheckedPush.getDefaultInstance(), this::archive)
                .method("Restore", WalWire.Fetch.getDefaultInstance(), this::restore)
                .method("Status", WalWire.RangeQuestion.getDefaultInstance(), this::status);
    }

    private Uni<Message> archive(WalWire.CheckedPush call) {
        PostgresCluster cluster = Rpc.cluster(call.getClusterDefinition());
        reporter.observe(cluster);
        return workers.run(() -> {
                    Path file = Path.of(call.getSourceFileName());
                    if (call.hasCheckEmptyWalArchive()) {
                        archiver.archive(cluster, file, call.getCheckEmptyWalArchive());
                    } else {
                        archiver.archive(cluster, file);
                    }
                    if (Segments.isSegment(String.valueOf(file.getFileName()))) {
                        reporter.segmentArchived();
                    }
                    return NOTHING;
                })
                .onFailure()
                .invoke(reporter::archivingFailed);
    }

    private Uni<Message> restore(WalWire.Fetch call) {
        PostgresCluster cluster = Rpc.cluster(call.getClusterDefinition());
        reporter.observe(cluster);
        Predicate<Throwable> retried = failure -> mustRetry(cluster, failure);
        return workers.run(() -> restoreOnce(cluster, call))
                .onFailure(retried)
                .invoke(failure -> reportWaiting(cluster, walFileOf(call), failure))
                .onFailure(retried)
                .retry()
                .withBackOff(Duration.ofMillis(500), Duration.ofSeconds(15))
                .indefinitely();
    }

    private static String walFileOf(WalWire.Fetch call) {
        return RecoverySettings.walFileOf(call.getSourceWalName());
    }

    private Message restoreOnce(PostgresCluster cluster, WalWire.Fetch call) throws IOException, InterruptedException {
        Path destination = Path.of(call.getDestinationFileName());
        boolean rewinding = call.getMode() == WalWire.Fetch.Mode.MODE_REWIND;
        restorer.restore(new WalRestorer.Request(cluster, walFileOf(call), destination, rewinding));
        return NOTHING;
    }

    /**
     * Whether a failure to restore a WAL file must be retried instead of returned. During a recovery, PostgreSQL takes
     * any error for the end of the archive and promotes, so it may only get the file or a definite no.
     */
    static boolean mustRetry(PostgresCluster cluster, Throwable failure) {
        return cluster.bootstrapping() && !(failure instanceof PluginException error && isDefinite(error.code()));
    }

    private static boolean isDefinite(PluginException.Code code) {
        return switch (code) {
            case NOT_FOUND, INVALID_ARGUMENT -> true;
            case FAILED_PRECONDITION, ABORTED, OUT_OF_RANGE, UNAVAILABLE, INTERNAL -> false;
        };
    }

    private void reportWaiting(PostgresCluster cluster, String walFile, Throwable failure) {
        String message = "Replay waits for %s, and keeps trying. %s".formatted(walFile, Text.describe(failure));
        LOG.warn("{}", message);
        notices.warning(cluster, "ReplayWaiting", message);
    }

    private Uni<Message> status(WalWire.RangeQuestion call) {
        PostgresCluster cluster = Rpc.cluster(call.getClusterDefinition());
        return workers.run(() -> archivedRange(cluster));
    }

    private WalWire.Range archivedRange(PostgresCluster cluster) throws IOException, InterruptedException {
        PgBackRest stanza = stanzas.require(cluster, PostgresCluster.Role.ARCHIVE);
        List<String> bounds = stanza.catalogOfAllRepositories().walBounds();
        if (bounds.isEmpty()) {
            throw new PluginException(PluginException.Code.NOT_FOUND, "The %s holds no WAL yet.".formatted(stanza));
        }
        return WalWire.Range.newBuilder()
                .setFirstWal(bounds.get(0))
                .setLastWal(bounds.get(bounds.size() - 1))
                .build();
    }
}
