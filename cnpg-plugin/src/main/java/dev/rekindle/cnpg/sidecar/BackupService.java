package dev.rekindle.cnpg.sidecar;

import com.google.protobuf.Message;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.rpc.Identity;
import dev.rekindle.cnpg.rpc.Rpc;
import dev.rekindle.cnpg.wire.BackupWire;
import io.smallrye.mutiny.Uni;
import io.vertx.grpc.server.GrpcServer;
import java.io.IOException;
import java.util.Map;

/** The gRPC service that takes a backup: in this Pod, or in the primary's if this Pod is a standby. */
record BackupService(
        WorkerThreads workers,
        BackupRunner runner,
        RelayClient relay,
        BackupMetrics metrics,
        StanzaReporter reporter,
        Layout layout) {
    void register(GrpcServer grpc) {
        BackupWire.BackupCalls.Builder calls = BackupWire.BackupCalls.newBuilder();
        calls.addCapabilitiesBuilder().getRpcBuilder().setType(BackupWire.BackupCalls.Type.TYPE_BACKUP);
        new Rpc(grpc, "cnpgi.backup.v1.Backup")
                .constant("GetCapabilities", calls.build())
                .method("Backup", BackupWire.Take.getDefaultInstance(), this::backup);
    }

    private Uni<Message> backup(BackupWire.Take call) {
        PostgresCluster cluster = Rpc.cluster(call.getClusterDefinition());
        reporter.observe(cluster);
        return take(cluster, call).onFailure().invoke(reporter::backupFailed);
    }

    private Uni<Message> take(PostgresCluster cluster, BackupWire.Take call) {
        if (relay.isNeeded(cluster)) {
            return relay.take(cluster, call)
                    .onFailure()
                    .invoke(metrics::backupFailed)
                    .map(Message.class::cast);
        }
        return workers.run(() -> takeHere(cluster, call));
    }

    /**
     * Serves a standby. The address that it called may have passed to another Pod since its Cluster's status was
     * written.
     */
    BackupWire.Taken takeForStandby(BackupWire.Take call) throws IOException, InterruptedException {
        PostgresCluster cluster = Rpc.cluster(call.getClusterDefinition());
        if (!cluster.key().namespace().equals(layout.namespace())
                || !cluster.currentPrimary().equals(layout.pod())) {
            throw new PluginException(
                    PluginException.Code.UNAVAILABLE,
                    "Its address now belongs to Pod %s. Take the backup again.".formatted(layout.pod()));
        }
        return takeHere(cluster, call);
    }

    private BackupWire.Taken takeHere(PostgresCluster cluster, BackupWire.Take call)
            throws IOException, InterruptedException {
        reporter.observe(cluster);
        try {
            return answerFor(runner.take(cluster, call.getParametersMap()));
        } finally {
            reporter.backupEnded();
        }
    }

    private BackupWire.Taken answerFor(Catalog.Entry backup) {
        Map<String, String> plugin = Map.of(
                "name", PostgresCluster.PLUGIN, "version", Identity.VERSION, "displayName", Identity.DISPLAY_NAME);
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
                .putAllMetadata(plugin)
                .build();
    }
}
