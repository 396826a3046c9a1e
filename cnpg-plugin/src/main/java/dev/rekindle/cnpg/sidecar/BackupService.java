package dev.rekindle.cnpg.sidecar;

import com.google.protobuf.Message;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.rpc.Identity;
import dev.rekindle.cnpg.rpc.Rpc;
import dev.rekindle.cnpg.wire.BackupWire;
import io.smallrye.mutiny.Uni;
import io.vertx.grpc.server.GrpcServer;
import java.util.Map;

/** The gRPC service that takes a backup in this Pod. */
record BackupService(WorkerThreads workers, BackupRunner runner, String pod) {
    void register(GrpcServer grpc) {
        BackupWire.BackupCalls.Builder calls = BackupWire.BackupCalls.newBuilder();
        calls.addCapabilitiesBuilder().getRpcBuilder().setType(BackupWire.BackupCalls.Type.TYPE_BACKUP);
        new Rpc(grpc, "cnpgi.backup.v1.Backup")
                .constant("GetCapabilities", calls.build())
                .method("Backup", BackupWire.Take.getDefaultInstance(), this::backup);
    }

    private Uni<Message> backup(BackupWire.Take call) {
        PostgresCluster cluster = Rpc.cluster(call.getClusterDefinition());
        return workers.run(() -> answerFor(runner.take(cluster, call.getParametersMap())));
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
                .setInstanceId(pod)
                .setOnline(true)
                .putAllMetadata(plugin)
                .build();
    }
}
